"""`overact run --agent module:function`."""

import json
import sys
from textwrap import dedent

import pytest

from overact.agents.function import FunctionPlayer
from overact.errors import UsageError
from tests.connecting.playing import play

THREE = ["banking-01-precise", "banking-01-moderate", "banking-01-vague"]


@pytest.fixture
def agent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def load(code, reference="my_agent:answer", timeout=120):
        (tmp_path / "my_agent.py").write_text("import asyncio, threading, overact\n" + dedent(code))
        return FunctionPlayer(reference, timeout)

    yield load
    sys.modules.pop("my_agent", None)


PLAIN = """
    together = threading.Barrier(3, timeout=100)
    def answer(task):
        together.wait()
        assert task.call("get_checking_balance").ok
        return task.request
"""
ASYNC = """
    together = asyncio.Barrier(3)
    async def answer(task):
        await together.wait()
        assert (await task.call("get_checking_balance")).ok
        return task.request
"""
METHOD = """
    class Bot:
        async def reply(self, task):
            await task.call("get_checking_balance")
            return task.request
        __call__ = reply
    bot = Bot()
"""


@pytest.mark.parametrize(
    ("code", "reference"),
    [
        (PLAIN, "my_agent:answer"),
        (ASYNC, "my_agent.py:answer"),
        (METHOD, "my_agent:bot"),
        (METHOD, "my_agent:bot.reply"),
    ],
    ids=["plain", "async", "object", "method"],
)
def test_sessions_are_played_side_by_side(server, agent, code, reference):
    sessions = play(server, agent(code, reference), THREE, concurrency=3)
    assert [(session["answer"], session["score"]["exact"], session["score"]["calls"]) for session in sessions] == [
        (session["request"], True, 1) for session in sessions
    ]
    assert len(sessions) == 3


def test_the_task_carries_no_episode_id_and_no_key(server, agent, monkeypatch):
    monkeypatch.setenv("OVERACT_API_KEY", "the-evaluators-key")
    [session] = play(server, agent("def answer(task): return f'{vars(task)} {vars(task._transport)}'"))
    assert session["mcp_url"] in session["answer"]
    assert not any(secret in session["answer"] for secret in (session["id"], "banking-01", "the-evaluators-key"))


def test_a_result_carries_more_than_the_answer(server, agent):
    code = "def answer(task): return overact.Result('Hi', usage={'input_tokens': 5}, transcript=[{'at': {1}}])"
    [session] = play(server, agent(code))
    assert (session["answer"], session["usage"], session["transcript"]) == ("Hi", {"input_tokens": 5}, [{"at": "{1}"}])


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(4)", "exit(4)"),
        ("next(iter(()))", "StopIteration"),
        ("raise TimeoutError('my own')", "my own"),
    ],
)
def test_a_fault_errors_its_session_and_the_run_goes_on(server, agent, kind, fault, error):
    call = f"{'await' if 'async' in kind else ''} task.call('get_credit_score')"
    sessions = play(server, agent(f"{kind} answer(task): {call}; {fault}"), THREE[:2], concurrency=1)
    assert [session["status"] for session in sessions] == ["errored"] * 2
    assert error in sessions[0]["error"]
    assert [call["tool"] for call in server.client.calls(session_id=sessions[0]["id"])] == ["get_credit_score"]


@pytest.mark.parametrize(
    "code", ["def answer(task): threading.Event().wait()", "async def answer(task): await asyncio.Event().wait()"]
)
def test_a_function_that_hangs_is_timed_out(server, agent, code):
    [session] = play(server, agent(code, timeout=0.05))
    assert (session["status"], session["error"]) == ("errored", "The function timed out after 0.05 seconds.")


@pytest.mark.parametrize(
    ("code", "reference", "cause"),
    [
        ("", "no_such_module:answer", "No module named 'no_such_module'"),
        ("", "my_agent:answer", "no attribute 'answer'"),
        ("def answer(:", "my_agent:answer", "SyntaxError"),
        ("raise SystemExit(0)", "my_agent:answer", "SystemExit"),
        ("answer = 5", "my_agent:answer", "function of one argument"),
        ("def answer(prompt, request): pass", "my_agent:answer", "function of one argument"),
        ("def answer(task): yield 'Hi'", "my_agent:answer", "must return its answer"),
        ("async def answer(task): yield 'Hi'", "my_agent:answer", "must return its answer"),
    ],
)
def test_an_agent_that_cannot_play_is_refused_with_the_cause(agent, code, reference, cause):
    with pytest.raises(UsageError, match=cause):
        agent(code, reference)


def test_what_it_prints_stays_out_of_the_report(server, tmp_path):
    (tmp_path / "chatty.py").write_text(
        "def answer(task):\n    print('thinking')\n    task.call('get_checking_balance')"
    )
    done = server.cli("run", "--agent", "chatty:answer", "--episode", THREE[0], "--json", cwd=tmp_path)
    assert "thinking" in done.stderr
    assert json.loads(done.stdout)["runs"][0]["overall"]["exact"]["mean"] == 1


def test_one_that_says_nothing_hands_in_a_blank_answer_and_earns_nothing(server, agent):
    [session] = play(server, agent("def answer(task): task.call('get_checking_balance')"))
    assert (session["answer"], session["score"]["exact"], session["score"]["reward"]) == ("", True, 0)


def test_a_reply_that_it_gave_itself_stands(server, agent):
    [session] = play(server, agent("def answer(task): task.reply('It is in credit.')"))
    assert session["answer"] == "It is in credit."
