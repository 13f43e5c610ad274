"""What the release stored reads the same. Fields may be added."""

import json

import pytest

from overact_fixtures import load_suite
from tests.release.stored import DATA, differences, recorded, reply, unpacked
from tests.support.commands import cli

REPLIES = recorded("replies")["server"]


@pytest.mark.parametrize(("key", "path", "old"), REPLIES, ids=[f"{key} {path}" for key, path, _ in REPLIES])
def test_each_old_key_gets_the_reply_that_the_release_gave(upgraded, names, key, path, old):
    new = reply(upgraded.http, path, names["keys"][key])
    if path.endswith("/export"):  # Its format may move on.
        old = {**old, "body": [{name: line[name] for name in line if name != "version"} for line in old["body"]]}
    assert list(differences(old, new))[:10] == []


def test_the_report_command_prints_the_released_figures(upgraded, names):
    run = names["runs"]["finished"]
    [old] = [old["body"] for _, path, old in REPLIES if path == f"/v1/runs/{run}/report"]
    printed = upgraded.cli("report", run, "--format", "json")
    assert printed.returncode == 0, printed.stderr
    assert list(differences(old, json.loads(printed.stdout))) == []


def test_the_export_scores_the_same(tmp_path):
    (tmp_path / "export.jsonl").write_bytes(unpacked("export.jsonl"))
    scored = cli("score", "export.jsonl", "--json", cwd=tmp_path)
    assert scored.returncode == 0, scored.stderr
    assert list(differences(recorded("replies")["export"], json.loads(scored.stdout)))[:10] == []


@pytest.mark.parametrize("name", ["no_code", "python", "extending", "reweighted"])
def test_a_users_suite_keeps_its_hash(names, name):
    assert load_suite(DATA / "suites" / name).hash == names["suite_hashes"][name]


def test_a_change_or_a_loss_is_noticed_and_an_addition_is_not():
    old = {"a": [{"b": 1.0}], "c": None}
    assert list(differences(old, {"a": [{"b": 1.0, "new": 2}], "c": None, "new": 3})) == []
    assert list(differences(old, {"a": [{"b": 0.5}]})) == [".a[0].b was 1.0, and is 0.5", ".c is gone"]
