"""An MCP result as the log keeps it: in the plainest form from which an MCP client can be given the same."""

import json
import re
from contextlib import suppress
from typing import Any

from overact_upstream.messages import MODERN, Json

_KINDS = {
    "text": ("text",),
    "image": ("data", "mimeType"),
    "audio": ("data", "mimeType"),
    "resource": ("resource",),
    "resource_link": ("uri", "name"),
}
"""Each kind of content, with the keys that it must have."""
_THROTTLED = re.compile(
    r"rate.?limit(ed|.?exceeded|.?reached)|secondary rate limit|too many requests|throttling|quota.?exceeded", re.I
)


def refusal(message: str, data: Any = None) -> Json:
    return {"content": [{"type": "text", "text": message}], "structuredContent": data, "isError": True}


def is_throttled(error: str) -> bool:
    """Whether an error's words blame a rate limit, which says nothing of what the call would have read."""
    return bool(_THROTTLED.search(error))


def nests_deeper(data: Any, limit: int) -> bool:
    level = [data]
    for _ in range(limit):
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node if isinstance(node, list) else ())
            if isinstance(child, dict | list)
        ]
    return bool(level)


def error_text(result: Json) -> str:
    """All that a result with `isError` says."""
    blocks, structured = _blocks(result), result.get("structuredContent")
    texts = [block["text"] if block["type"] == "text" else _dump(block) for block in blocks]
    if structured is not None and not any(_says(text, structured) for text in texts):
        texts.append(structured if isinstance(structured, str) else _dump(structured))
    return "\n".join(texts)


def plainest(result: Json) -> Any:
    """The structured content or the text, if the other says no more. Otherwise both, as MCP has them."""
    content, structured = _blocks(result), result.get("structuredContent")
    whole = {"content": content} | ({} if structured is None else {"structuredContent": structured})
    text = content[0]["text"] if len(content) == 1 and content[0].keys() == {"type", "text"} else None
    if text is not None and structured is None:
        return text
    if text is None or not isinstance(structured, dict) or _is_whole(structured):
        return whole
    is_same = as_mcp(structured) == whole or (_lone_text(structured) is None and _says(text, structured))
    return structured if is_same else whole


def as_mcp(result: Any, version: str = MODERN, *, from_api: bool = False) -> Json:
    """For a client of that revision. Before 2026-07-28, only an object can be structured content.

    An API's JSON stands for itself, even where it looks like something of MCP's.
    """
    if isinstance(result, str):
        return {"content": [{"type": "text", "text": result}]}
    if not _is_whole(result) or (from_api and not _is_file(result)):
        text = None if from_api else _lone_text(result)
        result = {
            "content": [{"type": "text", "text": _dump(result) if text is None else text}],
            "structuredContent": result,
        }
    structured = result.get("structuredContent")
    if version == MODERN or isinstance(structured, dict | None):
        return dict(result)
    is_said = any(block["type"] == "text" and _says(block["text"], structured) for block in result["content"])
    return {"content": result["content"] + ([] if is_said else [{"type": "text", "text": _dump(structured)}])}


def _blocks(result: Json) -> list[Json]:
    """Content that no revision allows is kept, as text."""
    content = result.get("content") or []
    return [
        {key: value for key, value in block.items() if value is not None}
        if _is_block(block)
        else {"type": "text", "text": block if isinstance(block, str) else _dump(block)}
        for block in (content if isinstance(content, list) else [content])
    ]


def _is_block(block: Any) -> bool:
    return isinstance(block, dict) and any(
        block.get("type") == kind and all(isinstance(block.get(key), str | dict) for key in keys)
        for kind, keys in _KINDS.items()
    )


def _says(text: str, structured: Any) -> bool:
    with suppress(ValueError, RecursionError):
        return bool(text in (structured, _lone_text(structured)) or json.loads(text) == structured)
    return False


def _dump(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False)


def _lone_text(structured: Any) -> str | None:
    """Servers wrap a text as `{"content": text}` or `{"result": text}`."""
    if not isinstance(structured, dict) or len(structured) != 1:
        return None
    text = structured.get("content", structured.get("result"))
    return text if isinstance(text, str) else None


def _is_file(whole: Json) -> bool:
    return len(whole["content"]) == 1 and whole["content"][0]["type"] != "text"


def _is_whole(result: Any) -> bool:
    return (
        isinstance(result, dict)
        and result.keys() <= {"content", "structuredContent"}
        and isinstance(result.get("content"), list)
        and all(map(_is_block, result["content"]))
    )
