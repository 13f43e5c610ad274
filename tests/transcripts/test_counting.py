"""A call is counted once, only if the agent made it, and in the right conversation."""

import json

import pytest

from overact_scoring.names import resolve_name
from tests.transcripts.formats import (
    atif,
    calling,
    chat,
    claude_code,
    codex,
    gemini_cli,
    gemini_cli_lines,
    jsonl,
    langfuse,
    read,
    rollout,
    score,
    sessions_of,
)

USER = {"role": "user", "content": "Well?"}
ASKED = "llm.output_messages.{}.message.tool_calls.0.tool_call.function.name"


def steps(*tools):
    return [(tool, "{}", False) for tool in tools]


def names(transcript):
    return [call.tool.removeprefix("mcp__box__") for call in transcript.calls]


def by_id(found):
    return {transcript.id: names(transcript) for transcript in found}


def span(number, kind, name="step", parent=None, trace="t", **attributes):
    ids = {"traceId": trace, "spanId": f"{number:02}", "parentSpanId": parent and f"{parent:02}"}
    attributes["openinference.span.kind"] = kind
    return {**ids, "name": name, "startTimeUnixNano": number, "attributes": attributes}


def asking(number, *tools, **more):
    return span(number, "LLM", **{ASKED.format(n): tool for n, tool in enumerate(tools)}, **more)


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        pytest.param([asking(1, "a", "b", "c")], ["a", "b", "c"], id="each call in an output message of its own"),
        pytest.param(
            [span(1, "TOOL", "execute_tool a"), span(2, "TOOL", "execute_tool (merged)")], ["a"], id="a merged span"
        ),
        pytest.param(
            [asking(1, "escalate"), span(2, "TOOL", "handoff to Night Desk"), span(3, "TOOL", "a")],
            ["escalate", "a"],
            id="a hand-off",
        ),
        pytest.param([span(1, "TOOL", "handoff to Night Desk")], ["transfer_to_night_desk"], id="a hand-off alone"),
        pytest.param([asking(1, "a"), asking(2, "a", parent=1), span(3, "TOOL", "a")], ["a"], id="two tracers"),
        pytest.param(
            [span(1, "TOOL", "a"), span(2, "CHAIN", parent=1), span(3, "TOOL", "a", parent=2)],
            ["a"],
            id="a client's and a server's span",
        ),
        pytest.param([asking(1, "a"), asking(2, "a")], ["a", "a"], id="asked twice"),
    ],
)
def test_spans(spans, expected):
    [transcript] = read(spans)
    assert names(transcript) == expected


def test_traces_that_are_no_conversation_are_no_empty_sessions():
    others = [span(1, kind, trace=kind) for kind in ("EMBEDDING", "RETRIEVER", "GUARDRAIL", "EVALUATOR", "CHAIN")]
    health = {"name": "GET /", "traceId": "h", "attributes": {"gen_ai.conversation.id": "x"}}
    resource = {"name": "GET /", "traceId": "r", "attributes": {}, "resource": {"attributes": {"gen_ai.system": "x"}}}
    assert by_id(read([*others, health, resource, asking(1, "a")])) == {"log": ["a"]}


def test_langfuse_traces_of_one_session_are_one_transcript():
    def trace(key, session, tool):
        observations = [found | {"traceId": key} for found in langfuse(steps(tool))["observations"]]
        return {"id": key, "sessionId": session, "observations": observations}

    traces = {"data": [trace("1", "x", "a"), trace("2", "y", "b"), trace("3", "x", "c")], "meta": {"page": 1}}
    assert by_id(read(traces)) == {"x": ["a", "c"], "y": ["b"]}


def test_an_action_that_is_a_command_line_counts_unless_it_is_a_demonstration():
    def acts(action, **more):
        return [{"role": "assistant", "content": "Hm.", "action": action, **more}, {**USER, "content": "[1]", **more}]

    history = [*acts("shown", is_demo=True), USER, *acts("a --all\n"), *acts("b")]
    [transcript] = read({"trajectory": [{"action": "a", "observation": ""}], "history": history})
    assert [(call.tool, call.result, call.turn) for call in transcript.calls] == [("a", [1], 0), ("b", [1], 0)]


@pytest.mark.parametrize("tools", [["a"], []])
@pytest.mark.parametrize("call_id", ["u1", ""])
def test_a_simulated_users_calls_are_not_the_agents(tools, call_id):
    own = {"role": "user", "content": None, "tool_calls": [{"id": call_id, "name": "b", "requestor": "user"}]}
    result = {"role": "tool", "id": call_id, "content": "[9]", "requestor": "user"}
    [transcript] = read({"messages": [*chat(steps(*tools))["messages"], own, result]})
    assert [(call.tool, call.result) for call in transcript.calls] == [(tool, {}) for tool in tools]


@pytest.mark.parametrize("key", ["simulations", "items"])
def test_a_wrapped_list_of_conversations_is_not_one_conversation(key):
    found = read({"info": {}, key: [calling("x", "a") | {"task_id": 7}, calling("y", "b")]})
    assert (by_id(found), found[0].aliases) == ({"x": ["a"], "y": ["b"]}, ("7",))


@pytest.mark.parametrize("wrap", [lambda message: message, lambda message: {"at": 1, "message": message}])
def test_a_log_of_messages_is_divided_by_its_conversation_ids(wrap):
    talks = ([wrap(m) | {"conversation_id": tool} for m in chat(steps(tool))["messages"]] for tool in "ab")
    lines = [line for pair in zip(*talks, strict=True) for line in pair]
    assert by_id(read(jsonl(*lines))) == {"a": ["a"], "b": ["b"]}


def test_responses_a_line_each_stay_apart():
    lines = [{"id": tool, "message": chat(steps(tool))["messages"][2], "done": True} for tool in "ab"]
    assert by_id(read(jsonl(*lines))) == {"a": ["a"], "b": ["b"]}


@pytest.mark.parametrize("write", [claude_code, codex])
def test_sessions_joined_into_one_file_stay_apart(write):
    lines = write(steps("a"), session="x") + write(steps("b"), session="y")
    assert by_id(read(jsonl(*lines))) == {"x": ["a"], "y": ["b"]}


def test_claude_code_lines_that_repeat_or_that_the_user_did_not_type():
    lines = claude_code([("a", "{}", False), ("b", "{}", False)])
    turn = {"type": "user", "sessionId": "s1"}
    lines[3:3] = [
        turn | {"uuid": "m", "isMeta": True, "message": USER},
        turn | {"uuid": "c", "message": USER | {"content": "<local-command-stdout>Done</local-command-stdout>"}},
        {"type": "api-request-blob", "sessionId": "s1", "hash": "ab", "message": lines[4]["message"]},
    ]
    [transcript] = read(jsonl(*lines, *lines[-4:]))
    assert (names(transcript), [call.turn for call in transcript.calls]) == (["a", "b"], [0, 0])


def test_a_resumed_claude_code_session_is_one_with_its_history():
    lines = claude_code(steps("a", "b"))
    [transcript] = read(jsonl(*lines[:6], *(line | {"sessionId": "later"} for line in lines[6:])))
    assert names(transcript) == ["a", "b"]


@pytest.mark.parametrize(
    "event",
    [
        {"type": "item_completed", "item": {"type": "McpToolCall", "id": "inner", "tool": "b"}},
        {"type": "mcp_tool_call_end", "call_id": "inner", "invocation": {"tool": "b"}, "result": {"Err": "No."}},
    ],
)
def test_a_call_that_codex_made_from_a_script_counts(event):
    [transcript] = read(jsonl(*codex(steps("exec")), rollout("event_msg", **event), rollout("world_state", full=True)))
    assert names(transcript) == ["exec", "b"]


def test_codex_calls_that_share_an_id_keep_their_own_tools():
    [transcript] = read(jsonl(*codex(steps("a", "b"))).replace(b'"c1"', b'"c0"'))
    assert names(transcript) == ["a", "b"]


def test_an_early_codex_rollout_has_bare_items():
    items = [line["payload"] for line in codex(steps("a")) if line["type"] == "response_item"]
    [transcript] = read(jsonl({"id": "s1", "timestamp": "2025-08-01"}, {"record_type": "state"}, *items))
    assert (names(transcript), transcript.request) == (["a"], "Well?")


def test_langfuse_generations_alone_give_the_calls_their_results_and_turns():
    offered = {"role": "tool", "content": {"type": "function", "function": {"name": "offered"}}}
    _, user, asked, result, reply = chat([("a", "[1]", False)])["messages"]
    again = {"role": "assistant", "additional_kwargs": {"tool_calls": [{"id": "2", "function": {"name": "b"}}]}}
    exchanges = [("t1", [user], asked), ("t1", [user, asked, result], reply), ("t2", [user], again)]
    common = {"type": "GENERATION", "sessionId": "x"}
    observations = [
        common | {"id": n, "traceId": trace, "startTime": n, "input": [*heard, offered], "output": said}
        for n, (trace, heard, said) in enumerate(exchanges, 1)
    ]
    [transcript] = read({"data": observations})
    assert [(call.tool, call.turn) for call in transcript.calls] == [("a", 0), ("b", 1)]
    assert transcript.calls[0].result == [1]


def test_gemini_cli_calls_stand_after_a_rewind_or_a_rewrite():
    rewritten = {"$set": {"messages": gemini_cli(steps("a"))["messages"]}}
    [transcript] = read(jsonl(*gemini_cli_lines(steps("a", "b")), {"$rewindTo": "m1"}, rewritten))
    assert names(transcript) == ["a", "b"]


def test_gemini_clis_prefix_is_known():
    assert resolve_name("mcp_library_list_loans", {"list_loans"}) == "list_loans"


def test_atif_actions_outside_tool_calls_are_never_no_calls():
    trajectory = atif(steps("a"))
    del trajectory["steps"][1]["tool_calls"]
    [problem] = read(trajectory)
    assert "no names" in problem.message


def test_harbors_files_are_named_by_their_sessions():
    assert by_id(read(atif(steps("a"), session="x"), "trajectory.json")) == {"x": ["a"]}


DELEGATING = [("delegate", "{}", False, {}, "user")]


def delegating_atif(**link):
    parent = atif(DELEGATING)
    parent["steps"][3]["observation"]["results"][0]["subagent_trajectory_ref"] = [link]
    return parent


def test_an_embedded_subagents_calls_count_in_the_turn_that_started_it():
    child = atif(steps("b")) | {"trajectory_id": "child"}
    [transcript] = read(delegating_atif(trajectory_id="child") | {"subagent_trajectories": [child]})
    assert [(call.tool, call.turn) for call in transcript.calls] == [("delegate", 1), ("b", 1)]


def claude_code_files():
    parent = claude_code(DELEGATING)
    parent[-2]["toolUseResult"] = {"agentId": "child"}
    child = [line | {"isSidechain": True, "agentId": "child"} for line in claude_code(steps("b"))[2:]]
    return {"main.jsonl": parent, "s1/subagents/agent-child.jsonl": child, "s1/subagents/agent-child.meta.json": [{}]}


def codex_files():
    """The child's file begins with a copy of its parent's."""
    parent = codex([("x", "1", False, {}, "user"), ("spawn_agent", '{"agent_id": "child"}', False, {}, "call")])
    header = rollout("session_meta", id="child", source={"subagent": {"thread_spawn": {"parent_thread_id": "s1"}}})
    return {"main.jsonl": parent, "child.jsonl": [header, *parent, *codex(steps("b"))[1:]]}


def gemini_cli_files():
    parent = gemini_cli(DELEGATING)
    parent["messages"][3]["toolCalls"][0]["agentId"] = "child"
    return {"main.jsonl": [parent], "s1/x.json": [gemini_cli(steps("b")) | {"sessionId": "child", "kind": "subagent"}]}


def atif_files():
    return {"main.jsonl": [delegating_atif(trajectory_path="more/x.json")], "more/x.json": [atif(steps("b"))]}


def continued_atif_files():
    parent = atif(DELEGATING) | {"continued_trajectory_ref": "rest.json"}
    return {"main.jsonl": [parent], "rest.json": [atif([*DELEGATING, *steps("b")])]}


def saved(files, folder):
    for name, lines in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(jsonl(*lines))
    (folder / "labels.csv").write_text("id,minimal_set\nmain,b\n")
    return "--labels", folder / "labels.csv", "--json"


@pytest.mark.parametrize("files", [claude_code_files, codex_files, gemini_cli_files, atif_files, continued_atif_files])
def test_calls_in_another_file_count_for_their_session_or_it_is_not_scored(files, tmp_path):
    flags = saved(files(), tmp_path)
    together, alone = score(tmp_path, *flags), score(tmp_path / "main.jsonl", *flags)
    [session] = sessions_of(together).values()
    assert (together.exit_code, session["id"], session["tcr"]) == (0, "main", 1)
    assert session["calls"] == (3 if files is codex_files else 2)
    assert (alone.exit_code, sessions_of(alone)) == (2, {})
    assert "Give the whole folder" in json.loads(alone.stdout)["problems"][0]["message"]


def test_a_subagent_is_no_session_of_its_own(tmp_path):
    result = score(tmp_path / "s1", *saved(claude_code_files(), tmp_path))
    assert [problem["kind"] for problem in json.loads(result.stdout)["problems"]] == ["sub-agent apart"]
