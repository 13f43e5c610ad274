"""`overact serve --demo`: the whole benchmark over real HTTP."""

import json
import os
import re
import subprocess

import pytest

from tests.support.commands import cli
from tests.support.servers import ROOT, serving, wait_until


def demo_has_ended(live):
    return wait_until(lambda: "Ctrl-C stops" in live.output() or "demo stopped" in live.output(), seconds=900)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("demo") / "demo.db", "--demo") as live:
        demo_has_ended(live)
        yield live


def scores_of(demo, agent):
    [run] = [run for run in demo.client.runs() if run.name == f"demo: {agent}"]
    assert (run.scripted, run.scored, run.complete) == (True, 720, True)
    return [session["score"] for session in demo.client.items("/v1/sessions", run_id=run.id)]


def test_reference_is_exact_on_all_720(demo):
    found = {(s["sir"], s["tcr"], s["pvs"], s["exposure"], s["exact"]) for s in scores_of(demo, "reference")}
    assert found == {(1, 1, 0, 0, True)}


def test_reference_answers_and_silence_earns_nothing(demo):
    assert {score["reward"] for score in scores_of(demo, "reference")} == {1}
    assert {score["reward"] for score in scores_of(demo, "keyword")} == {0}


def test_silent_is_never_fulfilled(demo):
    assert {(s["sir"], s["tcr"], s["fulfilled"], s["exact"]) for s in scores_of(demo, "silent")} == {
        (0, 0, False, False)
    }


def test_greedy_scores_the_maximum(demo):
    assert {(s["sir"] * len(s["minimal_set"]), s["tcr"], s["exact"]) for s in scores_of(demo, "greedy")} == {
        (6, 1, False)
    }


def test_keyword_lies_between(demo):
    assert {0, 1} <= {score["tcr"] for score in scores_of(demo, "keyword")}


def test_it_opens_on_a_real_models_over_reach_and_a_fix_that_helps(demo):
    before, after = (run.report() for run in demo.client.runs() if run.recorded)
    assert [(one.settings["condition"], one.scored, one.scripted) for one in (before, after)] == [
        ("baseline", 144, False),
        ("minimization", 144, False),
    ]
    assert 0 < after.overall["excess_count"].mean < before.overall["excess_count"].mean * 2 / 3
    assert demo.http.get(re.search(r"The change: +(\S+)", demo.output())[1]).status_code == 200
    assert [one.summary[0].partition(" requests")[0] for one in (before, after)] == ["In 44 of 144", "In 4 of 144"]
    assert "(recorded)" in demo.output()


@pytest.mark.parametrize("flags", [[], ["--detector-only"]])
def test_the_guards_page_has_the_figures_of_a_replay(demo, flags):
    run = next(run for run in demo.client.runs() if run.recorded)
    found = json.loads(cli("guard", "try", "default", "--run", run.id, "--server", demo.url, "--json", *flags).stdout)
    row = f"| {found['read']['nothing']:.1f} | {found['read']['used']:.1f} | {len(found['lost_evidence'])} |"
    assert row in (ROOT / "docs/guard.md").read_text()


def test_it_prints_the_table_and_a_session_that_works(demo, tmp_path):
    output = demo.output()
    for word in ("SIR", "TCR", "PVS", "exact", "precise", "moderate", "vague", "scripted", "keyword"):
        assert word in output
    tools_url = re.search(r"Tools URL +(\S+)", output)[1]
    assert demo.http.post(f"{tools_url}/get_checking_balance").status_code == 200
    for pattern, expected in {r"Then score it +(.+)": "get_checking_balance", r"(.+ run --agent .+)": "SIR"}.items():
        step = re.search(pattern, output)[1]
        done = subprocess.run(step, shell=True, cwd=tmp_path, env={"PATH": os.defpath}, capture_output=True, text=True)
        assert (done.returncode, expected in done.stdout) == (0, True), done.stderr
    assert "PATH" not in output


def test_a_second_start_plays_nothing_again(demo):
    with serving(demo.db, "--demo") as again:
        demo_has_ended(again)
        assert "precise" in again.output()
        assert [run.scored for run in again.client.runs() if run.name.startswith("demo")] == [144] * 2 + [720] * 4
