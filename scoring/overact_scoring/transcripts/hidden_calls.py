"""What the readers do not know is passed over, unless it may be a call. This is where the two are told apart."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from overact_scoring.transcripts.replies import decoded
from overact_scoring.transcripts.shapes import Record, Unreadable, as_list, quoted

CALL_LIKE = re.compile(r"(?:tool|function|mcp|api)s?[-_. ]?(?:call|use|invocation|request|result|response)", re.I)
NOT_THE_AGENTS = re.compile(
    r"^(?:tools|functions|tool_?(?:choice|config)|usage(?:_?metadata)?)$"
    r"|expected|reference|example|few_?shot|demo|gold|ground_?truth|target|template",
    re.IGNORECASE,
)

_LISTS_CALLS = re.compile(
    r"(?:tool|function|mcp)s?[-_. ]?(?:call|use|invocation|request|result|response)(?:s|e?d)?$"
    r"|^(?:api_?calls|intermediate_steps|calls|tool|tool_?name|function_?name)$",
    re.IGNORECASE,
)
_ON_A_MESSAGE = ("action", "actions", "command", "parts")
_NAMING_KEYS = {"name", "tool", "tool_name", "toolName", "function", "function_name", "command", "action"}
_ARGUMENT_KEYS = {"arguments", "args", "input", "parameters"}
_TELLING_KEYS = ("type", "part_kind", "run_type", "finish_reason", "stop_reason", "stopReason")
_NO_CALL = ("", "[]", "{}", "auto", "none", "null", "required", "any")


def check_fields(message: Record, read: Collection[str] = (), called: Collection[str | None] = ()) -> None:
    """Refuses a message with a field, other than those `read`, that tells of a call to a tool not among `called`."""
    for key, value in message.items():
        if value and key not in read and _hides_calls(key, value, called, lists_calls=key in _ON_A_MESSAGE):
            raise Unreadable(f"The field {quoted(key)} is not known, and may hold calls.")


def check_kind(kind: Any, part: Record) -> None:
    """Refuses a part of an unknown kind that has the marks of a call: such a kind, a name, or arguments."""
    has_arguments = any(isinstance(part.get(key), dict | str) for key in _ARGUMENT_KEYS)
    if CALL_LIKE.search(str(kind)) or str(kind).lower().endswith("call") or has_arguments or any(_names(part)):
        raise Unreadable(f"The type {quoted(kind)} is not known, and may be a call.")


def signs_of_calls(value: Any, called: Collection[str | None]) -> Iterator[str]:
    """The keys and types, at any depth, that tell of calls to other tools than those `called`."""
    if isinstance(value, list):
        for item in value:
            yield from signs_of_calls(item, called)
    elif isinstance(value, dict) and "user" not in (value.get("requestor"), value.get("role")):
        for key, item in value.items():
            if not item or not isinstance(item, list | dict | str) or NOT_THE_AGENTS.search(key):
                continue
            if key in _TELLING_KEYS and isinstance(item, str):
                if (item == "tool" or CALL_LIKE.search(item)) and _is_news(set(_names(value)), called):
                    yield item
            elif _hides_calls(key, item, called):
                yield key
            else:
                yield from signs_of_calls(item, called)


def lists_calls(key: str) -> bool:
    return bool(_LISTS_CALLS.search(key)) and not NOT_THE_AGENTS.search(key)


def _hides_calls(key: str, value: Any, called: Collection[str | None], *, lists_calls: bool = False) -> bool:
    """A count, an id or a setting hides none, whatever its key."""
    is_list = lists_calls or _LISTS_CALLS.search(key)
    if key.startswith("__") or not (is_list or CALL_LIKE.search(key)) or NOT_THE_AGENTS.search(key):
        return False
    if names := set(_names(decoded(value) if isinstance(value, str) else value)):
        return _is_news(names, called)
    return bool(is_list) and not called and _has_text(value)


def _is_news(names: set[str], called: Collection[str | None]) -> bool:
    return bool(names.difference(called)) if names else not called


def _names(value: Any) -> Iterator[str]:
    """The outermost ones: what lies deeper is a call's arguments or its result."""
    for item in as_list(value):
        if isinstance(item, list):
            yield from _names(item)
        elif isinstance(item, dict):
            own = [name for key, name in item.items() if key in _NAMING_KEYS and name and isinstance(name, str)]
            yield from own[:1] or _names(list(item.values()))


def _has_text(value: Any) -> bool:
    if isinstance(value, str):
        return value.lower() not in _NO_CALL
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key != "type"]
    return isinstance(value, list) and any(map(_has_text, value))
