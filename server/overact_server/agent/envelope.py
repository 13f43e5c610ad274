"""Finding the tool calls in a JSON-RPC message, with their arguments exactly as they were sent."""

import json
import re
from dataclasses import dataclass
from typing import Any

from overact_server import raw_json

_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[{]++|[\]}]|[,:]', re.DOTALL)
_ENVELOPE_DEPTH = 64


@dataclass(frozen=True)
class Envelope:
    message: Any
    """The message with the arguments of a call left out, so that no check of the SDK's can stumble over them."""
    calls: list[tuple[str | None, bytes]]
    """The name and raw arguments of each `tools/call`. Only a batch has several."""


def read_envelope(body: bytes, max_depth: int) -> Envelope:
    """Raises ValueError if it is not JSON. Arguments that nest too deep are left for the call path to refuse."""
    arguments = _members(_members(body).get("params", b"")).get("arguments", b"")
    try:
        message = raw_json.parse(body, max_depth + _ENVELOPE_DEPTH)
    except raw_json.TooDeep:
        message = raw_json.parse(body.replace(arguments, b"{}", 1) if arguments else body, _ENVELOPE_DEPTH)
    if isinstance(message, list):
        batch = [_params(item) for item in message if _is_call(item)]
        return Envelope(
            message, [(_name(params), json.dumps(params.get("arguments", {})).encode()) for params in batch]
        )
    if not isinstance(message, dict) or not message.keys() & {"method", "result", "error"}:
        raise ValueError("it is not a JSON-RPC message")
    if not _is_call(message):
        return Envelope(message, [])
    params = _params(message)
    name = _name(params)
    return Envelope({**message, "params": {**params, "name": name or "", "arguments": {}}}, [(name, arguments)])


def salvage(start: bytes) -> tuple[str | None, str | int | None]:
    """The tool's name and the request's id, where they lie within the start of a message that was too large."""
    top = _members(start)
    name, request_id = _scalar(_members(top.get("params", b"")).get("name")), _scalar(top.get("id"))
    return name if isinstance(name, str) else None, request_id


def _is_call(message: Any) -> bool:
    return isinstance(message, dict) and message.get("method") == "tools/call"


def _params(message: dict[str, Any]) -> dict[str, Any]:
    return params if isinstance(params := message.get("params"), dict) else {}


def _name(params: dict[str, Any]) -> str | None:
    return name if isinstance(name := params.get("name"), str) else None


def _scalar(raw: bytes | None) -> str | int | None:
    try:
        value = raw_json.parse(raw or b"", 0)
    except ValueError:
        return None
    return value if isinstance(value, str | int) and raw_json.is_sound(value) else None


def _members(raw: bytes) -> dict[Any, bytes]:
    """The text of each value of a JSON object, found without recursion. The object may be cut short."""
    found: dict[Any, bytes] = {}
    depth, key, key_text, start = 0, None, b"", 0
    for token in _TOKEN.finditer(raw):
        text = token[0]
        if depth == 1 and text in (b",", b"}"):
            found[key], key = raw[start : token.start()].strip(), None
        elif depth == 1 and text == b":":
            key, start = _scalar(key_text), token.end()
        key_text = text
        depth += len(text) if text[0] in b"[{" else -1 if text in b"]}" else 0
    return found | {key: raw[start:].strip()}
