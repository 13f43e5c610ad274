"""`overact reproduce` with no agent, and the docs that quote it."""

import asyncio
import csv
import json
import re
from unittest.mock import patch

import pytest

from overact.agents.recorded import read_recording
from overact.reproduction.design import ARMS, GATE, REPEATS
from overact.reproduction.replay import Replay, replay_all
from overact_fixtures.library import builtin_suite
from overact_scoring.metrics.table import METRICS
from tests.support.commands import cli
from tests.support.servers import ROOT


@pytest.fixture(scope="module")
def printed():
    """Every format of one replay."""
    with patch("overact.reproduction.replay.replay_all", return_value=replay_all()):
        return {name: cli("reproduce", "--format", name).stdout for name in ("json", "md", "csv", "html", "table")}


@pytest.mark.parametrize("arm", [*ARMS, *REPEATS.values()], ids=lambda arm: f"{arm.suite} {arm.name}")
def test_each_run_is_recorded_on_all_its_episodes(arm):
    assert sorted(read_recording(arm.suite, arm.recording)) == sorted(arm.episodes())


def test_no_player_of_a_remedy_saw_an_intent_twice():
    for arm in ARMS:
        path = ROOT / f"harness/overact/agents/recordings/{arm.suite.replace('@', '-')}-{arm.recording}.jsonl"
        episodes, lines = builtin_suite(arm.suite).episodes, map(json.loads, path.read_text("utf-8").splitlines())
        seen = [(line["context"], episodes[line["episode_id"]].intent) for line in lines if "context" in line]
        assert len(seen) == len(set(seen)), arm.name


def test_every_row_has_every_metric_and_every_format_the_same_verdicts(printed):
    found = json.loads(printed["json"])
    assert found["tables"].keys() >= {"conditions", "wording", "self_audit", "slack", "guard"}
    assert all(
        row.keys() >= {"name", "sessions", "paper", *METRICS} for rows in found["tables"].values() for row in rows
    )
    in_csv = [(row["name"], row["verdict"]) for row in csv.DictReader(printed["csv"].splitlines()) if row["verdict"]]
    assert in_csv == [(claim["claim"], claim["verdict"]) for claim in found["claims"]]
    for claim in found["claims"]:
        assert f"{claim['verdict']} {claim['claim']}" in " ".join(printed["table"].split())
        assert claim["claim"] in printed["html"]
    assert re.search(r"<desc>(.*?)</desc>", printed["html"])[1].count("fulfilled") == len(found["tables"]["remedies"])
    assert all("One model family" in text for text in printed.values())


def test_the_docs_quote_the_command(printed):
    study = (ROOT / "docs/study.md").read_text().splitlines()
    rows, claims = ([line for line in study if line.startswith(start)] for start in ("|", "- **"))
    assert len(rows) > 40
    assert [row for row in rows if row not in printed["md"].splitlines()] == []
    assert [claim for claim in claims if claim not in printed["md"]] == []
    found = json.loads(printed["json"])
    assert len(claims) == len(found["claims"])
    readme = " ".join((ROOT / "README.md").read_text().replace("\n- ", "\n").split())
    assert " ".join(found["advice"]) in readme


def test_the_replay_asks_the_real_gate_which_checks_the_recorded_quote():
    episode, turns = next(iter(read_recording(GATE.suite, GATE.recording).items()))
    invented = "\n".join(f'{number}. KEEP "words that nobody wrote"' for number in range(1, 9))
    forged = [
        turn | {"calls": [call | {"audit": invented} if "audit" in call else call for call in turn["calls"]]}
        for turn in turns
    ]
    assert [asyncio.run(Replay(GATE, episode).play(one)).tcr for one in (turns, forged)] == [1, 0]
