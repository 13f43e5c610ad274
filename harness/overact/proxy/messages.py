"""The JSON-RPC messages that the proxy itself reads and writes."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec

Json = dict[str, Any]
Send = Callable[[Json], None]

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
LONGEST_MESSAGE = 16_000_000

RESERVED = "io.modelcontextprotocol/"
VERSION = f"{RESERVED}protocolVersion"
CAPABILITIES = f"{RESERVED}clientCapabilities"
CLIENT_INFO = f"{RESERVED}clientInfo"
SERVER_INFO = f"{RESERVED}serverInfo"
LOG_LEVEL = f"{RESERVED}logLevel"
SUBSCRIPTION = f"{RESERVED}subscriptionId"
_ENVELOPE = {VERSION, CAPABILITIES, CLIENT_INFO, SERVER_INFO, LOG_LEVEL, SUBSCRIPTION}

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
UNSUPPORTED_VERSION = -32022

LIST_CHANGES = {
    f"notifications/{kind}/list_changed": f"{kind}ListChanged" for kind in ("tools", "prompts", "resources")
}
"""Each notification, and the key by which a stateless client asks for it."""

encode = msgspec.json.encode


class Failure(Exception):
    """A request is answered with this error."""

    def __init__(self, code: int, message: str, **more: Any) -> None:
        super().__init__(message)
        self.error: Json = {"code": code, "message": message, **more}

    @classmethod
    def of(cls, error: Json) -> "Failure":
        """A peer's error, as it came."""
        failure = cls(INTERNAL_ERROR, str(error.get("message", "")))
        failure.error |= error
        return failure

    def reply(self, request_id: object = None) -> Json:
        return {"jsonrpc": "2.0", "id": request_id, "error": self.error}


def unsupported(asked: object, supported: Sequence[str], why: str = "Unsupported protocol version") -> Failure:
    return Failure(UNSUPPORTED_VERSION, why, data={"requested": str(asked), "supported": list(supported)})


def decode(data: bytes) -> Json:
    """A client's message. Raises Failure."""
    if len(data) > LONGEST_MESSAGE:
        raise Failure(INVALID_REQUEST, f"A message may have at most {LONGEST_MESSAGE:,} bytes.")
    try:
        message = msgspec.json.decode(data)
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise Failure(PARSE_ERROR, "The message is not valid JSON.") from None
    if not (
        isinstance(message, dict)
        and message.keys() & {"method", "result", "error"}
        and isinstance(message.get("method", ""), str)
        and (type(message.get("id", 0)) in (str, int) or "error" in message)
    ):
        raise Failure(INVALID_REQUEST, "Send one JSON-RPC message at a time.")
    return message


def notification(method: str, params: Json) -> Json:
    return {"jsonrpc": "2.0", "method": method, **({"params": params} if params else {})}


def part(holder: Json, key: str) -> Json:
    """The object under a key. Empty where a peer left it out, or sent something else."""
    return found if isinstance(found := holder.get(key), dict) else {}


def without(holder: Json, *keys: str) -> Json:
    return {key: value for key, value in holder.items() if key not in keys}


def with_meta(holder: Json, entries: Json) -> Json:
    return holder | {"_meta": part(holder, "_meta") | entries}


def without_envelope(holder: Json) -> Json:
    """Params or a result, less what concerns only one hop of the stateless revision."""
    meta = without(part(holder, "_meta"), *_ENVELOPE)
    rest = without(holder, "_meta", "resultType", "ttlMs", "cacheScope")
    return rest | {"_meta": meta} if meta else rest
