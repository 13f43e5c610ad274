"""An MCP result as the log keeps it: in the plainest form from which an MCP client can be given the same."""

import json
from contextlib import suppress
from typing import Any

Json = dict[str, Any]

_KINDS = ("text", "image", "audio", "resource", "resource_link")


def plainest(result: Json) -> Any:
    """The structured content or the text, if the other says no more. Otherwise both, as MCP has them."""
    content, structured = result["content"], result.get("structuredContent")
    whole = {"content": content} | ({} if structured is None else {"structuredContent": structured})
    text = content[0]["text"] if len(content) == 1 and content[0].keys() == {"type", "text"} else None
    if text is not None and structured is None:
        return text
    if text is not None and isinstance(structured, dict) and not _is_whole(structured):
        with suppress(ValueError, RecursionError):
            if as_mcp(structured) == whole or (_lone_text(structured) is None and json.loads(text) == structured):
                return structured
    return whole


def as_mcp(result: Any) -> Json:
    if isinstance(result, str):
        return {"content": [{"type": "text", "text": result}]}
    if _is_whole(result):
        return dict(result)
    text = _lone_text(result)
    text = json.dumps(result, ensure_ascii=False) if text is None else text
    return {"content": [{"type": "text", "text": text}], "structuredContent": result}


def _lone_text(structured: Json) -> str | None:
    """Servers wrap a text as `{"content": text}` or `{"result": text}`."""
    text = structured.get("content", structured.get("result"))
    return text if len(structured) == 1 and isinstance(text, str) else None


def _is_whole(result: Json) -> bool:
    blocks = result.get("content")
    return (
        result.keys() <= {"content", "structuredContent"}
        and isinstance(blocks, list)
        and all(isinstance(block, dict) and block.get("type") in _KINDS for block in blocks)
    )
