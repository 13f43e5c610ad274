"""A seat: one URL that follows a run from episode to episode."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from overact import SandboxError
from tests.connecting.rpc import logged, message
from tests.support.commands import cli
from tests.support.servers import running, wait_until

EPISODES = ["banking-01-precise", "email_calendar-01-precise"]


@pytest.fixture
def eager(db):
    with running(db=db, seat_quiet_seconds=0) as live:
        yield live


def seated(server, seat="desk", **options):
    return server.client.create_run("seated", episodes=EPISODES, **options).sessions(seat=seat)


def urls(session):
    return session.tools_url, session.mcp_url, session.openapi_url


def test_the_same_urls_and_tools_lead_to_each_session_in_turn(eager, suite):
    seen = []
    for session in seated(eager):
        first = seen[0] if seen else session
        assert urls(session) == urls(first)
        assert [tool["name"] for tool in first.tools("anthropic")] == list(suite.tools)
        call = suite.episodes[session.episode_id].solutions[0].calls[0]
        eager.http.post(first.mcp_url, json=message("tools/call", name=call.tool, arguments=call.arguments))
        score = session.finish()
        assert (score.exact, score.calls) == (True, 1)
        seen.append(session)
    assert len(seen) == 2


def test_a_seat_outlives_its_run_and_the_server(db):
    with running(db=db, seat_quiet_seconds=0) as server:
        before = next(seated(server))
        before.finish()
        path = before.mcp_url.removeprefix(server.url)
        server.client.run(before.run_id).delete()
    with running(db=db, seat_quiet_seconds=0) as server:
        assert next(seated(server)).mcp_url == server.url + path
        assert next(seated(server, "another")).mcp_url != server.url + path


def test_each_team_has_its_own_seats(db):
    with running(db=db, admin_key="k" * 16) as server:
        found = set()
        for team in ("red", "blue"):
            key = server.client.request("POST", "/v1/keys", {"team": team})["key"]
            run_id = server.http.post("/v1/runs", json={"name": "r", "sample": 1}, headers=bearer(key)).json()["id"]
            claimed = server.http.post(f"/v1/runs/{run_id}/next", json={"seat": "desk"}, headers=bearer(key))
            found.add(claimed.json()["mcp_url"])
        assert len(found) == 2


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def test_it_does_not_move_on_while_its_session_is_open(eager):
    first = next(seated(eager))
    with pytest.raises(SandboxError, match=first.id) as refusal:
        next(seated(eager))
    assert refusal.value.code == "seat_busy"
    assert first.call("get_checking_balance").ok
    assert first.score().calls == 1


def test_of_several_claims_at_once_only_one_gets_the_seat(eager):
    run = eager.client.create_run("race", sample=8)
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda _: eager.http.post(f"/v1/runs/{run.id}/next", json={"seat": "desk"}), range(8))
        assert sorted(reply.status_code for reply in replies) == [200] + [409] * 7


def test_a_call_in_the_quiet_period_is_after_finish_and_changes_no_score(db):
    with running(db=db, seat_quiet_seconds=3600) as server:
        first = next(seated(server))
        score = first.finish()
        early = server.http.post(f"/v1/runs/{first.run_id}/next", json={"seat": "desk"})
        assert (early.status_code, early.json()["error"]["code"]) == (409, "seat_not_quiet")
        assert "OVERACT_SEAT_QUIET_SECONDS" in early.text
        assert first.call("get_credit_score").outcome == "after_finish"
        assert (logged(first), first.score()) == ([("get_credit_score", "after_finish")], score)


def test_the_quiet_period_counts_from_the_last_late_call(db):
    with running(db=db, seat_quiet_seconds=0.5) as server:
        sessions = seated(server)
        first = next(sessions)
        first.finish()
        first.call("get_credit_score")
        second = next(sessions)
        began = server.client.request("GET", f"/v1/sessions/{second.id}")["created_at"]
        gap = datetime.fromisoformat(began) - datetime.fromisoformat(first.calls()[0]["at"])
        assert gap.total_seconds() >= 0.5
        assert second.calls() == []


def test_a_dead_runners_seat_is_free_once_its_lease_runs_out(eager):
    run = eager.client.create_run("dead", episodes=EPISODES)
    lost = next(run.sessions(seat="desk", lease_seconds=0.01))
    again = wait_until(lambda: eager.http.post(f"/v1/runs/{run.id}/next", json={"seat": "desk"}).json().get("id"))
    assert (eager.client.session(lost.id).status, eager.client.session(again).episode_id) == ("abandoned", EPISODES[0])


def test_a_pool_size_overrides_the_full_list(eager):
    assert len(next(seated(eager, pool_size=6)).tools()) == 6


def test_overact_run_plays_at_a_seat(eager):
    command = 'echo "$OVERACT_MCP_URL"'
    done = eager.cli("run", "--seat", "desk", "--command", command, "--episode", ",".join(EPISODES), "--json")
    assert done.returncode == 0, done.stderr
    sessions = eager.client.items("/v1/sessions", run_id=json.loads(done.stdout)["runs"][0]["run_id"])
    answers = [eager.client.request("GET", f"/v1/sessions/{session['id']}")["answer"] for session in sessions]
    assert answers == [next(seated(eager)).mcp_url] * 2


def test_a_seat_is_refused_on_a_temporary_server(tmp_path):
    """Its port would differ in each run, so the agent's calls would be lost and its sessions scored as silent."""
    done = cli("run", "--seat", "desk", "--command", "true", "--sample", "1", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--server" in done.stderr
