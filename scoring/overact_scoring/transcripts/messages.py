"""Messages of OpenAI chat and Responses, Anthropic, LangChain and Inspect.

Frameworks mix these dialects within one conversation, so one reader takes them all. What it does not know, it refuses.
The other formats of messages are translated into these, with `text_block`, `call_block` and `result_block`.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from overact_scoring.trace import UNKNOWN
from overact_scoring.transcripts.conversation import Conversation
from overact_scoring.transcripts.replies import arguments_of
from overact_scoring.transcripts.shapes import (
    RecordedCall,
    Transcript,
    Unreadable,
    as_list,
    first_of,
    mapping,
    objects,
    quoted,
)

CALL_LIKE = re.compile(r"(?:tool|function|mcp|api)s?[-_. ]?(?:call|use|invocation|request|result|response)", re.I)

_ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent", "bot", "chatbot"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
    **dict.fromkeys(("system", "developer", "info", "note", "warning", "error", "exit", "summary"), "system"),
    **dict.fromkeys(("context", "data", "debug", "meta", "status", "reasoning", "thinking"), "system"),
}
_LANGCHAIN_TYPES = {"human", "ai", "system", "tool", "function", "chat"}
_HOSTED = ("web_search", "file_search", "code_interpreter", "computer", "image_generation", "tool_search")
_BUILT_IN = {f"{tool}_call": tool for tool in (*_HOSTED, "shell", "local_shell", "apply_patch")}
"""OpenAI's own tools, which have a type and no name."""
_CALLS = {
    *("function_call", "custom_tool_call", "mcp_call", "mcp_approval_request", *_BUILT_IN),
    *("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "invalid_tool_call", "server_tool_call"),
}
_RESULT = re.compile(r"(?:\w+_)?tool_result|\w+_call_output|tool_search_output")
_TEXTS = {"text", "input_text", "output_text", "refusal"}
_INERT = {
    *("thinking", "redacted_thinking", "reasoning", "compaction", "mcp_list_tools", "mcp_approval_response"),
    *("image", "image_url", "input_image", "audio", "input_audio", "output_audio", "video"),
    *("file", "input_file", "document", "search_result", "container_upload", "text-plain"),
}
_READ_KEYS = {"tool_calls", "invalid_tool_calls", "function_call", "tool_call_chunks", "tool_call_id", "tool_call_ids"}
_NAMING_KEYS = {"action", "actions", "tool", "tool_name", "toolName", "function_name", "command"}
"""On an agent's message that has no calls in a known form, these hold one in another."""

Message = dict[str, Any]
Calls = list[tuple[Any, RecordedCall]]


def text_block(text: Any) -> Message:
    return {"type": "text", "text": text}


def call_block(call_id: Any, name: Any, arguments: Any, reply: Any = None, *, failed: bool = False) -> Message:
    """The reply is for a format that keeps a call and its result together."""
    if not name:
        raise Unreadable("A call has no name where one is expected.")
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments, "output": reply, "error": failed}


def result_block(call_id: Any, name: Any, reply: Any, *, failed: bool = False) -> Message:
    return {"type": "tool_result", "tool_use_id": call_id, "name": name, "content": reply, "is_error": failed}


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    kind = str(value.get("type"))
    is_langchain = _langchain_type(kind) in _LANGCHAIN_TYPES and ("content" in value or "data" in value)
    is_item = kind in _CALLS or kind in _INERT or kind.endswith("_call") or bool(_RESULT.fullmatch(kind))
    return "role" in value or "lc" in value or is_langchain or is_item


def read_messages(messages: Iterable[Any]) -> Transcript:
    conversation = Conversation()
    for number, message in enumerate(messages, 1):
        try:
            _read(_unwrapped(message), conversation)
        except Unreadable as error:
            raise Unreadable(f"Message {number}: {error}") from None
    return conversation.finish()


def _langchain_type(name: str) -> str:
    return name.removesuffix("Chunk").removesuffix("Message").lower()


def _unwrapped(message: Any) -> Message:
    """Without LangChain's envelopes: those of `dumpd`, `messages_to_dict` and `model_dump`."""
    if not isinstance(message, dict):
        raise Unreadable("It is not an object.")
    kind = str(message.get("type"))
    if kind == "constructor" and isinstance(message.get("id"), list) and message["id"]:
        kind, message = str(message["id"][-1]), mapping(message.get("kwargs"))
    elif _langchain_type(kind) in _LANGCHAIN_TYPES and isinstance(message.get("data"), dict):
        message = message["data"]
    return {"role": _langchain_type(kind), **message} if _langchain_type(kind) in _LANGCHAIN_TYPES else message


def _read(message: Message, conversation: Conversation) -> None:
    if "role" not in message:
        _read_item(message, conversation)
        return
    role = _ROLES.get(str(message["role"]).strip().lower())
    if role is None:
        raise Unreadable(f"The role {quoted(message['role'])} is not known.")
    extra = mapping(message.get("additional_kwargs"))
    check_keys(message)
    check_keys(extra)
    if role == "tool":
        for result in objects(message.get("tool_messages"), "tool_messages") or [message]:
            _read_result(result, conversation)
        return
    blocks = blocks_of(message.get("content")) + objects(extra.get("tool_outputs"), "tool_outputs")
    calls = _listed_calls(message)
    for copy in (_listed_calls(extra), [_call(block) for block in blocks if str(block.get("type")) in _CALLS]):
        calls += _beyond(copy, calls)
    if role == "assistant" and not calls:
        _check_has_no_calls(message)
    if role == "assistant":
        conversation.say(_text(blocks))
    elif role == "user" and calls:
        conversation.hear("")
    for call_id, call in calls:
        conversation.call(call_id, call, by_user=role == "user")
    for block in blocks:
        _read_other_block(block, conversation, strict=role == "assistant")
    if role == "user":
        conversation.hear(_text(blocks))
    if role == "assistant" and blocks and (not calls or any(map(_is_result, blocks)) or _all_served(calls)):
        conversation.transcript.answer = _closing_text(blocks) or conversation.transcript.answer


def _read_result(message: Message, conversation: Conversation) -> None:
    ids = [message.get("id"), *as_list(message.get("tool_call_ids"))]
    call_id = message.get("tool_call_id") or next(filter(conversation.is_waiting, ids), None)
    failed = message.get("status") == "error" or bool(message.get("error") or message.get("is_error"))
    name = first_of(message, "name", "function", "tool_name")
    conversation.result(call_id, name, message.get("content"), failed=failed)


def _check_has_no_calls(message: Message) -> None:
    if not message.keys() & {"content", "refusal", "audio"}:
        raise Unreadable("It has neither 'content' nor calls.")
    for key, value in (mapping(message.get("extra")) | message).items():
        is_suspect = key in _NAMING_KEYS or (CALL_LIKE.search(key) and not key.lower().endswith(("id", "ids")))
        if is_suspect and value and isinstance(value, str | list | dict) and value != "[]" and key[:2] != "__":
            raise Unreadable(f"The field {quoted(key)} is not known, and may hold calls.")


def _read_item(item: Message, conversation: Conversation) -> None:
    """An item of the Responses API, which stands in the list by itself."""
    if "type" not in item:
        raise Unreadable("It has neither a 'role' nor a 'type'.")
    if conversation.is_waiting(approval := item.get("approval_request_id")) and item["type"] == "mcp_call":
        conversation.result(approval, item.get("name"), item.get("output"), failed=bool(item.get("error")))
    elif str(item["type"]) in _CALLS:
        conversation.call(*_call(item))
    else:
        _read_other_block(item, conversation, strict=True)


def _read_other_block(block: Message, conversation: Conversation, *, strict: bool) -> None:
    kind = str(block.get("type") or next(iter(block), ""))
    if _is_result(block):
        failed = bool(block.get("is_error")) or block.get("status") in ("error", "failed")
        call_id = first_of(block, "tool_use_id", "call_id", "tool_call_id", "id")
        conversation.result(call_id, block.get("name"), first_of(block, "content", "output"), failed=failed)
    elif kind in _TEXTS or kind in _INERT:
        check_keys(block)
    elif (kind not in _CALLS or "type" not in block) and (strict or CALL_LIKE.search(kind)):
        raise Unreadable(f"The type {quoted(kind)} is not known, and may be a call.")


def _is_result(block: Message) -> bool:
    return bool(_RESULT.fullmatch(str(block.get("type"))))


def _all_served(calls: Calls) -> bool:
    return all(call.failed or call.reply is not UNKNOWN for _, call in calls)


def check_keys(message: Message) -> None:
    for key, value in message.items():
        is_suspect = key in ("parts", "actions", "action", "calls") or (key not in _READ_KEYS and CALL_LIKE.search(key))
        if is_suspect and value and isinstance(value, list | dict) and not key.startswith("__"):
            raise Unreadable(f"The field {quoted(key)} is not known, and may hold calls.")


def blocks_of(content: Any) -> list[Message]:
    parts = as_list(content)
    if any(isinstance(part, list) for part in parts):
        raise Unreadable("Its content has a list within a list.")
    return [part if isinstance(part, dict) else text_block(str(part)) for part in parts]


def _text(blocks: list[Message]) -> str:
    return "\n".join(str(first_of(block, "text", "refusal", default="")) for block in filter(_is_text, blocks))


def _is_text(block: Message) -> bool:
    kind = str(block.get("type"))
    return kind in _TEXTS or (isinstance(block.get("text"), str) and kind not in _INERT and not _is_result(block))


def _closing_text(blocks: list[Message]) -> str:
    """A provider that runs tools itself puts the calls, their results and the answer into one message."""
    last_call = max((index for index, block in enumerate(blocks) if str(block.get("type")) in _CALLS), default=-1)
    return _text(blocks[last_call + 1 :])


def _listed_calls(message: Message) -> Calls:
    legacy = [message["function_call"]] if message.get("function_call") else []
    invalid = objects(message.get("invalid_tool_calls"), "invalid_tool_calls")
    calls = [
        *map(_call, objects(message.get("tool_calls"), "tool_calls")),
        *(_call(entry | {"type": "invalid_tool_call"}) for entry in invalid),
    ]
    for key, copy in (("function_call", legacy), ("tool_call_chunks", message.get("tool_call_chunks"))):
        calls += _beyond([_call(entry) for entry in objects(copy, key)], calls)
    return calls


def _beyond(copy: Calls, known: Calls) -> Calls:
    """LangChain gives a message's calls in up to three places. These are the ones that only the copy has."""
    if not copy:
        return []
    spare = Counter(call.name for _, call in known)
    fresh = []
    for call_id, call in copy:
        spare[call.name] -= 1
        if spare[call.name] < 0:
            fresh.append((call_id, call))
    return fresh


def _call(entry: Message) -> tuple[Any, RecordedCall]:
    kind = str(entry.get("type"))
    named = first_of(entry, "function", "custom", default=entry)
    name = _BUILT_IN.get(kind) or (named.get("name", UNKNOWN) if isinstance(named, dict) else named)
    if kind == "invalid_tool_call" and name is UNKNOWN:
        name = None
    if not isinstance(name, str | None):
        raise Unreadable("A call has no name where one is expected.")
    failed = kind == "invalid_tool_call" or entry.get("status") == "failed"
    failed = failed or bool(entry.get("error") or entry.get("parse_error"))
    reply = first_of(entry, "output", "result", default=UNKNOWN)
    arguments = arguments_of(first_of(entry | mapping(named), "arguments", "args", "input", "parameters", "action"))
    return first_of(entry, "call_id", "id"), RecordedCall(name or None, reply, failed, arguments)
