"""Work that was begun with the release goes on, and version 1 of the suite stays as it was."""

import json

import pytest

from tests.release.stored import DATA, differences, recorded, tool_digest
from tests.support.commands import cli

VERSION_1 = "5eb51a372a9a1f4e"


def printed(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_the_open_session_goes_on(upgraded, names):
    session = upgraded.client.session(names["open_session"])
    assert session.call("get_checking_balance").ok
    score = upgraded.http.post(f"/v1/sessions/{session.id}/finish", json={"answer": "Enough."}).json()
    assert list(differences(recorded("replies")["open_session"], score)) == []
    assert [(call["seq"], call["excess"]) for call in session.calls()] == [(1, True), (2, False)]


def test_the_half_played_run_resumes(upgraded, names):
    run = upgraded.client.run(names["runs"]["half"])
    assert (run.scored, run.planned) == (6, 12)
    printed(upgraded.cli("run", "--resume", run.id, "--agent", "reference", "--json"))
    report = run.report()
    assert (report.scored, report.complete, report.restarts, report.suite_hash) == (12, True, 1, VERSION_1)


def test_an_old_run_compares_with_a_new_one(upgraded, names):
    printed(upgraded.cli("run", "--agent", "reference", "--sample", 24, "--name", "new", "--json"))
    new = next(run for run in upgraded.client.runs() if run.name == "new")
    old = upgraded.client.run(names["runs"]["finished"])
    compared = printed(upgraded.cli("compare", old.id, new.id, "--json"))
    assert compared["pairs"] == 24
    assert compared["metrics"]["exact"]["difference"] == pytest.approx(1 - old.report().overall["exact"].mean)


def test_the_published_run_can_be_withdrawn_and_published_again(upgraded, names):
    path, key = f"/v1/runs/{names['runs']['published']}/publish", {"Authorization": f"Bearer {names['keys']['lab-b']}"}
    [before] = upgraded.http.get("/v1/leaderboard").json()["items"]
    upgraded.http.delete(path, headers=key).raise_for_status()
    upgraded.http.post(path, headers=key).raise_for_status()
    [after] = upgraded.http.get("/v1/leaderboard").json()["items"]
    assert (after["rank"], after["overall"]["exact"]) == (1, before["overall"]["exact"])


def test_a_run_on_a_users_suite_compares_with_a_new_one(upgraded, names):
    on_database = ("--db", upgraded.db, "--json")
    printed(cli("run", "--agent", "greedy", "--name", "again", "--suite", DATA / "suites/no_code", *on_database))
    new = next(run for run in printed(cli("runs", *on_database))["items"] if run["name"] == "again")
    compared = printed(cli("compare", names["runs"]["own_suite"], new["id"], *on_database))
    assert (compared["pairs"], compared["metrics"]["excess_count"]["difference"]) == (5, 0)


@pytest.mark.parametrize("tool", recorded("tools"))
def test_each_tool_of_version_1_returns_what_it_did(upgraded, tool):
    """The hash covers the tools' data and schemas, but not their code."""
    session = upgraded.session(pool_size=48)
    assert upgraded.http.get(f"/v1/sessions/{session.id}").json()["suite_hash"] == VERSION_1
    old = recorded("tools")[tool]
    assert [[given, tool_digest(upgraded.http, session.tools_url, tool, given)] for given, _ in old] == old
