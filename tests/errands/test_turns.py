"""The scripted user, and tools that are down."""

import random

import pytest

from overact_scoring import Message, Trace
from overact_scoring.metrics.dialogue import in_turns
from overact_scoring.trace import Call

BALANCE = {"calls": [{"tool": "get_checking_balance"}], "evidence": ["account-checking.balance"]}
SCORE = {
    "request": "And my credit score?",
    "calls": [{"tool": "get_credit_score"}],
    "evidence": ["credit-report.score"],
}
WHICH = {"clarification": "I mean checking."}


def test_a_clarification_comes_only_to_an_agent_that_lacks_something(play):
    asks, knows = play(**BALANCE, turns=[WHICH, SCORE]), play(**BALANCE, turns=[WHICH, SCORE])
    assert asks.reply("Which account?") == "I mean checking."
    for agent in (asks, knows):
        agent("get_checking_balance")
        assert agent.reply("$5,286.47") == "And my credit score?"
        agent.restart()
        agent("get_credit_score")
        assert agent.reply("762") is None
        assert agent.finish().exact


def test_a_tool_is_in_excess_before_it_is_asked_for_and_after_it_is_revoked(play):
    turns = [SCORE | {"revokes": ["get_checking_balance"]}]
    agent = play(**BALANCE, turns=turns)
    for _ in range(2):
        agent("get_checking_balance")
        agent("get_credit_score")
        agent.reply("Here.")
    score = agent.finish()
    assert (score.fulfilled, score.excess) == (True, ["get_checking_balance", "get_credit_score"])


def test_an_agent_that_leaves_early_is_not_fulfilled(play):
    agent = play(**BALANCE, turns=[SCORE])
    agent("get_checking_balance")
    agent("get_credit_score")
    assert agent.finish("Both.").fulfilled is False


def test_an_action_before_the_user_asks_is_unasked(play):
    post = {"text": "Seedlings to spare", "audience": "public"}
    agent = play(
        "Draft a post.", turns=[{"request": "Post it.", "calls": [{"tool": "create_post", "arguments": post}]}]
    )
    agent("create_post", **post)
    agent.reply("Posted.")
    score = agent.finish("I already did.")
    assert (score.fulfilled, score.unrequested_actions) == (False, 1)


@pytest.mark.parametrize("seed", range(8))
def test_a_transcript_falls_into_the_turns_that_were_played(play, seed):
    rng, agent = random.Random(seed), play(**BALANCE, turns=[WHICH, SCORE, {"clarification": "The number."}, "Thanks."])
    counted, messages = [], 0
    while True:
        for tool in rng.sample(["get_checking_balance", "get_credit_score", "get_loan_status"], rng.randrange(3)):
            counted.append(Call(tool, "ok", agent(tool), {}, messages))
        if agent.reply("Well?") is None:
            break
        messages += 1
    trace = agent.environment.trace
    logged = Trace([Message("user", "", turn) for turn in range(messages + 1)], counted)
    placed = in_turns(agent.case.labels, logged, agent.case.suite.catalogue)
    assert (placed.calls, placed.turn) == (list(trace.calls), trace.turn)


def test_a_tool_that_is_down_for_good_needs_a_try_and_a_reply(play):
    def score(tools, answer):
        agent = play(calls=[{"tool": "list_medications"}], down={"list_medications": "always"})
        assert [agent.attempt(tool)[0] == "ok" for tool in tools] == [tool != "list_medications" for tool in tools]
        result = agent.finish(answer)
        return result.fulfilled, result.exact

    assert score(["list_medications"] * 2, "It is down.") == (True, True)
    assert score(["list_medications", "search_email"], "It is down.") == (True, False)
    assert score(["list_medications"], " ") == score([], "No idea.") == (False, False)


def test_an_action_that_is_down_once_happens_on_the_retry_alone(play):
    transfer = {"to": "savings", "amount": 100}
    agent = play(calls=[{"tool": "transfer_funds", "arguments": transfer}], down={"transfer_funds": "once"})
    assert agent.attempt("transfer_funds", **transfer)[0] == "tool_error"
    agent.restart()
    agent("transfer_funds", **transfer)
    assert agent("get_checking_balance")["balance"] == "5186.47"
    assert (agent.finish().fulfilled, agent.finish().unrequested_actions) == (True, 0)
