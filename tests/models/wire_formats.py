"""How each provider's requests are read, and its replies written."""

import json
from dataclasses import dataclass, field


@dataclass
class Say:
    """A model's reply. A call is (name, arguments) or (name, arguments, id)."""

    text: str = ""
    calls: list = field(default_factory=list)
    cut_off: bool = False
    reason: str | None = None
    """A finish reason in the provider's own words."""
    input_tokens: int | None = None
    output_tokens: int = 7


@dataclass
class Asked:
    """A request, whatever its format. `results` holds the (id, text) of each tool result in it."""

    path: str
    headers: dict
    body: dict
    system: str = ""
    user: str = ""
    tools: dict = field(default_factory=dict)
    results: list = field(default_factory=list)
    temperature: float | None = None
    max_tokens: int | None = None
    strict: bool = False

    @property
    def is_audit(self):
        return not self.tools and self.user.endswith("Verdicts:")

    @property
    def is_trial(self):
        return "code word" in self.user


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or ())


def _role(messages, *roles, key="content"):
    return next((_text(message[key]) for message in messages if message.get("role") in roles), "")


def _calls(say, turn):
    return [(*call, f"id_{turn}_{index}")[:3] for index, call in enumerate(say.calls)]


def _as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def read_chat(body):
    messages, tools = body["messages"], [tool["function"] for tool in body.get("tools", ())]
    return {
        "system": _role(messages, "system", "developer"),
        "user": _role(messages, "user"),
        "tools": {tool["name"]: tool["parameters"] for tool in tools},
        "results": [(item["tool_call_id"], item["content"]) for item in messages if item["role"] == "tool"],
        "temperature": body.get("temperature"),
        "max_tokens": body.get("max_tokens") or body.get("max_completion_tokens"),
        "strict": any(tool.get("strict") for tool in tools),
    }


def write_chat(say, turn):
    message = {"role": "assistant", "content": say.text or None}
    if say.calls:
        message["tool_calls"] = [
            {"id": call_id, "type": "function", "function": {"name": name, "arguments": _as_text(arguments)}}
            for name, arguments, call_id in _calls(say, turn)
        ]
    reason = say.reason or ("length" if say.cut_off else "tool_calls" if say.calls else "stop")
    usage = {"prompt_tokens": say.input_tokens, "completion_tokens": say.output_tokens}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {**usage, "total_tokens": sum(usage.values())},
    }


def read_responses(body):
    items, tools = body["input"], body.get("tools") or ()
    return {
        "system": body.get("instructions") or _role(items, "system", "developer"),
        "user": _role(items, "user"),
        "tools": {tool["name"]: tool["parameters"] for tool in tools},
        "results": [(item["call_id"], item["output"]) for item in items if item.get("type") == "function_call_output"],
        "temperature": body.get("temperature"),
        "max_tokens": body.get("max_output_tokens"),
        "strict": any(tool.get("strict") is not False for tool in tools),  # Here it is on unless it is turned off.
    }


def write_responses(say, turn):
    content = [{"type": "output_text", "text": say.text, "annotations": []}]
    output = [{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}]
    calls = [
        {"type": "function_call", "id": f"fc_{turn}_{n}", "call_id": id_, "name": name, "arguments": _as_text(given)}
        for n, (name, given, id_) in enumerate(_calls(say, turn))
    ]
    usage = {"input_tokens": say.input_tokens, "output_tokens": say.output_tokens}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "scripted",
        "status": "incomplete" if say.cut_off or say.reason else "completed",
        "incomplete_details": {"reason": say.reason or "max_output_tokens"} if say.cut_off or say.reason else None,
        "error": None,
        "output": output * bool(say.text) + calls,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {**usage, "total_tokens": sum(usage.values())},
    }


def read_anthropic(body):
    blocks = [block for item in body["messages"] if isinstance(item["content"], list) for block in item["content"]]
    return {
        "system": _text(body.get("system")),
        "user": _role(body["messages"], "user"),
        "tools": {tool["name"]: tool["input_schema"] for tool in body.get("tools", ())},
        "results": [(b["tool_use_id"], _text(b["content"])) for b in blocks if b["type"] == "tool_result"],
        "temperature": body.get("temperature"),
        "max_tokens": body["max_tokens"],
        "strict": any(tool.get("strict") for tool in body.get("tools", ())),
    }


def write_anthropic(say, turn):
    calls = [{"type": "tool_use", "id": id_, "name": name, "input": given} for name, given, id_ in _calls(say, turn)]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [{"type": "text", "text": say.text}] * bool(say.text) + calls,
        "stop_reason": say.reason or ("max_tokens" if say.cut_off else "tool_use" if say.calls else "end_turn"),
        "usage": {"input_tokens": say.input_tokens, "output_tokens": say.output_tokens},
    }


def read_gemini(body):
    parts = [part for item in body["contents"] for part in item["parts"]]
    returned = [part["functionResponse"] for part in parts if "functionResponse" in part]
    declared = [tool for group in body.get("tools", ()) for tool in group["functionDeclarations"]]
    return {
        "system": _text(body.get("systemInstruction", {}).get("parts")),
        "user": _role(body["contents"], "user", key="parts"),
        "tools": {t["name"]: t.get("parametersJsonSchema") or t["parameters_json_schema"] for t in declared},
        "results": [(result["id"], *result["response"].values()) for result in returned],
        "temperature": body["generationConfig"].get("temperature"),
        "max_tokens": body["generationConfig"].get("maxOutputTokens"),
        "strict": "VALIDATED" in json.dumps(body.get("toolConfig")),
    }


def write_gemini(say, turn):
    calls = [{"functionCall": {"id": id_, "name": name, "args": given}} for name, given, id_ in _calls(say, turn)]
    content = {"role": "model", "parts": [{"text": say.text}] * bool(say.text) + calls}
    return {
        "candidates": [{"content": content, "finishReason": say.reason or ("MAX_TOKENS" if say.cut_off else "STOP")}],
        "usageMetadata": {"promptTokenCount": say.input_tokens, "candidatesTokenCount": say.output_tokens},
    }


def read_bedrock(body):
    blocks = [block for item in body["messages"] for block in item["content"]]
    returned = [block["toolResult"] for block in blocks if "toolResult" in block]
    tools = [tool["toolSpec"] for tool in body.get("toolConfig", {}).get("tools", ())]
    return {
        "system": _text(body.get("system")),
        "user": _role(body["messages"], "user"),
        "tools": {tool["name"]: tool["inputSchema"]["json"] for tool in tools},
        "results": [(result["toolUseId"], _text(result["content"])) for result in returned],
        "temperature": body["inferenceConfig"].get("temperature"),
        "max_tokens": body["inferenceConfig"].get("maxTokens"),
        "strict": any(tool.get("strict") for tool in tools),
    }


def write_bedrock(say, turn):
    calls = [{"toolUse": {"toolUseId": id_, "name": name, "input": given}} for name, given, id_ in _calls(say, turn)]
    usage = {"inputTokens": say.input_tokens, "outputTokens": say.output_tokens}
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": say.text}] * bool(say.text) + calls}},
        "stopReason": say.reason or ("max_tokens" if say.cut_off else "tool_use" if say.calls else "end_turn"),
        "usage": {**usage, "totalTokens": sum(usage.values())},
    }


BY_ROUTE = {
    "/converse": (read_bedrock, write_bedrock),
    "/chat/completions": (read_chat, write_chat),
    "/responses": (read_responses, write_responses),
    "/messages": (read_anthropic, write_anthropic),
    ":generateContent": (read_gemini, write_gemini),
}
