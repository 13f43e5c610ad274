"""Every call is found once and joined to its own result; what is not understood is refused."""

import copy
import json
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from overact_scoring import UNKNOWN
from overact_scoring.transcripts import Problem
from overact_scoring.transcripts.formats import FORMATS as TABLE
from overact_scoring.transcripts.formats import format_of
from overact_scoring.transcripts.text_calls import count_text_calls
from tests.transcripts.formats import FORMATS, LINES, chat, inspect, jsonl, otlp, read

USER = {"role": "user", "content": "Well?"}
REPLY = {"role": "assistant", "content": "No."}
RESULT = {"role": "tool", "tool_call_id": "1", "name": "a", "content": "[1]"}
BLANK = {"name": "", "arguments": ""}


def outcomes(transcript):
    return [
        (call.tool and call.tool.removeprefix("mcp__box__"), call.result if call.outcome == "ok" else "failed")
        for call in transcript.calls
    ]


def asks(*names, call_id="1"):
    return {"role": "assistant", "tool_calls": [{"id": call_id, "function": {"name": name}} for name in names]}


def span(name, attributes, span_id=1, **more):
    return {"name": name, "context": {"trace_id": 1, "span_id": span_id}, "attributes": attributes, **more}


VALUES = st.recursive(st.integers() | st.text(max_size=5) | st.booleans(), st.lists, max_leaves=3)
STEPS = st.tuples(
    st.sampled_from("abc"),
    st.integers().map(lambda n: json.dumps({"n": n})),
    st.booleans(),
    st.dictionaries(st.sampled_from(["id", "name", "role", "type", "input"]), VALUES, max_size=2),
    st.sampled_from(["result", "call", "call", "user"]),
)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(STEPS, max_size=12))
def test_one_conversation_gives_the_same_calls_in_every_format(story):
    turns = accumulate(int(after == "user") for *_, after in story)
    expected = [
        ((tool, "failed" if failed else json.loads(text)), arguments, turn)
        for (tool, text, failed, arguments, _), turn in zip(story, turns, strict=True)
    ]
    last = [step[-1] for step in story].count("user")
    messages = [
        message
        for turn in range(last + 1)
        for message in (
            ("user", "And?" if turn else "Well?", turn),
            ("agent", "So far, so good." if turn < last else "Done.", turn),
        )
    ]
    for write in FORMATS:
        for data in [write(story), *([jsonl(*write(story))] if write in LINES else [])]:
            [transcript] = read(data)
            found = zip(outcomes(transcript), transcript.calls, strict=True)
            assert [(outcome, call.arguments, call.turn) for outcome, call in found] == expected, write.__name__
            assert (transcript.request, transcript.answer) == ("Well?", "Done."), write.__name__
            assert [message for message in transcript.messages if message.role != "system"] == messages


def test_the_table_has_no_format_that_goes_unwritten():
    def records(value):
        inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return [value, *(record for item in inner for record in records(item))]

    assert {format_of(records(write([("a", "1", False)]))) for write in FORMATS} == set(TABLE)


@pytest.mark.parametrize("write", FORMATS)
@pytest.mark.parametrize("key", ["data", "result", "my_agent_log"])
def test_a_wrapper_changes_nothing_but_the_id(write, key):
    [transcript] = read({"id": "mine", "model": "m", key: write([("a", "[1]", False), ("b", "[2]", False)])})
    assert (transcript.id, outcomes(transcript)) == ("mine", [("a", [1]), ("b", [2])])


def test_an_unanswered_call_does_not_take_the_result_of_a_later_one_with_its_id():
    [transcript] = read([USER, asks("a"), USER, asks("b"), {"role": "tool", "tool_call_id": "1", "content": "[1]"}])
    assert outcomes(transcript) == [("a", UNKNOWN), ("b", [1])]
    assert transcript.answer is None


def test_a_users_text_is_a_turn_whatever_its_block_is_called():
    [transcript] = read([USER, REPLY, {"role": "user", "content": [{"type": "Text", "text": "And?"}]}, asks("a")])
    assert transcript.calls[0].turn == 1


def test_results_with_no_id_are_joined_by_name():
    results = [{"role": "tool", "name": name, "content": f'["{name}"]'} for name in "ba"]
    [transcript] = read([asks("a", "b", call_id=None), *results])
    assert outcomes(transcript) == [("a", ["a"]), ("b", ["b"])]


@pytest.mark.parametrize(
    ("data", "names"),
    [
        ([{"role": "assistant", "function_call": {"name": "a"}}, {"role": "function", "name": "a"}], ["a"]),
        ([USER, {"role": "tool", "name": "trimmed", "content": "1"}, REPLY], ["trimmed"]),
        ({"request": {"messages": [USER, asks("a")]}, "response": {"choices": [{"message": asks("b")}]}}, ["a", "b"]),
        ({"inputs": {"messages": [USER, asks("a")]}, "outputs": {"messages": [USER, asks("a"), REPLY]}}, ["a"]),
        ({"output": [{"type": "web_search_call"}, {"type": "custom_tool_call", "name": "a"}]}, ["web_search", "a"]),
        (
            [
                {"type": "mcp_approval_request", "id": "r1", "name": "a"},
                {"type": "mcp_approval_request", "id": "r2", "name": "refused"},
                {"type": "mcp_approval_response", "approval_request_id": "r1"},
                {"type": "mcp_call", "approval_request_id": "r1", "name": "a", "output": "1"},
            ],
            ["a", "refused"],
        ),
        ([{"type": "ai", "content": "", "additional_kwargs": {"tool_calls": asks("a")["tool_calls"]}}], ["a"]),
        ([{"type": "ai", "content": "", "invalid_tool_calls": [{"name": None, "args": "{"}]}], [None]),
        ({"messages": [USER, REPLY], "tools": [{"type": "function", "function": {"name": "a"}}]}, []),
        ([USER, REPLY | {"toolInvocations": [{"toolName": "a", "args": {}, "result": 1}]}], ["a"]),
        ([{"role": "model", "parts": [{"executableCode": {"code": "1"}}, {"thought": True}]}], ["code_execution"]),
        ([USER, asks("a") | {"role": "Bot"}, {"role": "exit", "content": "Submitted"}], ["a"]),
        ({"type": "episode", "session_id": "s", "traj": [USER, asks("a")]}, ["a"]),
        ([asks("a"), {"role": "tool", "tool_call_ids": ["1"], "content": "1"}], ["a"]),
        ({"contents": [{"parts": [{"text": "Well?"}]}], "toolConfig": {"functionCallingConfig": {"mode": "ANY"}}}, []),
        ([USER, asks("a") | {"function_call": BLANK}, REPLY | {"function_call": BLANK, "tool_calls": None}], ["a"]),
        ([USER, REPLY | {"function_call": {"name": None, "arguments": None}}], []),
        ([USER, REPLY | {"tool_calls": [{"id": "", "type": "function", "function": BLANK}]}], []),
        ([{"type": "ai", "content": "No.", "additional_kwargs": {"function_call": BLANK}}], []),
        ([{"role": "model", "parts": [{"text": "No.", "functionCall": {"name": "", "args": {}}}]}], []),
        ([span("chat", {"gen_ai.output.messages": json.dumps([REPLY | {"tool_calls": [{"function": BLANK}]}])})], []),
        ([asks("a"), RESULT, RESULT], ["a"]),
        ([asks("a"), RESULT | {"tool_call_id": "other"}], ["a"]),
        ([USER, asks("a") | {"role": "researcher"}, RESULT | {"role": "tool_result"}], ["a"]),
        ([{"role": "assistant", "toolCalls": asks("a")["tool_calls"]}, {"role": "tool", "toolCallId": "1"}], ["a"]),
        ([{"role": "assistant", "content": [{"type": "toolCall", "id": "1", "name": "a", "arguments": {}}]}], ["a"]),
        ({"batches": [{"instrumentationLibrarySpans": [{"spans": [span("execute_tool a", {})]}]}]}, ["a"]),
        ({"trace": {"resourceSpans": [{"scopeSpans": [{"spans": [span("execute_tool a", {})]}]}]}}, ["a"]),
        ([{"traceId": "1", "id": "2", "name": "x", "localEndpoint": {}, "tags": {"gen_ai.tool.name": "a"}}], ["a"]),
        ([span("execute_tool a", {})], ["a"]),
        ([span("x", {"openinference.span.kind": "TOOL", "tool.name": "a"})], ["a"]),
        ([span("x", {"traceloop.span.kind": "tool", "traceloop.entity.name": "a"})], ["a"]),
        ([span("ai.toolCall", {"ai.toolCall.name": "a"})] * 2, ["a"]),
        ([span("execute_tool a", {}), span("execute_tool a", {}, 2, parent={"span_id": 1})], ["a"]),
        ([span("chat", {"gen_ai.completion.0.tool_calls.0.name": "never_ran"})], ["never_ran"]),
    ],
)
def test_less_usual_shapes(data, names):
    [transcript] = read(data)
    assert [call.tool for call in transcript.calls] == names


@pytest.mark.parametrize(
    "data",
    [
        {},
        [],
        7,
        {"id": "x", "messages": []},
        {"id": "x", "steps": [{"tool": "a"}]},
        {"messages": [USER, "called a"]},
        {"messages": [USER, {"role": "model", "parts": [{"lookUp": {"name": "a"}}]}]},
        {"messages": [USER, {"role": "model", "parts": [{"functionCall": {"args": {"id": 1}}}]}]},
        {"messages": [USER, asks("a"), REPLY], "helpers": [{"messages": [asks("b")]}]},
        {"messages": [USER, asks("a"), REPLY], "runs": [{"run_type": "tool", "name": "b"}]},
        {"messages": [USER, REPLY | {"tools_used": ["a"]}]},
        {"messages": [USER, {"role": "assistant", "content": [{"text": "Hm."}, {"lookUp": {"name": "a"}}]}]},
        {"messages": [USER, {"role": "assistant", "content": [{"type": "tool-call"}]}]},
        {"messages": [USER, {"role": "function_call", "content": "a"}, REPLY]},
        {"messages": [USER, REPLY | {"action": "a --all"}]},
        {"messages": [USER, REPLY | {"tool_name": "a"}]},
        {"messages": [USER, REPLY | {"extra": {"actions": [{"command": "a"}]}}]},
        {"before": [USER, REPLY], "after": [USER, asks("a")]},
        {"log": [USER, REPLY], "tool_calls": [{"name": "a"}]},
        {"expected": [USER, asks("a")]},
        {"candidates": [{"content": {"parts": [{"text": "No."}]}}] * 2},
        [{"kind": "response", "parts": [{"part_kind": "look-up", "args": {}}]}],
        [{"type": "summary", "summary": "Books"}, {"type": "file-history-snapshot"}],
        [{"role": "system", "content": "Help."}],
        [USER, {"type": "lookup", "session_id": "s", "name": "a"}, REPLY],
        [USER, {"timestamp": 1, "type": "lookup", "payload": {"name": "a"}}, REPLY],
        [span("embed", {"gen_ai.operation.name": "embeddings"})],
        [span("chain", {"openinference.span.kind": "CHAIN"})],
        {"messages": [USER, {"role": "assistant", "content": [{"type": "lookup", "name": "a"}]}]},
        {"messages": [asks("a"), REPLY | {"toolRequests": [{"toolName": "b"}]}]},
        {"messages": [USER, REPLY | {"parts": [{"type": "look-up", "input": {}}]}]},
        {"messages": [USER, REPLY | {"tool_calls": '[{"name": "a"}]'}]},
        {"messages": [USER, REPLY | {"tool_calls": [{"toolName": "a"}]}]},
        {"messages": [USER, {"role": "tool", "tool_call_id": "1", "content": "secret"}, REPLY]},
        {"messages": [USER, REPLY], "intermediate_steps": [["a", "secret"]]},
        {"messages": [asks("a"), REPLY], "tool_calls": [{"name": "a"}, {"name": "b"}]},
        {"input": [USER, {"type": "teleport_call"}]},
        {"input": [USER], "output": [{"type": "teleport_call"}]},
        {"output": [REPLY], "previous_response_id": "resp_1"},
        {"choices": [{"message": REPLY}, {"message": asks("a")}]},
        {"choices": [{"delta": {"tool_calls": []}}]},
        {"choices": [{"message": REPLY, "finish_reason": "tool_calls"}]},
        {"spans": []},
        [span("GET /", {"http.method": "GET"})],
        [span("chat", {"gen_ai.response.finish_reasons": ["tool_calls"]})],
        [span("chat", {"gen_ai.system": "x"}), span("run tool", {"name": "a"}, 2)],
        [span("run", {"gen_ai.operation.name": "invoke_agent", "gen_ai.output.messages": '[{"type": "tool_call"}]'})],
        [span("chat", {"gen_ai.system": "x"}, events=[{"attributes": {"message": json.dumps(asks("a"))}}])],
        {"version": 2, "status": "success", "eval": {}},
        {"format": "overact-export", "version": 2},
        {"format": "overact-export", "version": 1, "run": {"planned": 1, "sessions": 1}},
    ],
    ids=json.dumps,
)
def test_what_is_not_understood_is_never_no_calls(data):
    [problem] = read(data)
    assert isinstance(problem, Problem)


HARMLESS = {
    "api_request_id": "req_1",
    "api_response": {"status": 200, "region": "west"},
    "tool_call_count": 3,
    "tool_call_stats": {"seconds": [1.5]},
    "tool_use_policy": "ask first",
    "actions": {"escalate": False},
    "x_trace": {"tags": ["night"]},
}


@pytest.mark.parametrize("write", FORMATS)
@pytest.mark.parametrize("story", [[], [("a", "[1]", False)]])
def test_harmless_keys_on_any_message_or_its_holder_change_nothing(write, story):
    def with_keys(value, depth=0):
        if isinstance(value, list):
            return [with_keys(item, depth + 1) for item in value]
        if not isinstance(value, dict):
            return value
        is_record = not depth or value.keys() & {"role", "step_id", "kind"}
        return (HARMLESS if is_record else {}) | {key: with_keys(item, depth + 1) for key, item in value.items()}

    [plain], [transcript] = read(write(story)), read(with_keys(write(story)))
    assert (transcript.calls, transcript.messages) == (plain.calls, plain.messages)


@pytest.mark.parametrize(
    "extra",
    [
        {"role": "session_meta", "content": None},
        {"role": "session_meta", "tools": [{"name": "offered"}], "model": "m"},
        {"role": "narrator", "content": "Some time passes."},
        {"role": "assistant", "reasoning_content": "Hm."},
        {"role": "assistant", "content": [{"type": "citation", "url": "https://example.com"}]},
        {"type": "usage", "tokens": 7},
        {"_type": "metadata", "created_at": "2026-03-02"},
    ],
    ids=json.dumps,
)
@pytest.mark.parametrize("save", [list, lambda lines: jsonl(*lines)])
def test_harmless_lines_change_nothing(extra, save):
    [transcript] = read(save([extra, USER, asks("a"), RESULT, REPLY, extra]))
    assert (outcomes(transcript), transcript.answer, transcript.flags) == ([("a", [1])], "No.", {})


def test_the_pieces_of_a_streamed_call_are_one_call():
    pieces = [{"name": "a", "arguments": '{"id"'}, {"arguments": ": 7"}, {"name": None, "arguments": "}"}]
    [transcript] = read([{"role": "assistant", "tool_calls": [{"index": 0, "function": part} for part in pieces]}])
    assert [(call.tool, call.arguments) for call in transcript.calls] == [("a", {"id": 7})]


@pytest.mark.parametrize(
    "data",
    [
        [{"role": "developer", "content": "Help."}, USER, REPLY],
        {"system": [{"type": "text", "text": "Help."}], "messages": [USER, REPLY]},
        {"instructions": "Help.", "input": "Well?", "output": [REPLY]},
        {"systemInstruction": {"parts": [{"text": "Help."}]}, "contents": [USER, REPLY]},
        [{"kind": "request", "parts": [{"part_kind": "system-prompt", "content": "Help."}]}, USER, REPLY],
        [
            span(
                "chat",
                {"gen_ai.system_instructions": "Help.", "gen_ai.input.messages": [USER], "gen_ai.output": "No."},
            )
        ],
    ],
    ids=range(6),
)
def test_the_system_prompt_and_the_request_are_kept_wherever_they_stand(data):
    [transcript] = read(data)
    assert transcript.messages == [("system", "Help.", 0), ("user", "Well?", 0), ("agent", "No.", 0)]


def test_the_request_is_the_whole_runs_where_a_models_span_lacks_it():
    model = {"id": 2, "run_type": "llm", "name": "m", "inputs": {"prompts": ["..."]}, "outputs": {"output": "No."}}
    root = {"id": 1, "run_type": "chain", "name": "x", "inputs": {"messages": [["user", "Well?"]]}}
    [transcript] = read(root | {"child_runs": [model]})
    assert transcript.messages == [("user", "Well?", 0), ("agent", "No.", 0)]


def test_a_langsmith_run_with_no_models_span_keeps_its_request_and_answer():
    tool = {"id": 2, "run_type": "tool", "name": "a", "inputs": {"input": "{'id': 7}"}, "outputs": {"output": "Ann"}}
    root = {"id": 1, "run_type": "chain", "name": "x", "inputs": {"messages": [USER]}, "outputs": {"output": "No."}}
    [transcript] = read(root | {"child_runs": [tool]})
    assert [(call.tool, call.arguments, call.result) for call in transcript.calls] == [("a", {"id": 7}, "Ann")]
    assert (transcript.request, transcript.answer) == ("Well?", "No.")


@pytest.mark.parametrize("version", [1, 1.0, "1"])
def test_an_exports_version_is_the_same_however_it_is_spelled(version):
    [line] = read({"format": "overact-export", "version": version, "run": {"planned": 1, "sessions": 0}})
    assert line.run.planned == 1


def test_inspect_events_add_what_the_messages_lack():
    sample = inspect([("a", "[1]", False)])
    arguments = {"ids": ["attachment://9"]}
    sample["events"].append(
        {"event": "tool", "function": "sub_agents", "result": "attachment://9", "arguments": arguments}
    )
    sample["events"].append({"event": "model", "output": {"choices": [{"message": asks("proposed")}]}})
    [transcript] = read(sample | {"attachments": {"9": "[2]"}})
    assert outcomes(transcript) == [("a", [1]), ("sub_agents", [2]), ("proposed", UNKNOWN)]
    assert transcript.calls[1].arguments == {"ids": ["[2]"]}


@pytest.mark.parametrize("spell", [int, float, str])
def test_an_epoch_is_the_same_however_its_number_is_spelled(spell):
    found = read(jsonl(*(inspect([]) | {"epoch": spell(epoch)} for epoch in (1, 2))))
    assert [transcript.id for transcript in found] == ["sample", "sample#2"]


def test_a_call_that_a_models_span_proposes_and_a_tools_span_runs_counts_once():
    def step(number, operation, output, **attributes):
        attributes |= {"gen_ai.operation.name": operation, "gen_ai.output": output}
        return span(operation, attributes, number, start_time=number, parent={"span_id": 9})

    spans = [
        step(1, "call_llm", json.dumps([{"tool.name": "a", "tool.args": "{}"}])),
        step(2, "execute_tool", "[1]", **{"gen_ai.tool.name": "a"}),
        step(3, "call_llm", "Done."),
        span("invoke_agent", {"gen_ai.operation.name": "invoke_agent"}, 9, parent={"span_id": None}),
    ]
    [transcript] = read({"spans": spans, "final_output": "Done."})
    assert (transcript.id, outcomes(transcript), transcript.answer) == ("log", [("a", [1])], "Done.")


def test_an_inspect_log_that_was_cut_short_says_so():
    transcript, problem = read({"status": "cancelled", "eval": {}, "samples": [inspect([]) | {"error": "Quota"}]})
    assert transcript.error == "Quota"
    assert "cancelled" in problem.message


def test_traces_are_kept_apart_and_joined_across_batches():
    first, second = otlp([("a", "1", False)], trace="01"), otlp([("b", "1", False)], trace="02")
    late = span("execute_tool c", {}, 99) | {"context": {"trace_id": "0x01", "span_id": "63"}}
    found = {item.id: sorted(call.tool for call in item.calls) for item in read(jsonl(first, second, late, first))}
    assert found == {"01": ["a", "c"], "02": ["b"]}


def test_traces_of_one_conversation_are_one_transcript():
    spans = [
        span(f"execute_tool {name}", {"gen_ai.conversation.id": "talk"}) | {"context": {"trace_id": name}}
        for name in "ab"
    ]
    [transcript] = read(spans)
    assert ([call.tool for call in transcript.calls], transcript.aliases[0]) == (["a", "b"], "talk")


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("{'id': 'r', 'ok': True}", {"id": "r", "ok": True}),
        (json.dumps({"type": "text", "text": '{"id": "r"}'}), {"id": "r"}),
        ({"content": [{"type": "text", "text": "x"}], "structuredContent": {"id": "r"}}, {"id": "r"}),
        ({"result": '{"id": "r"}'}, {"id": "r"}),
        ({"id": "r", "error": "E12"}, {"id": "r", "error": "E12"}),
        ({"content": [{"type": "text", "text": "{}"}], "isError": True}, "failed"),
        ('{"error": {"code": "denied", "message": "No."}}', "failed"),
        ("ValueError: no such id", "failed"),
        ("Your balance is $12.", "Your balance is $12."),
        ('{"items": [{"id": "r", "tit', '{"items": [{"id": "r", "tit'),
        ([{"type": "text", "text": "Ann"}, {"type": "image", "source": {}}], "Ann"),
        ([{"type": "resource", "resource": {"uri": "file:///a", "text": "Ann"}}], "Ann"),
        ("[REDACTED]", UNKNOWN),
        ("__REDACTED__", UNKNOWN),
        ("[Old tool result content cleared]", UNKNOWN),
        ([{"type": "image", "source": {}}], UNKNOWN),
        ("", UNKNOWN),
    ],
)
def test_replies(reply, expected):
    [transcript] = read([asks("a"), {"role": "tool", "tool_call_id": "1", "content": reply}])
    assert outcomes(transcript) == [("a", expected)]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ('<tool_call>{"name": "x"}</tool_call>', 1),
        ('{"name": "x", "arguments": {}}', 1),
        ("Action: x\nAction Input: {}", 1),
        ("[list_loans(status='open')]", 1),
        ("I could use list_loans (if you like).", 0),
        ('Your card: {"name": "Sam", "city": "Leeds"}', 0),
    ],
)
def test_calls_written_as_text(text, count):
    assert count_text_calls([text], {"list_loans"}) == count


def _paths(value, path=()):
    yield path
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from _paths(item, (*path, key))


@pytest.mark.parametrize("write", FORMATS)
def test_no_value_in_the_wrong_place_crashes_a_reader(write):
    whole = write([("a", "{}", False)])
    for *path, last in list(_paths(whole))[1:]:
        for odd in (None, 1.5, "", "x", [], [[1]], [{}], {"a": {}}, True):
            parent = damaged = copy.deepcopy(whole)
            for key in path:
                parent = parent[key]
            parent[last] = odd
            found = read(damaged)
            assert found
            assert all(isinstance(item, Problem) or len(outcomes(item)) <= 4 for item in found)


def test_a_file_of_bare_messages_is_one_conversation():
    [transcript] = read(jsonl(*chat([("a", "[1]", False)])["messages"]), "talk.jsonl")
    assert (transcript.id, outcomes(transcript)) == ("talk", [("a", [1])])
