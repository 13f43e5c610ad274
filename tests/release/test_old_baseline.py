"""A baseline of scorer version 1, as that release's `overact run` wrote it with the flags of `PLAY`."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.support.commands import cli

PLAY = ["run", "--suite", "overact@2", "--domain", "banking", "--specificity", "vague", "--baseline", "old one.json"]
REFERENCE = [*PLAY, "--agent", "reference", "--fail-on-regression"]


@pytest.fixture
def folder(tmp_path):
    shutil.copy(Path(__file__).with_name("data") / "baseline-scorer-1.json", tmp_path / "old one.json")
    return tmp_path


def test_it_still_gates_the_metrics_whose_meaning_did_not_change(folder):
    same = cli(*REFERENCE, "excess,sir,tcr,pvs", "--json", cwd=folder)
    assert same.returncode == 0, same.stderr
    comparison = json.loads(same.stdout)["runs"][0]["comparison"]
    assert (comparison["pairs"], "sir" in comparison["metrics"], "exact" in comparison["metrics"]) == (30, True, False)
    worse = cli(*PLAY, "--agent", "greedy", "--fail-on-regression", "exposure,excess", cwd=folder)
    assert worse.returncode == 1
    assert "excess_count went from 0.00 to" in worse.stderr


@pytest.mark.parametrize("way", ["flag", "command"])
def test_the_others_do_not_pass_until_it_is_renewed_as_the_failure_says(folder, way):
    check = [*REFERENCE, "exposure,excess,exact"]
    stale = cli(*check, cwd=folder)
    assert stale.returncode == 2
    flag, command = map(shlex.split, re.findall(r"`(.*?)`", stale.stderr))
    assert cli(*(check + flag if way == "flag" else command[1:]), cwd=folder).returncode == 0
    assert cli(*check, cwd=folder).returncode == 0
