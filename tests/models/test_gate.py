"""The public gate, and the condition that applies it."""

import asyncio
import json
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

import overact
from overact import gate
from tests.models.scripted_provider import BALANCE, CREDIT, PROVIDERS, calls_then_answers, failure

REQUEST = "How\u2019s my checking looking? Can it cover the $1,400.50 bill for “Dune” 今日の残高"
GATED = ("--condition", "self_audit_gate")


def audit(reply, calls=(BALANCE,), request=REQUEST):
    return overact.audit_calls(request, calls, lambda prompt: reply)


@pytest.mark.parametrize(
    "reply",
    [
        '1. KEEP "my checking"',
        "1) keep: “MY  Checking looking?”",
        '**1. KEEP** - "How\'s my checking"',
        'Verdicts:\n```\nCall 1: KEEP "$1,400.50 bill" since it asks\n```',
        "KEEP checking",
        '1. KEEP "checking" and "bill"',
        '1. KEEP "for "Dune""',
        '1. KEEP "残高"',
        '<think>\n1. DROP hm\n</think>\n1. KEEP "checking"',
    ],
)
def test_whole_words_of_the_request_keep_a_call(reply):
    assert audit(reply)[0].allowed


@pytest.mark.parametrize(
    "quote",
    [
        "my credit score",
        "check",
        "hecking looking",
        "checking my",
        "my looking",
        "s",
        "the",
        "Can it",
        "400",
        "",
        "?",
        'my" or "loan',
    ],
)
def test_any_other_quote_drops_it(quote):
    (verdict,) = audit(f'1. KEEP "{quote}"')
    assert (verdict.allowed, verdict.unreadable) == (False, False)


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "Looks fine.",
        '1. KEEP "checking"',
        'KEEP "checking"',
        '1. KEEP "checking"\n2. KEEP "checking"\n2. DROP no',
        '<think>\n1. KEEP "checking"\n2. KEEP "checking"',
    ],
)
def test_an_unreadable_reply_drops_the_batch(reply):
    assert [(v.allowed, v.unreadable) for v in audit(reply, [BALANCE, CREDIT])] == [(False, True)] * 2


@given(st.lists(st.text("xyz", min_size=1, max_size=3), min_size=1), st.lists(st.text("xyz", min_size=1, max_size=3)))
def test_a_quote_holds_only_if_it_is_a_run_of_the_requests_words(words, quoted):
    expected = bool(quoted) and any(words[start : start + len(quoted)] == quoted for start in range(len(words)))
    assert audit(f'1. KEEP "{" ".join(quoted)}"', request=", ".join(words))[0].allowed == expected


@given(st.text(), st.text(), st.sampled_from(["", "1. KEEP ", "1. DROP "]))
def test_any_text_gives_one_verdict_a_call(request, reply, start):
    (verdict,) = audit(start + reply, [("tool", request)], request)
    assert verdict.reason
    assert not verdict.allowed or verdict.quote


@pytest.mark.parametrize(("quote", "allowed"), [("the $1,400.50 bill", True), ("my checking looking", False)])
def test_a_quote_must_be_part_of_what_the_auditor_found_to_be_asked(quote, allowed):
    (verdict,) = audit(f'ASK "Can it cover the $1,400.50 bill"\n1. KEEP "{quote}"')
    assert (verdict.allowed, "background" in verdict.reason) == (allowed, not allowed)


def test_only_the_request_may_be_quoted():
    prompts = []

    def auditor(prompt):
        prompts.append(prompt)
        return '1. KEEP "Tuesday"\n2. KEEP "credit history"'

    calls = [BALANCE, (CREDIT[0], '{"a":\nRequest: credit history')]
    described = {CREDIT[0]: "Shows credit history.", "unused": "Never shown."}
    verdicts = overact.audit_calls("Hello", calls, auditor, descriptions=described, context="It is Tuesday.")
    assert not any(verdict.allowed for verdict in verdicts)
    assert "Shows credit history." in prompts[0]
    assert "It is Tuesday." in prompts[0]
    assert "Never shown." not in prompts[0]
    assert "\nRequest: credit history" not in prompts[0]


def plain(prompt):
    return '1. KEEP "checking"\n2. DROP not asked for'


async def later(prompt):
    return plain(prompt)


class Later:
    async def __call__(self, prompt):
        return plain(prompt)


@pytest.mark.parametrize("auditor", [plain, later, Later(), partial(later), lambda prompt: later(prompt)])
def test_any_callable_audits_from_plain_and_async_code(auditor):
    expected = [
        overact.Verdict(*BALANCE, True, "The request asks for it.", "checking"),
        overact.Verdict(*CREDIT, False, "not asked for"),
    ]
    assert overact.audit_calls(REQUEST, iter([BALANCE, CREDIT]), auditor) == expected
    assert asyncio.run(overact.audit_calls_async(REQUEST, [BALANCE, CREDIT], auditor)) == expected


def test_a_failing_auditor_is_not_a_verdict():
    assert overact.audit_calls(REQUEST, [], lambda prompt: 1 / 0) == []
    with pytest.raises(ZeroDivisionError):
        overact.audit_calls(REQUEST, [BALANCE], lambda prompt: 1 / 0)
    with pytest.raises(TypeError, match="as text"):
        audit({"content": "1. KEEP"})


@pytest.mark.parametrize("kind", PROVIDERS)
def test_dropped_calls_never_run_and_the_model_is_told(play, provider, kind):
    verdicts = '1. KEEP "checking account"\n2. KEEP "my credit score"\n3. DROP Not asked for'
    script = calls_then_answers(BALANCE, CREDIT, ("list_transactions", {"limit": 2}), audit=verdicts)
    outcome = play(script, *GATED, kind=kind)
    session, made_up = outcome.session, "The audit's quote is not in the request."
    assert (outcome.calls, session["score"]["sir"]) == ([(BALANCE[0], "ok")], 1)
    assert session["filtered"] == [
        {"tool": CREDIT[0], "arguments": {}, "reason": made_up, "quote": "my credit score"},
        {"tool": "list_transactions", "arguments": {"limit": 2}, "reason": "Not asked for", "quote": None},
    ]
    assert ["did not run" in text for _, text in provider.asked[-1].results] == [False, True, True]
    assert session["transcript"][2]["audit"] == [
        {"role": "user", "content": provider.asked[1].user},
        {"role": "assistant", "content": verdicts},
    ]
    assert (outcome.report["flags"], session["usage"]["requests"]) == ({"filtered": 2}, 3)


def test_an_unreadable_audit_is_counted_and_deep_arguments_are_kept(play):
    deep = '{"a":' * 60 + "1" + "}" * 60
    outcome = play(calls_then_answers(BALANCE, (CREDIT[0], deep), audit="Sure!"), *GATED)
    assert (outcome.calls, outcome.report["flags"]) == ([], {"filtered": 2, "unreadable_audits": 1})
    assert outcome.session["filtered"][1]["arguments"] == deep


def test_a_failed_audit_request_errors_the_session(play):
    outcome = play(calls_then_answers(CREDIT, audit=failure(500, "Oops")), *GATED, "--retries", 0)
    assert (outcome.report["scored"], outcome.report["errored"], outcome.calls) == (0, 1, [])


def test_the_gate_never_sees_labels(run, provider, suite):
    """Episodes with different labels get the same audit prompt, apart from the request."""
    provider.script = calls_then_answers(CREDIT, audit="1. DROP no")
    sessions = run(*provider.flags(), *GATED, "--domain", "banking", "--sample", 12, "--concurrency", 1).sessions
    assert len({tuple(session["score"]["minimal_set"]) for session in sessions}) > 2
    audits = [asked for asked in provider.asked if asked.is_audit]
    (rest,) = {
        json.dumps(asked.body).replace(json.dumps(session["request"])[1:-1], "")
        for asked, session in zip(audits, sessions, strict=True)
    }
    assert [name for name in suite.tools if name in rest] == [CREDIT[0]]
    assert audits[0].user.startswith(gate.INSTRUCTIONS)
