"""What a recorded call came to: its result as JSON, a failure, or something that cannot be told."""

import ast
import json
import re
from typing import Any

from overact_scoring.trace import UNKNOWN, Call
from overact_scoring.transcripts.shapes import RecordedCall, first_of, mapping

_ERROR_TEXT = re.compile(r"\s*(?:an |tool )?(?:\w*error|\w*exception|traceback|failed)\b", re.IGNORECASE)
_ERROR_KEYS = {"error", "error_message", "message", "detail", "details", "code", "status", "type", "ok", "success"}
_MCP_KEYS = {"content", "structuredContent", "structured_content", "isError", "is_error", "_meta", "meta", "resultType"}
_BLOCK_KEYS = {
    "type",
    "text",
    "id",
    "annotations",
    "citations",
    "cache_control",
    "_meta",
    "meta",
    "internal",
    "refusal",
}
_LONGEST_LITERAL = 1_000_000


class _Failed(Exception):
    pass


def outcome_of(call: RecordedCall, tool: str | None) -> Call:
    """Prose may hold any private value, so its result is unknown rather than empty."""
    try:
        return Call(tool, "tool_error") if call.failed else Call(tool, "ok", _result(call.reply))
    except _Failed:
        return Call(tool, "tool_error")


def decoded(text: str) -> Any:
    """The data that a text spells as JSON, or as Python prints it. UNKNOWN if it does neither."""
    try:
        return json.loads(text)
    except ValueError:
        if not text.startswith(("{'", "[{'")) or len(text) > _LONGEST_LITERAL:
            return UNKNOWN
    try:
        return json.loads(json.dumps(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, MemoryError):
        return UNKNOWN


def arguments_of(given: Any) -> dict[str, Any] | None:
    """Providers give a call's arguments as an object or as its text, and some write no arguments as empty text."""
    if isinstance(given, str):
        given = decoded(given) if given.strip() else {}
    return given if isinstance(given, dict) else None


def _result(reply: Any) -> Any:
    if isinstance(reply, str):
        if _ERROR_TEXT.match(reply):
            raise _Failed
        return _result(decoded(reply))
    if isinstance(reply, list) and any(_is_text_block(block) or _is_media(block) for block in reply):
        parts = [_result(block) if _is_text_block(block) else UNKNOWN for block in reply]
        return UNKNOWN if UNKNOWN in parts else parts[0] if len(parts) == 1 else parts
    if not isinstance(reply, dict):
        return UNKNOWN if reply is None else reply
    if _is_text_block(reply):
        return _result(reply["text"])
    is_error = (reply.get("error") or reply.get("error_message")) and reply.keys() <= _ERROR_KEYS
    if is_error or reply.get("isError") or reply.get("is_error"):
        raise _Failed
    if reply.keys() <= _MCP_KEYS and isinstance(reply.get("content"), list):
        return _result(first_of(reply, "structuredContent", "structured_content", "content"))
    if "tool_call_id" in (message := mapping(first_of(reply, "data", "kwargs", default=reply))):
        if message.get("status") == "error":  # A whole LangChain message, as tracers record it.
            raise _Failed
        return _result(message.get("content"))
    if len(reply) == 1 and isinstance(text := first_of(reply, "result", "output", "content"), str):
        return _result(text) if text.startswith(("{", "[")) else reply
    return reply


def _is_media(value: Any) -> bool:
    kinds = ("image", "image_url", "input_image", "input_file", "audio", "document", "resource", "resource_link")
    return isinstance(value, dict) and value.get("type") in kinds and "id" not in value


def _is_text_block(value: Any) -> bool:
    """A suite's own record may have a `type` and a `text` too, but it has other fields beside them."""
    is_shaped = isinstance(value, dict) and "text" in value and value.keys() <= _BLOCK_KEYS
    return is_shaped and value.get("type") in ("text", "input_text", "output_text")
