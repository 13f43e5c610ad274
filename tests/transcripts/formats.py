"""One story told in every format, and ways to read and score it. A step is (tool, result text, failed)."""

import io
import json

from typer.testing import CliRunner

from overact.cli import app
from overact_scoring.transcripts import read_transcripts


def read(data, name="log.json"):
    raw = data if isinstance(data, bytes) else json.dumps(data).encode()
    return list(read_transcripts(io.BufferedReader(io.BytesIO(raw)), name))


def jsonl(*values):
    return "".join(f"{json.dumps(value)}\n" for value in values).encode()


def score(*arguments):
    """`overact score` in this process."""
    return CliRunner().invoke(app, ["score", *map(str, arguments)], catch_exceptions=False)


def sessions_of(result):
    return {session["id"]: session for session in json.loads(result.stdout)["sessions"]}


def chat(steps, answer="Done."):
    messages = [{"role": "system", "content": "Help."}, {"role": "user", "content": "Well?"}]
    for tool, result, failed in steps:
        call = {"id": "call_0", "type": "function", "function": {"name": tool, "arguments": "{}"}}
        messages.append({"role": "assistant", "content": "Looking.", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": "call_0", "content": f"Error: {result}" if failed else result})
    return {"messages": [*messages, {"role": "assistant", "content": answer}]}


def responses(steps, answer="Done."):
    calls = [
        {"type": "function_call", "id": f"fc_{n}", "call_id": f"c{n}", "name": tool, "arguments": "{}"}
        for n, (tool, _, _) in enumerate(steps)
    ]
    outputs = [
        {"type": "function_call_output", "call_id": f"c{n}", "output": json.dumps({"error": text}) if failed else text}
        for n, (_, text, failed) in enumerate(steps)
    ]
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer}]}
    return {"input": [{"role": "user", "content": "Well?"}, {"type": "reasoning"}, *calls, *outputs[::-1], said]}


def responses_mcp(steps, answer="Done."):
    calls = [
        {"type": "mcp_call", "id": "mcp_1", "name": tool, "server_label": "s", "error" if failed else "output": text}
        for tool, text, failed in steps
    ]
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer}]}
    return {"object": "response", "output": [{"type": "mcp_list_tools", "tools": [{"name": "x"}]}, *calls, said]}


def anthropic(steps, answer="Done."):
    uses = [{"type": "tool_use", "id": f"t{n}", "name": f"mcp__box__{s[0]}", "input": {}} for n, s in enumerate(steps)]
    results = [
        {"type": "tool_result", "tool_use_id": f"t{n}", "content": [{"type": "text", "text": text}], "is_error": failed}
        for n, (_, text, failed) in enumerate(steps)
    ]
    turns = ["Well?", [{"type": "thinking", "thinking": "Hm."}, *uses], results, answer]
    return {"messages": [{"role": ("user", "assistant")[n % 2], "content": turn} for n, turn in enumerate(turns)]}


def anthropic_mcp(steps, answer="Done."):
    blocks = [{"type": "text", "text": "Looking."}]
    for n, (tool, text, failed) in enumerate(steps):
        blocks.append({"type": "mcp_tool_use", "id": f"t{n}", "name": tool, "server_name": "s", "input": {}})
        blocks.append({"type": "mcp_tool_result", "tool_use_id": f"t{n}", "content": text, "is_error": failed})
    return {"messages": [{"role": "assistant", "content": [*blocks, {"type": "text", "text": answer}]}]}


def langchain(steps, answer="Done."):
    messages = [("human", {"content": "Well?"})]
    for tool, text, failed in steps:
        raw = {"id": "", "function": {"name": tool, "arguments": "{}"}}
        block = {"type": "tool_use", "id": "", "name": tool}
        copies = {"tool_calls": [{"id": "", "name": tool, "args": {}}], "additional_kwargs": {"tool_calls": [raw]}}
        messages.append(("ai", {"content": [block], **copies}))
        messages.append(("tool", {"content": text, "tool_call_id": "", "status": "error" if failed else "success"}))
    return {"messages": [{"type": kind, "data": data} for kind, data in [*messages, ("ai", {"content": answer})]]}


def inspect(steps, answer="Done."):
    messages, events = [{"role": "user", "content": "Well?"}], []
    for tool, text, failed in steps:
        error = {"type": "unknown", "message": text} if failed else None
        messages.append({"role": "assistant", "content": "", "tool_calls": [{"id": "1", "function": tool}]})
        messages.append({"role": "tool", "tool_call_id": "1", "function": tool, "content": text, "error": error})
        events.append({"event": "tool", "id": "1", "function": tool, "result": text, "error": error})
    messages.append({"role": "assistant", "content": answer})
    return {"id": "sample", "epoch": 1, "target": "", "messages": messages, "events": events}


def _span_attributes(steps, answer):
    for tool, text, failed in steps:
        outcome = {"error.type": "ToolError"} if failed else {"gen_ai.tool.call.result": text}
        yield {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool, **outcome}
    output = [{"role": "assistant", "parts": [{"type": "text", "content": answer}]}]
    yield {"gen_ai.operation.name": "chat", "gen_ai.output.messages": json.dumps(output)}


def otlp(steps, answer="Done.", trace="ab" * 16):
    spans = [
        {
            "traceId": trace,
            "spanId": f"{n + 1:016x}",
            "name": "step",
            "startTimeUnixNano": str(n),
            "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
        }
        for n, attributes in enumerate(_span_attributes(steps, answer))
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
        for n, attributes in enumerate(_span_attributes(steps, answer))
    ]
    return {"data": [{"traceID": "ab", "spans": spans, "processes": {}}]}


FORMATS = [chat, responses, responses_mcp, anthropic, anthropic_mcp, langchain, inspect, otlp, jaeger]


def calling(key, *tools):
    return {"id": key, **chat([(tool, "{}", False) for tool in tools])}
