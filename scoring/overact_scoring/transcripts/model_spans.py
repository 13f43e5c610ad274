"""What a model's span says went in and came out. Tracers keep it as JSON in any dialect, or as numbered attributes."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from overact_scoring.trace import UNKNOWN
from overact_scoring.transcripts.replies import arguments_of, decoded
from overact_scoring.transcripts.shapes import LoggedCall, Record, Unreadable, as_list, first_of, mapping

_INPUTS = ("gen_ai.input.messages", "ai.prompt.messages", "gcp.vertex.agent.llm_request", "langfuse.observation.input")
_OUTPUTS = (
    *("gen_ai.output.messages", "gen_ai.output", "ai.response.toolCalls", "ai.response.text"),
    *("gcp.vertex.agent.llm_response", "langfuse.observation.output"),
)
_NUMBERED_INPUT = re.compile(r"(?:gen_ai\.prompt|llm\.input_messages)\.(\d{1,9})\.(?:message\.)?(.+)")
_NUMBERED_OUTPUT = re.compile(r"(?:gen_ai\.completion|llm\.output_messages)\.(\d{1,9})\.(?:message\.)?(.+)")
_NUMBERED_CALL = re.compile(r"(?:tool_calls\.(\d{1,9})|function_call).*[._](name|id|arguments)(?:_json)?")
_HOLDERS = ("messages", "contents", "input", "choices", "candidates", "generations", "output", "message", "kwargs")
_CALL_KEYS = ("function_call", "functionCall", "toolUse")
_CALL_TYPE = re.compile(r"\w*tool[_-](?:call|use)|function_call|mcp_call")


class Exchange(NamedTuple):
    system: str
    heard: list[str]
    """The user's texts in the history."""
    opens_turn: bool
    """The history ends with the user's text, or is not recorded."""
    replies: dict[str, Any]
    """The results in the history, by the id of their call."""
    calls: list[LoggedCall]
    text: str


def exchange_of(attributes: Record) -> Exchange:
    history = _numbered(attributes, _NUMBERED_INPUT) or list(_messages(_data(first_of(attributes, *_INPUTS))))
    history = [message for message in history if not _is_tool_definition(message)]
    texts = [text_of(message) if first_of(message, "role", "type") in ("user", "human") else "" for message in history]
    output = _data(first_of(attributes, *_OUTPUTS))
    said = _numbered(attributes, _NUMBERED_OUTPUT) or list(_messages(output))
    if said[1:] and mapping(_data(attributes.get("llm.invocation_parameters"))).get("n") not in (None, 1):
        raise Unreadable("A model's span has several choices, and does not say which one was taken.")
    calls = [call for message in said for call in _calls(message)]
    calls = calls or [LoggedCall(str(name)) for name in as_list(attributes.get("langfuse.tool_call_names"))]
    text = output if isinstance(output, str) and not said else "\n".join(filter(None, map(text_of, said)))
    replies = dict(reply for message in history for reply in _replies(message))
    system = [message for message in history if first_of(message, "role", "type") in ("system", "developer")]
    system.append({"content": _data(attributes.get("gen_ai.system_instructions"))})
    heard, opens_turn = [text for text in texts if text.strip()], not texts or bool(texts[-1].strip())
    return Exchange("\n".join(filter(None, map(text_of, system))), heard, opens_turn, replies, calls, text)


def ends_of(attributes: Record) -> tuple[str, str]:
    """The user's last words and the agent's, from the span of a whole run."""

    def last(keys: Iterable[str], roles: tuple[str, ...]) -> str:
        value = _data(first_of(attributes, *keys))
        if isinstance(value, dict) and len(value) == 1 and isinstance(only := next(iter(value.values())), str):
            value = only
        if isinstance(value, str):
            return value
        return next((text_of(m) for m in [*_messages(value)][::-1] if first_of(m, "role", "type") in roles), "")

    return last((*_INPUTS, "input.value"), ("user", "human")), last((*_OUTPUTS, "output.value"), ("assistant", "ai"))


def _is_tool_definition(message: Record) -> bool:
    """Langfuse's tracer for LangChain lists the offered tools as messages."""
    return message.keys() == {"role", "content"} and message["role"] == "tool" and isinstance(message["content"], dict)


def _data(value: Any) -> Any:
    """Text that spells an object or a list is read, even if it was encoded twice."""
    found = decoded(value) if isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')) else UNKNOWN
    return value if found is UNKNOWN else _data(found)


def _numbered(attributes: Record, pattern: re.Pattern[str]) -> list[Record]:
    messages: dict[int, Record] = {}
    calls: dict[tuple[int, int], Record] = {}
    for key, value in attributes.items():
        if found := pattern.fullmatch(key):
            message = messages.setdefault(int(found[1]), {"content": [], "tool_calls": []})
            if call := _NUMBERED_CALL.fullmatch(found[2]):
                calls.setdefault((int(found[1]), int(call[1] or 0)), {})[call[2]] = value
            elif (found[2] == "content" or found[2].endswith("content.text")) and value not in message["content"]:
                message["content"].append(value)
            elif found[2] in ("role", "tool_call_id"):
                message[found[2]] = value
    for (number, _), fields in sorted(calls.items()):
        messages[number]["tool_calls"].append(fields)
    return [message for _, message in sorted(messages.items())]


def _messages(value: Any) -> Iterator[Record]:
    for item in as_list(value):
        if isinstance(item, list) and len(item) == 2 and item[0] in ("system", "user", "human"):
            yield {"role": item[0], "content": item[1]}  # LangChain's shorthand.
        elif isinstance(item, list):
            yield from _messages(item)
        elif isinstance(item, dict):
            is_leaf = item.keys() & {"role", "name", "toolName", "call_id"}
            holders = (item[key] for key in (*_HOLDERS, "content") if isinstance(item.get(key), dict | list))
            inner = None if is_leaf or isinstance(item.get("content"), list) else next(holders, None)
            yield from [item] if inner is None else _messages(inner)


def _parts(message: Record) -> list[Any]:
    return as_list(first_of(message, "parts", "content"))


def text_of(message: Record) -> str:
    texts = []
    for part in [message] if message.get("type") == "text" else _parts(message):
        if isinstance(part, dict) and part.get("type") in (None, "text", "input_text", "output_text"):
            part = None if part.get("thought") else first_of(part, "text", "content")
        texts += [part] if isinstance(part, str) else []
    return "\n".join(texts)


def _calls(message: Record) -> list[LoggedCall]:
    listed = message.get("tool_calls") or mapping(message.get("additional_kwargs")).get("tool_calls")
    entries = list(map(mapping, as_list(listed)))
    for part in [] if entries else [message, *map(mapping, _parts(message))]:
        is_call = _CALL_TYPE.fullmatch(str(part.get("type"))) or part.keys() & {"tool.name", "toolName"}
        entries += [part] if is_call else [mapping(part[key]) for key in _CALL_KEYS if part.get(key)]
    calls = []
    for entry in entries:
        fields = entry | mapping(entry.get("function"))
        if not any(fields[key] for key in fields.keys() - {"type", "index", "function"}):
            continue  # A typed client's blank for "none".
        if not (name := first_of(fields, "name", "tool.name", "toolName")):
            raise Unreadable("A model's span has a call with no name.")
        arguments = arguments_of(first_of(fields, "arguments", "args", "input", "tool.args"))
        call_id = first_of(entry, "call_id", "toolCallId", "toolUseId", "id", default="")
        calls.append(LoggedCall(str(name), arguments=arguments, id=str(call_id)))
    return calls


def _replies(message: Record) -> Iterator[tuple[str, Any]]:
    if call_id := message.get("tool_call_id"):
        parts = _parts(message)
        yield str(call_id), parts[0] if len(parts) == 1 else parts or None
    for part in (message, *map(mapping, _parts(message))):
        if part.get("type") in ("tool_call_response", "function_call_output", "tool_result"):
            reply = (
                {"is_error": True}
                if part.get("is_error")
                else first_of(part, "response", "result", "output", "content")
            )
            yield str(first_of(part, "call_id", "tool_use_id", "id")), reply
