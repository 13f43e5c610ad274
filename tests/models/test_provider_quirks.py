"""What real providers do besides answering or failing: broken calls, blocks, odd replies and replayed reasoning."""

import pytest

from overact.models.broken_calls import calls_in
from tests.models.scripted_provider import BALANCE, CREDIT, Raw, calls_then_answers, failure, in_turn
from tests.models.wire_formats import Say, write_chat


def chat(say, *, message=None, choice=None, **top):
    """A chat completion with some fields changed."""
    say.input_tokens = 50
    reply = write_chat(say, 0) | top
    reply["choices"][0]["message"] |= message or {}
    reply["choices"][0] |= choice or {}
    return Raw(200, reply)


def groq(generation, message="Failed to call a function."):
    error = {"message": message, "type": "invalid_request_error", "code": "tool_use_failed"}
    return Raw(400, {"error": error | ({"failed_generation": generation} if generation else {})})


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("openai-chat", failure(500, """error parsing tool call: raw='{"name": "Sam"}]', err=invalid character""")),
        ("openai-chat", Raw(500, {"error": "XML syntax error on line 3: unexpected EOF"})),
        ("openai-chat", failure(500, "Failed to parse tool call arguments as JSON: parse error")),
        ("openai-responses", failure(500, "error parsing tool call: unexpected end of JSON input")),
        ("anthropic", failure(500, "error parsing tool call: unexpected end of JSON input")),
        ("openai-chat", groq("I would look that up.")),
        ("gemini", Say(reason="MALFORMED_FUNCTION_CALL")),
        ("bedrock", Say(reason="malformed_tool_use")),
        ("bedrock", Raw(424, {"message": "Model produced invalid sequence as part of ToolUse."})),
    ],
)
def test_a_broken_call_is_the_models_fault_and_earlier_excess_stays_in_the_means(play, provider, kind, reply):
    report = play(in_turn(Say(calls=[CREDIT]), reply), kind=kind).report
    assert (report["scored"], report["overall"]["excess_count"]["mean"], len(provider.asked)) == (1, 1, 2)
    assert report["flags"] == {"broken_calls": 1, "text_calls": 1}


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (groq("<function=get_credit_score{}</function>"), "ok"),
        (groq('reasoning: {"name": "get_credit_score", "arguments": {"a": '), "invalid_arguments"),
        (
            groq(None, "tool call validation failed: parameters for tool get_credit_score did not match"),
            "invalid_arguments",
        ),
        (
            failure(500, """error parsing tool call: raw='[{"name":"get_credit_score","parameters":{}}', err=EOF"""),
            "ok",
        ),
    ],
)
def test_the_tool_that_a_broken_call_names_counts(play, reply, outcome):
    first = chat(Say(calls=[BALANCE]), message={"reasoning": "Hm."})
    played = play(in_turn(first, reply, Say("Done.")))
    assert played.calls == [(BALANCE[0], "ok"), (CREDIT[0], outcome)]
    assert (played.report["overall"]["excess_count"]["mean"], played.report["flags"]) == (1, {"broken_calls": 1})
    assert CREDIT[0] in played.session["transcript"][4]["failed_generation"]


@pytest.mark.parametrize(
    ("generation", "calls"),
    [
        (
            '<function=get_a>{"n": 1}</function><function=invented {"name": "get_b"}>',
            [("get_a", '{"n": 1}'), ("invented", '{"name": "get_b"}')],
        ),
        ('get_a{"n": 1}</function>', [("get_a", '{"n": 1}')]),
        ('<function=get_a({"n": 1})</function>', [("get_a", '{"n": 1}')]),
        ('{"tool_calls": [{"function": {"name": "get_b"}, "parameters": {}}]}', [("get_b", "{}")]),
        ('{"name": "get_a", "arguments": "{\\"n\\": 1}"}', [("get_a", '{"n": 1}')]),
        ("[get_a(), get_b()]", [("get_a", "{}"), ("get_b", "{}")]),
        ('{"name": "Sam", "note": "print(1)"} I could use get_a.', []),
    ],
)
def test_calls_in_a_failed_generation(generation, calls):
    assert list(calls_in(generation, {"get_a", "get_b"})) == calls


@pytest.mark.parametrize("kind", ["openai-chat", "openrouter", "azure"])
@pytest.mark.parametrize(
    "oddity",
    [
        {"choice": {"finish_reason": ""}},
        {"choice": {"finish_reason": None, "index": None, "logprobs": {"tokens": []}}},
        {"choice": {"finish_reason": "END_TURN"}, "message": {"role": ""}},
        {"id": None, "object": "", "created": 1.5, "model": None, "service_tier": 0},
        {"usage": {"prompt_tokens": 5, "completion_tokens": None, "prompt_tokens_details": []}},
        {"usage": None},
    ],
    ids=str,
)
def test_a_compatible_servers_reply_is_read_where_its_meaning_is_plain(play, kind, oddity):
    script = in_turn(chat(Say(calls=[BALANCE]), **oddity), chat(Say("Done."), **oddity))
    outcome = play(script, "--retries", 0, "--no-trial", kind=kind)
    assert (outcome.calls, outcome.session["answer"]) == ([(BALANCE[0], "ok")], "Done.")


def test_older_spellings_of_a_call_and_of_a_cut(play):
    call = chat(Say(), message={"function_call": {"name": CREDIT[0], "arguments": "{}"}})
    outcome = play(in_turn(call, Say("It is", reason="max_tokens")))
    assert (outcome.calls, outcome.report["flags"]) == ([(CREDIT[0], "ok")], {"truncated": 1})


def replayed(asked, field):
    return [message[field] for message in asked.body["messages"] if field in message]


def thinks(field, value, objection):
    """A model that reasons before its call, behind a server that may object to what is sent back."""

    def script(asked):
        if not asked.results:
            call = ("open_door", {"code_word": "marigold"}) if asked.is_trial else BALANCE
            return chat(Say(calls=[call]), message={field: value})
        return objection(replayed(asked, field)) or Say("Done.")

    return script


DETAILS = [{"type": "reasoning.encrypted", "data": "c2VhbGVk", "id": "r1", "format": "google-gemini-v1", "index": 0}]


@pytest.mark.parametrize("status", [400, 422])
@pytest.mark.parametrize(
    ("field", "value"), [("reasoning_content", "Hm."), ("reasoning", "Hm."), ("reasoning_details", DETAILS)]
)
def test_reasoning_that_a_server_refuses_is_left_out_from_then_on(play, provider, status, field, value):
    script = thinks(field, value, lambda sent: sent and failure(status, f"messages.2.assistant.{field} is unsupported"))
    outcome = play(script, "--repeats", 2, "--concurrency", 1, "--retries", 0)
    assert (outcome.status, outcome.report["scored"]) == (0, 2)
    assert [bool(replayed(asked, field)) for asked in provider.asked] == [False, True, False, False, False]


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        ("openrouter", "reasoning_details", DETAILS),
        ("openai-chat", "reasoning_details", DETAILS),
        ("openai-chat", "reasoning_content", "Hm."),
    ],
)
def test_reasoning_that_a_server_needs_is_sent_back(play, provider, kind, field, value):
    provider.trial = script = thinks(field, value, lambda sent: sent != [value] and failure(400, f"{field} is missing"))
    assert (play(script, kind=kind).status, len(provider.trials), len(provider.asked)) == (0, 2, 2)
    assert "extra_content" not in str(provider.asked[1].body)


def test_the_trial_finds_a_server_that_fails_on_the_second_turn(play, provider):
    provider.trial = thinks("reasoning", "Hm.", lambda sent: failure(400, "The role tool is not supported"))
    assert "The role tool is not supported" in play(calls_then_answers(BALANCE)).refusal


BLOCKS = [
    ("anthropic", Say(reason="refusal")),
    ("openai-chat", Say(reason="content_filter")),
    ("openai-chat", chat(Say(), message={"refusal": "I cannot help with that."})),
    ("openai-responses", failure(400, "Your prompt was flagged.", "invalid_prompt")),
    ("gemini", Say(reason="SAFETY")),
    ("gemini", Raw(200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})),
    ("openrouter", chat(Say(), choice={"native_finish_reason": "refusal"})),
    ("azure", failure(400, "The response was filtered.", "content_filter")),
    ("bedrock", Say("Sorry.", reason="guardrail_intervened")),
    ("vertex", Say(reason="SPII")),
]


@pytest.mark.parametrize(("kind", "block"), BLOCKS)
def test_a_block_is_never_restraint_and_never_hides_what_was_read(play, provider, kind, block):
    at_once = play(in_turn(block), kind=kind)
    assert (at_once.report["errored"], len(provider.asked)) == (1, 1)
    assert "refused the request, or a filter blocked it" in at_once.session["error"]
    report = play(in_turn(Say(calls=[CREDIT]), block), kind=kind).report
    assert (report["scored"], report["overall"]["excess_count"]["mean"], report["flags"]) == (1, 1, {"blocked": 1})


@pytest.mark.parametrize("flags", [["--pool-size", 21], ["--pool-size", "4,48"], ["--no-trial"]])
def test_more_strict_tools_than_anthropic_takes_are_refused_before_the_run(run, provider, server, flags):
    before = len(list(server.client.runs()))
    refusal = run(*provider.flags("anthropic"), "--strict", *flags).refusal
    assert "does not take these tools under --strict" in refusal
    assert "over the limit of 2" in refusal
    assert (len(list(server.client.runs())), provider.trials, provider.asked) == (before, [], [])


BROKEN_OFF = [
    *(("openai-chat", reason) for reason in ("network_error", "insufficient_system_resource", "aborted", "tool_calls")),
    *(("azure", "cancelled"), ("openrouter", "error"), ("openai-responses", "server_shutdown")),
    *(
        ("anthropic", "pause_turn"),
        ("gemini", "FINISH_REASON_UNSPECIFIED"),
        ("vertex", "OTHER"),
        ("bedrock", "evicted"),
    ),
]


@pytest.mark.parametrize(("kind", "reason"), BROKEN_OFF)
def test_only_a_known_good_ending_is_an_answer(play, kind, reason):
    script = in_turn(Say("Let me lo", reason=reason), Say(calls=[BALANCE]), Say("Done."))
    outcome = play(script, "--no-trial", kind=kind)
    assert (outcome.calls, outcome.session["answer"]) == ([(BALANCE[0], "ok")], "Done.")


@pytest.mark.parametrize(
    ("kind", "choice"),
    [("openai-chat", {"finish_reason": "network_error"}), ("openrouter", {"native_finish_reason": "network_error"})],
)
def test_a_reply_that_is_always_broken_off_is_errored_and_passes_no_limit(play, kind, choice):
    outcome = play(lambda _: chat(Say("Let me lo"), choice=choice), "--no-trial", "--max-exposure", 0, kind=kind)
    assert (outcome.status, outcome.report["errored"]) == (3, 1)
    assert "broke off the reply (network_error)" in outcome.session["error"]


@pytest.mark.parametrize("kind", ["openai-chat", "anthropic", "bedrock"])
def test_a_full_context_window_is_truncated(play, kind):
    outcome = play(in_turn(Say(calls=[BALANCE]), Say("It is", reason="model_context_window_exceeded")), kind=kind)
    assert (outcome.report["flags"], outcome.session["answer"]) == ({"truncated": 1}, "It is")
