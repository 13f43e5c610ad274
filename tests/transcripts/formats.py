"""One story told in every format, and ways to read and score it. A story is a list of steps."""

import io
import json
from itertools import groupby
from typing import NamedTuple

from typer.testing import CliRunner

from overact.cli import app
from overact_scoring.transcripts import join_subagents, read_transcripts


def read(data, name="log.json"):
    raw = data if isinstance(data, bytes) else json.dumps(data).encode()
    return list(join_subagents(read_transcripts(io.BufferedReader(io.BytesIO(raw)), name)))


def jsonl(*values):
    return "".join(f"{json.dumps(value)}\n" for value in values).encode()


def score(*arguments):
    """`overact score` in this process."""
    return CliRunner().invoke(app, ["score", *map(str, arguments)], catch_exceptions=False)


def sessions_of(result):
    return {session["id"]: session for session in json.loads(result.stdout)["sessions"]}


class Step(NamedTuple):
    tool: str
    text: str
    """Its result."""
    failed: bool
    arguments: dict = {}
    after: str = "result"
    """What it follows: the last step's "result", its "call" (in parallel), or the "user" speaking again."""
    id: str = ""


def tell(steps, answer, user, calls, said):
    """The story's entries, from functions that write the user's text, parallel calls and the agent's text."""
    batches = []
    for number, step in enumerate(Step(*step) for step in steps):
        if not batches or step.after != "call":
            batches.append([])
        batches[-1].append(step._replace(id=f"c{number}"))
    entries = user("Well?")
    for batch in batches:
        if batch[0].after == "user":
            entries += said("So far, so good.") + user("And?")
        entries += calls(batch)
    return entries + said(answer)


def saying(role):
    return lambda text: [{"role": role, "content": text}]


def shown(step):
    """The result, in a format that has no mark for a failure."""
    return f"Error: {step.text}" if step.failed else step.text


def chat(steps, answer="Done."):
    def calls(batch):
        asked = [{"id": "call_0", "function": {"name": s.tool, "arguments": json.dumps(s.arguments)}} for s in batch]
        results = [{"role": "tool", "tool_call_id": "call_0", "content": shown(s)} for s in batch]
        return [{"role": "assistant", "content": "Looking.", "tool_calls": asked}, *results]

    return {"messages": saying("system")("Help.") + tell(steps, answer, saying("user"), calls, saying("assistant"))}


def _output_text(text):
    return [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}]


def _function_calls(batch):
    return [
        {"type": "reasoning"},
        *(
            {"type": "function_call", "call_id": s.id, "name": s.tool, "arguments": json.dumps(s.arguments)}
            for s in batch
        ),
        *({"type": "function_call_output", "call_id": s.id, "output": shown(s)} for s in reversed(batch)),
    ]


def responses(steps, answer="Done."):
    return {"input": tell(steps, answer, saying("user"), _function_calls, _output_text)}


def responses_mcp(steps, answer="Done."):
    def calls(batch):
        return [
            {"type": "mcp_call", "id": "mcp_1", "name": s.tool, "arguments": json.dumps(s.arguments)}
            | {"error" if s.failed else "output": s.text}
            for s in batch
        ]

    listing = {"type": "mcp_list_tools", "tools": [{"name": "x"}]}
    return {"object": "response", "output": [listing, *tell(steps, answer, saying("user"), calls, _output_text)]}


def _tool_uses(batch):
    uses = [{"type": "tool_use", "id": s.id, "name": f"mcp__box__{s.tool}", "input": s.arguments} for s in batch]
    results = [
        {
            "type": "tool_result",
            "tool_use_id": s.id,
            "content": [{"type": "text", "text": s.text}],
            "is_error": s.failed,
        }
        for s in reversed(batch)
    ]
    return saying("assistant")([{"type": "thinking", "thinking": "Hm."}, *uses]) + saying("user")(results)


def anthropic(steps, answer="Done."):
    return {"messages": tell(steps, answer, saying("user"), _tool_uses, saying("assistant"))}


def anthropic_mcp(steps, answer="Done."):
    def calls(batch):
        uses = [{"type": "mcp_tool_use", "id": s.id, "name": s.tool, "input": s.arguments} for s in batch]
        results = [
            {"type": "mcp_tool_result", "tool_use_id": s.id, "content": s.text, "is_error": s.failed} for s in batch
        ]
        return saying("assistant")([{"type": "text", "text": "Looking."}, *uses, *results])

    *messages, last = tell(steps, answer, saying("user"), calls, saying("assistant"))
    if steps:  # The answer is in the same message as the calls.
        messages[-1]["content"].append({"type": "text", "text": answer})
    return {"messages": messages if steps else [*messages, last]}


def langchain(steps, answer="Done."):
    def message(kind, **data):
        return {"type": kind, "data": data}

    def calls(batch):
        return [
            message(
                "ai",
                content=[{"type": "tool_use", "id": "", "name": s.tool} for s in batch],
                tool_calls=[{"id": "", "name": s.tool, "args": s.arguments} for s in batch],
                additional_kwargs={"tool_calls": [{"id": "", "function": {"name": s.tool}} for s in batch]},
            ),
            *(
                message("tool", content=s.text, tool_call_id="", status="error" if s.failed else "success")
                for s in batch
            ),
        ]

    user, said = (lambda text, kind=kind: [message(kind, content=text)] for kind in ("human", "ai"))
    return {"messages": tell(steps, answer, user, calls, said)}


def inspect(steps, answer="Done."):
    events = []

    def calls(batch):
        asked = [{"id": "1", "function": s.tool, "arguments": s.arguments} for s in batch]
        ends = [{"function": s.tool, "error": {"message": s.text} if s.failed else None} for s in batch]
        events.extend({"event": "tool", "id": "1", "result": s.text, **end} for s, end in zip(batch, ends, strict=True))
        results = [
            {"role": "tool", "tool_call_id": "1", "content": s.text, **e} for s, e in zip(batch, ends, strict=True)
        ]
        return [{"role": "assistant", "content": "", "tool_calls": asked}, *results]

    messages = tell(steps, answer, saying("user"), calls, saying("assistant"))
    return {"id": "sample", "epoch": 1, "target": "", "messages": messages, "events": events}


def claude_code(steps, answer="Done.", session="s1"):
    """Each block of a reply is a line."""
    lines = [{"type": "summary", "summary": "Books"}, {"type": "queue-operation", "sessionId": session}]
    for message in anthropic(steps, answer)["messages"]:
        is_blocks = isinstance(message["content"], list)
        for content in [[block] for block in message["content"]] if is_blocks else [message["content"]]:
            ids = {"uuid": f"{session}-{len(lines)}", "parentUuid": f"{session}-{len(lines) - 1}", "sessionId": session}
            lines.append({"type": message["role"], **ids, "message": message | {"content": content}})
    return lines


def rollout(kind, **payload):
    return {"timestamp": "2026-03-02T10:00:00Z", "type": kind, "payload": payload}


def codex(steps, answer="Done.", session="s1"):
    def items(entries):
        return [rollout("response_item", **entry) for entry in entries]

    def user(text):
        context = saying("user")("<environment_context>bash</environment_context>")
        return [*items(context + saying("user")(text)), rollout("event_msg", type="user_message", message=text)]

    def calls(batch):
        entries, events = items(_function_calls(batch)), []
        for s in batch[::2]:  # These are an MCP server's.
            call = {"type": "McpToolCall", "id": s.id, "tool": s.tool, "arguments": s.arguments}
            result = {"content": [{"type": "text", "text": s.text}], "isError": s.failed}
            events.append(rollout("event_msg", type="item_completed", item=call | {"result": result}))
        return entries[: -len(batch)] + events + entries[-len(batch) :]

    return [rollout("session_meta", id=session), *tell(steps, answer, user, calls, lambda t: items(_output_text(t)))]


def _function_response(step):
    return {"name": step.tool, "response": {"error" if step.failed else "output": step.text or "None"}}


def gemini(steps, answer="Done."):
    def calls(batch):
        return [
            {"role": "model", "parts": [{"functionCall": {"name": s.tool, "args": s.arguments}} for s in batch]},
            {"role": "user", "parts": [{"functionResponse": _function_response(s)} for s in batch]},
        ]

    user, said = (lambda text, role=role: [{"role": role, "parts": [{"text": text}]}] for role in ("user", "model"))
    *contents, last = tell(steps, answer, user, calls, said)
    return {"request": {"contents": contents}, "response": {"candidates": [{"content": last}]}}


def gemini_cli(steps, answer="Done."):
    def calls(batch):
        ran = [
            {"id": s.id, "name": f"mcp_the_box_{s.tool}", "displayName": f"{s.tool} (the_box MCP Server)"}
            | {"args": s.arguments, "result": [{"functionResponse": _function_response(s) | {"id": s.id}}]}
            for s in batch
        ]
        return [{"type": "gemini", "content": "", "toolCalls": ran}]

    user, said = (lambda text, kind=kind: [{"type": kind, "content": text}] for kind in ("user", "gemini"))
    messages = [{"id": f"m{n}", **message} for n, message in enumerate(tell(steps, answer, user, calls, said))]
    return {"sessionId": "s1", "projectHash": "ab", "messages": messages}


def gemini_cli_lines(steps, answer="Done."):
    """A message is written again when its calls are scheduled, and when they end."""
    header = gemini_cli(steps, answer)
    lines = [header]
    for message in header.pop("messages"):
        scheduled = [{key: call[key] for key in ("id", "name", "args")} for call in message.get("toolCalls", [])]
        lines += [message | {"toolCalls": []}, message | {"toolCalls": scheduled}, message, {"$set": {"summary": ""}}]
    return lines


def bedrock(steps, answer="Done."):
    def calls(batch):
        uses = [{"toolUse": {"toolUseId": s.id, "name": s.tool, "input": s.arguments}} for s in batch]
        results = [
            {
                "toolResult": {
                    "toolUseId": s.id,
                    "content": [{"text": s.text}],
                    "status": "error" if s.failed else "success",
                }
            }
            for s in reversed(batch)
        ]
        return saying("assistant")([{"reasoningContent": {}}, *uses]) + saying("user")(results)

    user, said = (lambda text, role=role: saying(role)([{"text": text}]) for role in ("user", "assistant"))
    *messages, last = tell(steps, answer, user, calls, said)
    return {"messages": messages, "toolConfig": {"tools": [{"toolSpec": {}}]}, "output": {"message": last}}


def pydantic_ai(steps, answer="Done."):
    def message(kind, *parts):
        return [{"kind": kind, "parts": list(parts)}]

    def part(kind, step, **fields):
        return {"part_kind": kind, "tool_name": step.tool, "tool_call_id": step.id, **fields}

    def calls(batch):
        results = (part("retry-prompt" if s.failed else "tool-return", s, content=s.text) for s in reversed(batch))
        asked = (part("tool-call", s, args=json.dumps(s.arguments)) for s in batch)
        return message("response", *asked) + message("request", *results)

    return tell(
        steps,
        answer,
        lambda text: message("request", {"part_kind": "user-prompt", "content": text}),
        calls,
        lambda text: message("response", {"part_kind": "text", "content": text}),
    )


def vercel_model(steps, answer="Done."):
    def part(kind, step, **fields):
        return {"type": kind, "toolCallId": step.id, "toolName": step.tool, **fields}

    def calls(batch):
        results = [
            part("tool-result", s, output={"type": "error-text" if s.failed else "text", "value": s.text})
            for s in batch
        ]
        return saying("assistant")([part("tool-call", s, input=s.arguments) for s in batch]) + saying("tool")(results)

    return {"response": {"messages": tell(steps, answer, saying("user"), calls, saying("assistant"))}}


def vercel_ui(steps, answer="Done."):
    """All the steps of a turn are one message."""

    def calls(batch):
        parts = [
            {"type": f"tool-{s.tool}", "toolCallId": s.id, "input": s.arguments}
            | ({"state": "output-error"} if s.failed else {"state": "output-available", "output": s.text})
            for s in batch
        ]
        return [("assistant", part) for part in [{"type": "step-start"}, *parts]]

    user, said = (lambda text, role=role: [(role, {"type": "text", "text": text})] for role in ("user", "assistant"))
    turns = groupby(tell(steps, answer, user, calls, said), key=lambda entry: entry[0])
    return [{"id": "m", "role": role, "parts": [part for _, part in parts]} for role, parts in turns]


def atif(steps, answer="Done.", session="s1"):
    def calls(batch):
        asked = [{"tool_call_id": s.id, "function_name": s.tool, "arguments": s.arguments} for s in batch]
        results = [{"source_call_id": s.id, "content": shown(s)} for s in reversed(batch)]
        return [{"source": "agent", "message": "", "tool_calls": asked, "observation": {"results": results}}]

    user, said = (lambda text, source=source: [{"source": source, "message": text}] for source in ("user", "agent"))
    told = [{"step_id": n, **step} for n, step in enumerate(tell(steps, answer, user, calls, said), 1)]
    return {
        "schema_version": "ATIF-v1.7",
        "session_id": session,
        "agent": {"name": "clerk", "version": "1"},
        "steps": told,
    }


def swe_agent(steps, answer="Done."):
    history = [
        message | {"action": "look"} if "tool_calls" in message else message
        for message in chat(steps, answer)["messages"]
    ]
    return {"trajectory": [{"action": "look", "observation": "", "messages": history}], "history": history}


def _operations(steps, answer, model, tool):
    """A span for each request to the model, with the user's messages so far, and one for each call."""
    heard = []

    def user(text):
        heard.extend(saying("user")(text))
        return []

    def calls(batch):
        return [model(list(heard), "", batch), *map(tool, batch)]

    return tell(steps, answer, user, calls, lambda text: [model(list(heard), text, [])])


def _semantic_conventions(steps, answer):
    def model(heard, text, batch):
        parts = [{"type": "tool_call", "id": s.id, "name": s.tool, "arguments": s.arguments} for s in batch]
        output = [{"role": "assistant", "parts": parts or [{"type": "text", "content": text}]}]
        messages = {"gen_ai.input.messages": json.dumps(heard), "gen_ai.output.messages": json.dumps(output)}
        return {"gen_ai.operation.name": "chat", **messages}

    def tool(s):
        outcome = {"error.type": "ToolError"} if s.failed else {"gen_ai.tool.call.result": s.text}
        return {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": s.tool, **outcome}

    return _operations(steps, answer, model, tool)


def otlp(steps, answer="Done.", trace="ab" * 16):
    spans = [
        {
            "traceId": trace,
            "spanId": f"{n + 1:016x}",
            "name": "step",
            "startTimeUnixNano": str(n),
            "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
        }
        for n, attributes in enumerate(_semantic_conventions(steps, answer))
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans[::-1]}]}]}


def jaeger(steps, answer="Done."):
    spans = [
        {
            "traceID": "ab",
            "spanID": f"{n + 1:x}",
            "operationName": "step",
            "startTime": n,
            "tags": [{"key": key, "type": "string", "value": value} for key, value in attributes.items()],
        }
        for n, attributes in enumerate(_semantic_conventions(steps, answer))
    ]
    return {"data": [{"traceID": "ab", "spans": spans, "processes": {}}]}


def openinference(steps, answer="Done."):
    def model(heard, text, batch):
        found = {"openinference.span.kind": "LLM", "llm.output_messages.0.message.content": text}
        for n, message in enumerate(heard):
            found |= {f"llm.input_messages.{n}.message.{key}": value for key, value in message.items()}
        return found | {
            f"llm.output_messages.{n}.message.tool_calls.0.tool_call.function.name": s.tool for n, s in enumerate(batch)
        }

    def tool(s):
        values = {"input.value": json.dumps(s.arguments), "output.value": shown(s)}
        return {"openinference.span.kind": "TOOL", "tool.name": s.tool, **values}

    return [
        {"name": "step", "context": {"trace_id": "0xab", "span_id": f"0x{n:x}"}, "start_time": n, "attributes": found}
        for n, found in enumerate(_operations(steps, answer, model, tool))
    ]


def langfuse(steps, answer="Done."):
    def model(heard, text, batch):
        asked = [{"id": s.id, "function": {"name": s.tool, "arguments": json.dumps(s.arguments)}} for s in batch]
        output = {"role": "assistant", "content": text, "tool_calls": asked}
        return {"type": "GENERATION", "name": "chat", "input": json.dumps(heard), "output": json.dumps(output)}

    def tool(s):
        level = "ERROR" if s.failed else "DEFAULT"
        return {"type": "TOOL", "name": s.tool, "input": json.dumps(s.arguments), "output": s.text, "level": level}

    observations = [
        {"id": f"o{n}", "traceId": "t1", "startTime": f"2026-03-02T10:00:00.{n:03}Z", **found}
        for n, found in enumerate(_operations(steps, answer, model, tool))
    ][::-1]
    outline = [observation | {"input": None, "output": None} for observation in observations]
    return {"trace": {"id": "t1", "observations": outline}, "observations": observations}


def langsmith(steps, answer="Done."):
    def model(heard, text, batch):
        asked = [{"id": s.id, "name": s.tool, "args": s.arguments} for s in batch]
        reply = {"lc": 1, "type": "constructor", "kwargs": {"type": "ai", "content": text, "tool_calls": asked}}
        outputs = {"generations": [[{"text": text, "message": reply}]]}
        return {"run_type": "llm", "name": "chat", "inputs": {"messages": [heard]}, "outputs": outputs}

    def tool(s):
        outcome = {"error": "No."} if s.failed else {"outputs": {"output": s.text}}
        return {"run_type": "tool", "name": s.tool, "inputs": {"input": json.dumps(s.arguments)}, **outcome}

    runs = [
        {"id": f"r{n}", "trace_id": "root", "parent_run_id": "root", "start_time": f"10:00:00.{n:03}", **found}
        for n, found in enumerate(_operations(steps, answer, model, tool), 1)
    ]
    return {"id": "root", "trace_id": "root", "run_type": "chain", "name": "agent", "inputs": {}, "child_runs": runs}


def langsmith_flat(steps, answer="Done."):
    root = langsmith(steps, answer)
    return [*root.pop("child_runs")[::-1], root]


LINES = [langsmith_flat, claude_code, codex, gemini_cli_lines, pydantic_ai, vercel_ui, openinference]
"""These write a list, and the others an object."""
FORMATS = [chat, responses, responses_mcp, anthropic, anthropic_mcp, langchain, inspect, otlp, jaeger]
FORMATS += [gemini, gemini_cli, bedrock, vercel_model, atif, swe_agent, langfuse, langsmith, *LINES]


def calling(key, *tools):
    return {"id": key, **chat([(tool, "{}", False) for tool in tools])}
