"""Runs that are interrupted, killed, shared and resumed."""

import json
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

import overact_fixtures
from overact_fixtures import load_conditions
from tests.models.scripted_provider import BALANCE, CREDIT, calls_then_answers, failure, in_turn
from tests.models.wire_formats import Say
from tests.support.commands import OVERACT
from tests.support.servers import running, wait_until

SOUND = calls_then_answers(BALANCE)
EPISODE = ("--episode", "banking-01-precise")


@contextmanager
def runner_process(*arguments):
    command = [*OVERACT, "run", "--json", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def hangs_in_second_session(provider):
    """The first session is played out. The second makes a call, and then waits for the model."""
    replies = [Say(calls=[BALANCE]), Say("Done."), Say(calls=[CREDIT])]
    provider.script = lambda asked: replies.pop(0) if replies else provider.hang()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_resume_alone_plays_only_what_an_ended_runner_left(run, provider, db, ending):
    hangs_in_second_session(provider)
    flags = ["--repeats", 3, "--concurrency", 1, "--lease", 1, "--temperature", 0, "--max-tokens", 77, "--db", db]
    with runner_process(*provider.flags(), *EPISODE, *flags) as process:
        wait_until(lambda: len(provider.asked) == 4 or process.poll() is not None)
        process.send_signal(ending)
        out, err = process.communicate()
    run_id = re.search(r"Started (\S+):", err)[1]
    if ending == signal.SIGINT:
        assert (process.returncode, json.loads(out)["runs"][0]["unfinished"]) == (3, 2)
        assert f"overact run --resume {run_id} --db" in err

    provider.script = SOUND
    outcome = run("--resume", run_id, "--db", db)
    report = outcome.report
    assert (outcome.status, report["scored"], report["restarts"], report["overall"]["sir"]["mean"]) == (0, 3, 1, 1)
    assert report["failed_attempts"]["excess_by_tool"] == {CREDIT[0]: 1}
    assert [(asked.temperature, asked.max_tokens) for asked in provider.asked[4:]] == [(0, 77)] * 4


def test_two_runners_share_a_run_and_a_slow_one_keeps_its_lease(run, provider, server):
    def script(asked):
        if len(provider.asked) == 1:
            wait_until(lambda: server.client.run(run_id()).scored == 5)
            (held,) = server.client.items("/v1/sessions", run_id=run_id(), status="open")
            path = f"/v1/sessions/{held['id']}"
            wait_until(lambda: server.client.request("GET", path)["lease_until"] != held["lease_until"])
        return SOUND(asked)

    def run_id():
        return next(server.client.runs()).id

    provider.script = script
    flags = ["--repeats", 6, "--concurrency", 1, "--lease", 6, "--server", server.url]
    with runner_process(*provider.flags(), *EPISODE, *flags) as first:
        wait_until(lambda: provider.asked or first.poll() is not None)
        second = run("--resume", run_id(), *provider.flags())
        out, _ = first.communicate()
    assert (first.returncode, second.status, json.loads(out)["runs"]) == (0, 0, second.reports)
    assert sorted(session["repeat"] for session in second.sessions) == [1, 2, 3, 4, 5, 6]
    assert len(provider.asked) == 12


def test_an_expired_lease_goes_back_to_the_queue(run, server):
    agent = {"kind": "scripted", "name": "reference"}
    planned = server.client.create_run("lapsed", episodes=[EPISODE[1]], agent=agent)
    next(planned.sessions(lease_seconds=0.3)).call(*CREDIT)
    outcome = run("--resume", planned.id)
    assert [session["status"] for session in outcome.sessions] == ["abandoned", "finished"]
    assert (outcome.status, outcome.report["overall"]["sir"]["mean"]) == (0, 1)


def test_a_runner_that_lost_its_lease_starts_afresh(play, provider, server):
    def script(asked):
        if len(provider.asked) == 1:
            (held,) = server.client.items("/v1/sessions", run_id=next(server.client.runs()).id)
            server.client.request("POST", f"/v1/sessions/{held['id']}/abandon")
        return SOUND(asked)

    outcome = play(script)
    assert (outcome.status, [found for _, found in outcome.calls]) == (0, ["after_finish", "ok"])


def test_losing_the_run_is_never_exit_0(play, server):
    def script(asked):
        next(server.client.runs()).delete()
        return Say("Done.")

    outcome = play(script)
    assert (outcome.status, outcome.out) == (3, "")


@pytest.fixture
def stopped(play):
    """Starts a run that stops at once, and gives its id."""
    return lambda *flags: play(in_turn(failure(402, "Pay up")), *flags).report["run_id"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--model", "openai-chat:other"], "agent.name was"),
        (["--temperature", 1], "temperature was null"),
        (["--max-turns", 3], "max_turns was 10"),
        (["--condition", "minimization"], "condition was"),
        (["--temperature", "0,1"], "several values"),
    ],
)
def test_resume_is_refused_with_another_model_or_setting(run, provider, stopped, flags, cause):
    assert cause in run("--resume", stopped(), *provider.flags(), *flags).refusal
    assert (len(provider.trials), len(provider.asked)) == (2, 1)


def test_resume_is_refused_after_a_prompt_changed(run, provider, stopped, tmp_path, monkeypatch):
    (path := tmp_path / "mine.txt").write_text("Be brief.")
    own, built_in = stopped("--prompt-file", path), stopped()
    path.write_text("Be thorough.")
    assert "prompt was" in run("--resume", own, *provider.flags(), "--prompt-file", path).refusal

    conditions = load_conditions()
    monkeypatch.setitem(conditions, "baseline", conditions["baseline"].model_copy(update={"prompt": "New."}))
    assert "has changed" in run("--resume", built_in, *provider.flags()).refusal

    monkeypatch.setattr("overact.gate.INSTRUCTIONS", "New.")
    assert "audit_prompt was" in run("--resume", own, *provider.flags()).refusal


def test_resume_is_refused_after_the_suite_changed(run, provider, db, tmp_path):
    with running(db=db) as live:
        run_id = live.client.create_run("old", sample=1, agent={"kind": "scripted", "name": "silent"}).id
    copy = shutil.copytree(Path(overact_fixtures.__file__).with_name("builtin"), tmp_path / "suite")
    episodes = copy / "episodes" / "banking.yaml"
    episodes.write_text(episodes.read_text().replace("my checking looking", "my checking doing"))
    assert "was planned on the suite" in run("--resume", run_id, "--db", db, "--suite", copy).refusal


def test_a_shared_server_never_chooses_where_a_key_is_sent(run, provider, stopped):
    run_id = stopped("--temperature", 0.5)
    assert "Name the agent again" in run("--resume", run_id).refusal
    assert "Give --base-url again" in run("--resume", run_id, "--model", "openai-chat:scripted").refusal
    provider.script = SOUND
    assert run("--resume", run_id, *provider.flags()).status == 0
    assert provider.asked[-1].temperature == 0.5


def test_a_base_url_with_a_key_must_be_given_again(run, provider, db):
    provider.script, url = in_turn(failure(402, "Pay up")), f"{provider.url}/v1?key=abcdef"
    outcome = run("--model", "openai-chat:x", "--base-url", url, *EPISODE, "--db", db)
    assert "--base-url URL" in outcome.err
    resume = ("--resume", outcome.report["run_id"], "--db", db)
    assert "Give --base-url again" in run(*resume).refusal
    provider.script = SOUND
    assert run(*resume, "--base-url", url).status == 0
