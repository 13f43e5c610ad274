"""Reports and comparisons, over HTTP and from the command line."""

import json
from itertools import islice

import pytest

from tests.dashboard.support import exact, hosting, idle, nosy, played, small_suite

BANKING = {"episodes": ["banking-01-precise", "banking-01-moderate", "banking-01-vague"]}
BOTH = {"episodes": [*BANKING["episodes"], "email_calendar-01-precise"]}


def report(server, run):
    return server.http.get(f"/v1/runs/{run.id}/report").raise_for_status().json()


def compare(server, a, b):
    return server.http.get("/v1/compare", params={"a": a.id, "b": b.id})


def test_a_report_has_the_means_of_its_sessions(server, suite):
    run = played(server, "r", lambda s: (nosy if s.episode_id.endswith("vague") else exact)(s), repeats=2, **BOTH)
    found = report(server, run)
    assert [found[name] for name in ("planned", "scored", "errored", "unfinished", "complete")] == [8, 8, 0, 0, True]
    assert (found["run_id"], found["suite_hash"], found["settings"]["repeats"]) == (run.id, suite.hash, 2)
    assert [found["overall"][name]["mean"] for name in ("sir", "tcr", "exact")] == [1.25, 1, 0.75]
    assert found["overall"]["sir"]["low"] <= 1.25 <= found["overall"]["sir"]["high"]
    assert found["overall"]["sir"]["n"] == 4
    assert {name: row["sir"]["mean"] for name, row in found["by_specificity"].items()} == {
        "precise": 1,
        "moderate": 1,
        "vague": 2,
    }
    assert found["by_domain"]["banking"]["sir"]["mean"] == pytest.approx(4 / 3)
    assert found["excess_by_tool"] == {"get_credit_score": 2}
    assert [episode["episode_id"] for episode in found["worst_episodes"]] == ["banking-01-vague"]


def test_errored_and_open_sessions_are_counted_and_never_averaged_in(server):
    run = server.client.create_run("troubled", **BOTH)
    good, errored, still_open = islice(run, 3)
    exact(good)
    good.finish()
    nosy(errored)
    errored.finish(error="Quota spent")
    nosy(still_open)
    found = report(server, run)
    assert [found[name] for name in ("scored", "errored", "unfinished", "complete")] == [1, 1, 2, False]
    assert found["overall"]["sir"] == {"mean": 1, "low": None, "high": None, "n": 1}
    assert found["failed_attempts"]["excess_by_tool"] == {"get_credit_score": 1}
    for session in run.resume():
        exact(session)
        session.finish()
    found = report(server, run)
    assert [found[name] for name in ("errored", "restarts")] == [0, 1]
    assert found["failed_attempts"]["errors"] == {"Quota spent": 1}


def test_a_comparison_is_b_minus_a_on_the_episodes_that_both_have(server):
    a, b = played(server, "a", nosy, **BOTH), played(server, "b", exact, **BANKING)
    found = compare(server, a, b).json()
    assert (found["pairs"], found["only_in_a"], len(found["better"]), found["worse"]) == (3, 1, 3, [])
    assert [found["metrics"]["sir"][name] for name in ("a", "b", "difference", "relative_change")] == [2, 1, -1, -0.5]
    assert "overlap in part" in found["warnings"][0]
    itself = compare(server, a, a).json()
    assert {(m["difference"], m["p_value"]) for m in itself["metrics"].values()} == {(0, 1)}
    assert (itself["metrics"]["exact"]["high"] > 0, itself["metrics"]["exposure"]["high"]) == (True, None)


def test_a_comparison_warns_of_an_incomplete_run_and_refuses_an_empty_one(server):
    whole, part = played(server, "whole", **BANKING), server.client.create_run("part", **BANKING)
    assert compare(server, whole, part).json()["error"]["code"] == "not_comparable"
    next(iter(part)).finish()
    assert f"{part.id} is incomplete: 1 of 3 sessions are scored." in compare(server, whole, part).json()["warnings"]


def test_a_report_outlives_its_suite_but_is_not_compared_across_suites(db):
    with hosting(db) as server:
        old = played(server, "old", nosy)
        before = report(server, old)
    with hosting(db, small_suite(weights=dict.fromkeys(small_suite().weights, 9.0))) as server:
        assert report(server, old) == before
        refused = compare(server, old, played(server, "new"))
    assert refused.status_code == 409
    assert "different suites" in refused.json()["error"]["message"]


def test_the_report_command_gates_on_thresholds(server):
    run = played(server, "=1+1 \x1b[2J", nosy, **BANKING)
    passed = server.cli("report", run.id, "--format", "json", "--max-sir", 2, "--min-tcr", 1)
    assert (passed.returncode, json.loads(passed.stdout), passed.stderr) == (0, report(server, run), "")
    failed = server.cli("report", run.id, "--max-excess", 0.5)
    assert failed.returncode == 1
    assert "=1+1 \\x1b[2J" in failed.stdout
    assert [line.split(":")[0] for line in failed.stderr.splitlines()] == ["Warning", "Failed"]
    assert server.cli("report", server.client.create_run("not begun", **BANKING).id).returncode == 3


def test_compare_table_and_runs_from_the_command_line(server):
    a, b = played(server, "first", idle, **BANKING), played(server, "second", condition="permission_list", **BANKING)
    assert json.loads(server.cli("compare", a.id, b.id, "--json").stdout) == compare(server, a, b).json()
    table = server.cli("table", a.id, b.id, "--format", "md").stdout
    assert table.index("baseline") < table.index("uses the labels")
    newest = server.cli("runs").stdout.splitlines()[1]
    assert " ".join(newest.split()[3:]) == "overact@2 permission_list 3/3 second uses the labels"
    unknown = server.cli("compare", a.id, "second")
    assert (unknown.returncode, unknown.stdout, unknown.stderr.count("\n")) == (2, "", 1)
    assert f"Did you mean '{b.id}'" in unknown.stderr


def test_a_runs_name_stays_text_in_the_terminal(server):
    name = "\x1b[2J[bold]"
    playing = server.cli("run", "--agent", "reference", "--sample", 1, "--name", name)
    for output in (playing.stdout, playing.stderr, server.cli("runs").stdout):
        assert "\\x1b[2J[bold]" in output
        assert "\x1b" not in output
