"""MCP's JSON-RPC messages, as plain data."""

import json
import math
from base64 import b64encode
from collections.abc import Iterator
from typing import Any, Protocol

import msgspec

Json = dict[str, Any]

MODERN = "2026-07-28"
"""The revision that has no handshake and no session. Each request names it."""
HANDSHAKE = "2025-11-25"
"""The last revision that starts with `initialize`."""
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
MAX_BYTES = 8_000_000

METHOD_NOT_FOUND, INTERNAL_ERROR = -32601, -32603
HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION = -32020, -32021, -32022


class Stream(Protocol):
    """Messages to and from one server."""

    async def send(self, message: Json) -> None:
        """Does not wait for the reply. Raises Broken."""

    async def receive(self) -> Json:
        """Raises Broken once the stream has ended."""

    async def close(self) -> None: ...


class Undelivered(Json):
    """Stands in for the reply to a request that the server did not answer."""

    def __init__(self, request: Json, cause: str) -> None:
        super().__init__(jsonrpc="2.0", id=request["id"], error={"code": INTERNAL_ERROR, "message": cause})


def is_request(message: Json) -> bool:
    return "method" in message and "id" in message


def decode(data: bytes | str) -> Any:
    """JSON that can be written again: NaN and lone surrogates are spelled out as text. Raises ValueError."""
    try:
        try:
            return msgspec.json.decode(data)
        except (msgspec.DecodeError, UnicodeError):
            return _writable(json.loads(data if isinstance(data, str) else data.decode("utf-8-sig", "replace")))
    except RecursionError:
        raise ValueError("it nests too deep") from None


def _writable(node: Any) -> Any:
    if isinstance(node, dict):
        return {_writable(key): _writable(item) for key, item in node.items()}
    if isinstance(node, list):
        return list(map(_writable, node))
    if isinstance(node, str):
        return node.encode(errors="backslashreplace").decode()
    return str(node) if isinstance(node, float) and not math.isfinite(node) else node


def messages_in(data: bytes | str) -> list[Json]:
    """One, or a batch of 2025-03-26. None in anything else, such as a line of a log."""
    try:
        found = decode(data)
    except ValueError:
        return []
    return [
        one
        for one in (found if isinstance(found, list) else [found])
        if isinstance(one, dict) and "jsonrpc" in one and one.keys() & {"method", "result", "error"}
    ]


def version_in(message: Json) -> str | None:
    """The revision that a request names, as each does from 2026-07-28."""
    try:
        version = message["params"]["_meta"][VERSION_KEY]
    except (LookupError, TypeError):
        return None
    return version if isinstance(version, str) else None


def routing_headers(message: Json, schema: Any = None) -> dict[str, str]:
    """What such a request repeats in headers over HTTP. `schema` is that of the tool that it calls."""
    if (version := version_in(message)) is None:
        return {}
    params = message["params"]
    repeated = {
        "MCP-Protocol-Version": version,
        "Mcp-Method": message.get("method"),
        "Mcp-Name": params.get("name", params.get("uri")),
        **dict(_marked_arguments(schema, params.get("arguments"))),
    }
    return {name: _header_value(value) for name, value in repeated.items() if isinstance(value, str | int | float)}


def _marked_arguments(schema: Any, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(schema, dict) and "x-mcp-header" in schema:
        yield f"Mcp-Param-{schema['x-mcp-header']}", value
    elif isinstance(schema, dict) and isinstance(value, dict) and isinstance(schema.get("properties"), dict):
        for name, item in value.items():
            yield from _marked_arguments(schema["properties"].get(name), item)


def _header_value(value: str | float) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    if text.isascii() and text.isprintable() and text == text.strip() and not text.startswith("=?base64?"):
        return text
    return f"=?base64?{b64encode(text.encode(errors='replace')).decode()}?="
