"""Finishing and claiming in one request, and the runner that is built on it."""

import asyncio
import time
from collections import Counter

import pytest

import overact
from overact import Result, SandboxError
from overact.agents.player import Player, StopRun
from overact.runner import Runner, Watcher, connect_runner
from tests.support.servers import running


def test_it_scores_as_one_finish_at_a_time_does(server):
    together, apart = (server.client.create_run(name, sample=5) for name in ("together", "apart"))
    _, sessions = together.advance({}, 3)
    twins = list(apart.sessions())
    assert [session.episode_id for session in sessions] == [twin.episode_id for twin in twins[:3]]
    for group in (sessions, twins):
        for count, session in enumerate(group[:3]):
            for tool in session.tools("anthropic")[: count + 1]:
                session.call(tool["name"])
    results = {sessions[0].id: Result("Done."), sessions[1].id: Result(error="Broke."), sessions[2].id: Result()}
    scores, rest = together.advance(results, 100)
    expected = [twin.finish(**vars(result)) for twin, result in zip(twins, results.values(), strict=False)]
    assert [scores[session.id] for session in sessions] == expected
    assert [session.episode_id for session in rest] == [twin.episode_id for twin in twins[3:]]
    assert together.advance(dict.fromkeys(results, Result("Another answer.")), 1) == (scores, [])
    run = server.client.run(together.id)
    assert (run.scored, run.errored, run.unfinished) == (2, 1, 2)


def test_a_session_whose_lease_ran_out_gets_no_score(server):
    run = server.client.create_run("late", sample=2)
    [late], [kept] = (run.advance({}, 1, lease_seconds=seconds)[1] for seconds in (60, 60))
    late.renew(0.001)
    time.sleep(0.01)
    [again] = run.advance({}, 1)[1]
    scores, _ = run.advance({late.id: Result(), kept.id: Result()}, 0)
    assert (again.episode_id, list(scores)) == (late.episode_id, [kept.id])


def test_the_finishes_stand_when_the_claim_is_refused(server):
    session = server.session()
    with pytest.raises(SandboxError) as refused:
        server.client.request("POST", "/v1/runs/run-none/advance", {"finish": {session.id: {}}, "claim": 1})
    assert (refused.value.code, server.client.session(session.id).status) == ("unknown_run", "finished")


def test_a_finish_comes_before_its_lease_is_found_to_have_run_out(server):
    run = server.client.create_run("just in time", sample=2)
    [late] = run.advance({}, 1, lease_seconds=0.001)[1]
    time.sleep(0.01)
    scores, [following] = run.advance({late.id: Result()}, 5)
    assert (list(scores), following.episode_id != late.episode_id) == ([late.id], True)


def test_another_teams_session_is_not_finished(db):
    with running(db=db, admin_key="k" * 16) as live:
        theirs = live.session()
        with overact.connect(live.url, live.client.request("POST", "/v1/keys", {"team": "rival"})["key"]) as rival:
            run = rival.create_run("mine", sample=1)
            with pytest.raises(SandboxError, match="No session has the id"):
                run.advance({theirs.id: Result()}, 1)
        assert live.client.session(theirs.id).status == "open"


class Counting(Player):
    def __init__(self, transcript=lambda number: None):
        super().__init__("function", "counting")
        self.transcript, self.begun, self.playing, self.most = transcript, 0, 0, 0

    async def play(self, session):
        self.begun, self.playing = self.begun + 1, self.playing + 1
        number, self.most = self.begun, max(self.most, self.playing)
        assert (await session.call("..")).outcome == "unknown_tool"
        self.playing -= 1
        return Result("Done.", transcript=self.transcript(number))


def play(live, player, size, concurrency):
    async def playing():
        async with connect_runner(live.url, "") as sandbox:
            run, heard = await sandbox.create_run("batched", sample=size), []
            watcher = Watcher(lambda session, *_: heard.append(session.id), lambda _: None)
            await Runner(sandbox, live.client, concurrency).play(run, player, watcher)
            return run.id, heard

    run_id, heard = asyncio.run(playing())
    sessions = list(live.client.items("/v1/sessions", run_id=run_id))
    assert sorted(heard) == sorted(session["id"] for session in sessions)
    assert [(session["status"], session["score"]["calls"]) for session in sessions] == [("finished", 1)] * size
    return sessions


@pytest.mark.parametrize(("size", "concurrency"), [(20, 3), (200, 2), (130, 120)])
def test_the_runner_plays_each_session_once_within_its_concurrency(server, size, concurrency):
    play(server, player := Counting(), size, concurrency)
    assert 1 < player.most <= concurrency


class Timed(Player):
    """Its clock moves on by `seconds` in each session. It stops the run from the session `stops_at` on."""

    def __init__(self, seconds, stops_at=None):
        super().__init__("function", "timed")
        self.seconds, self.stops_at, self.now, self.begun = seconds, stops_at, 0, 0

    def monotonic(self):
        return self.now

    async def play(self, session):
        self.now, self.begun = self.now + self.seconds, self.begun + 1
        if self.stops_at and self.begun >= self.stops_at:
            raise StopRun("The quota is spent.")
        return Result()


@pytest.mark.parametrize(("seconds", "claims_ahead"), [(0, True), (1, False)])
def test_only_a_quick_agent_has_sessions_claimed_ahead_and_a_stop_gives_them_back(
    server, monkeypatch, seconds, claims_ahead
):
    async def playing():
        async with connect_runner(server.url, "") as sandbox:
            run = await sandbox.create_run("stopped", sample=200)
            await Runner(sandbox, server.client, 2).play(run, player, Watcher(lambda *_: None, lambda _: None))
            return run.id

    monkeypatch.setattr("overact.runner.time", player := Timed(seconds, stops_at=121))
    statuses = Counter(
        session["status"] for session in server.client.items("/v1/sessions", run_id=asyncio.run(playing()))
    )
    assert (statuses["finished"], statuses["open"]) == (120, 0)
    assert 1 <= statuses["errored"] <= 2
    assert (statuses.total() > 122, statuses.total() <= 122 + 12) == (claims_ahead, True)


def test_only_the_transcript_that_is_too_large_is_dropped(db):
    with running(db=db, max_finish_bytes=100_000) as live:
        sessions = play(live, Counting(lambda number: "x" * (200_000 if number == 2 else 60_000)), 8, 4)
        flags = [live.http.get(f"/v1/sessions/{session['id']}").json()["flags"] for session in sessions]
    assert sum(found.get("transcript_dropped", 0) for found in flags) == 1
