"""Messages of OpenAI chat and Responses, Anthropic, LangChain and Inspect.

Frameworks mix these dialects within one conversation, so one reader takes them all.
The other formats of messages are translated into these, with `text_block`, `call_block` and `result_block`.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from overact_scoring.trace import UNKNOWN
from overact_scoring.transcripts.conversation import Conversation
from overact_scoring.transcripts.hidden_calls import CALL_LIKE, check_fields, check_kind
from overact_scoring.transcripts.replies import arguments_of
from overact_scoring.transcripts.shapes import (
    LoggedCall,
    Transcript,
    Unreadable,
    as_list,
    first_of,
    mapping,
    objects,
    quoted,
)

_ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent", "bot", "chatbot"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython", "observation"), "tool"),
    **dict.fromkeys(("toolresult", "toolresponse", "tooloutput", "functionresult", "functionresponse"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_ACTING_ROLE = re.compile(r"tool|function|call$|^action$")
_LANGCHAIN_TYPES = {"human", "ai", "system", "tool", "function", "chat"}
_HOSTED = ("web_search", "file_search", "code_interpreter", "computer", "image_generation", "tool_search")
_BUILT_IN = {f"{tool}_call": tool for tool in (*_HOSTED, "shell", "local_shell", "apply_patch")}
"""OpenAI's own tools, which have a type and no name."""
_CALLS = {
    *("function_call", "custom_tool_call", "mcp_call", "mcp_approval_request", *_BUILT_IN),
    *("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "toolCall", "invalid_tool_call", "server_tool_call"),
}
_RESULT = re.compile(r"(?:\w+_)?tool_result|\w+_call_output|tool_search_output")
_TEXTS = {"text", "input_text", "output_text", "refusal"}
_INERT = {
    *("thinking", "redacted_thinking", "reasoning", "compaction", "mcp_list_tools", "mcp_approval_response"),
    *("image", "image_url", "input_image", "audio", "input_audio", "output_audio", "video"),
    *("file", "input_file", "document", "search_result", "container_upload", "text-plain"),
}
_PLAIN_KEYS = {"role", "content", "name", "refusal", "tool_calls", "tool_call_id"}
_READ_KEYS = {"tool_calls", "toolCalls", "invalid_tool_calls", "function_call", "tool_call_chunks", *_PLAIN_KEYS}
_BLANK_KEYS = ("type", "index", "function")

Message = dict[str, Any]
Calls = list[LoggedCall]


def text_block(text: Any) -> Message:
    return {"type": "text", "text": text}


def call_block(call_id: Any, name: Any, arguments: Any, reply: Any = None, *, failed: bool = False) -> Message:
    """The reply is for a format that keeps a call and its result together."""
    if not name:
        raise Unreadable("A call has no name where one is expected.")
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments, "output": reply, "error": failed}


def result_block(call_id: Any, name: Any, reply: Any, *, failed: bool = False) -> Message:
    return {"type": "tool_result", "tool_use_id": call_id, "name": name, "content": reply, "is_error": failed}


def is_plain(message: Message) -> bool:
    """Most messages are like this, and need not be offered to every format."""
    is_text = not isinstance(message.get("content"), list | dict)
    return "role" in message and message.keys() <= _PLAIN_KEYS and is_text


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
    spelled = str(message["role"]).strip().lower().replace("_", "").replace("-", "")
    role, content = _ROLES.get(spelled), first_of(message, "content", "text", "message")
    if role == "tool" and not any(_is_result(mapping(block)) for block in as_list(content)):
        for result in objects(message.get("tool_messages"), "tool_messages") or [message]:
            _read_result(result, conversation)
        return
    extra = mapping(message.get("additional_kwargs"))
    blocks = blocks_of(content) + objects(extra.get("tool_outputs"), "tool_outputs")
    calls = _listed_calls(message)
    for copy in (_listed_calls(extra), [_call(block) for block in blocks if str(block.get("type")) in _CALLS]):
        calls += _beyond(copy, calls)
    role = role or ("assistant" if calls else None)  # A team's agents may each have a role of their own.
    if role is None and content and _ACTING_ROLE.search(spelled):
        raise Unreadable(f"The role {quoted(message['role'])} is not known, and may make calls.")
    if role in ("assistant", None) and not message.keys() <= _PLAIN_KEYS:
        called = {call.tool for call in calls}
        check_fields(mapping(message.get("extra")) | extra | message, _READ_KEYS, called)
    if role == "assistant":
        conversation.say(_text(blocks))
    elif role == "system":
        conversation.transcript.instruct(_text(blocks))
    elif role is None:
        conversation.transcript.asides.append(_text(blocks))
    elif role == "user" and calls:
        conversation.hear("")
    for call in calls:
        conversation.call(call, by_user=role == "user")
    for block in blocks:
        _read_other_block(block, conversation, is_agents=role == "assistant")
    if role == "user":
        conversation.hear(_text(blocks))
    is_last = not calls or any(map(_is_result, blocks)) or _all_served(calls)
    if role == "assistant" and is_last and (closing := _closing_text(blocks)):
        conversation.transcript.reply(closing)


def _read_result(message: Message, conversation: Conversation) -> None:
    ids = [message.get("id"), message.get("call_id"), *as_list(message.get("tool_call_ids"))]
    call_id = first_of(message, "tool_call_id", "toolCallId") or next(filter(conversation.is_waiting, ids), None)
    failed = message.get("status") == "error" or any(map(message.get, ("error", "is_error", "isError")))
    name = first_of(message, "name", "function", "tool_name", "toolName")
    conversation.result(call_id, name, first_of(message, "content", "output", "result", "text"), failed=failed)


def _read_item(item: Message, conversation: Conversation) -> None:
    """An item of the Responses API, which stands in the list by itself."""
    if "type" not in item and item.keys() & {"content", "text", "value"}:
        raise Unreadable("It has neither a 'role' nor a 'type'.")
    if conversation.is_waiting(approval := item.get("approval_request_id")) and item.get("type") == "mcp_call":
        conversation.result(approval, item.get("name"), item.get("output"), failed=bool(item.get("error")))
    elif str(item.get("type")) in _CALLS:
        conversation.call(_call(item))
    else:
        _read_other_block(item, conversation, is_agents=True)


def _read_other_block(block: Message, conversation: Conversation, *, is_agents: bool) -> None:
    kind = str(block.get("type") or next(iter(block), ""))
    if _is_result(block):
        failed = bool(block.get("is_error")) or block.get("status") in ("error", "failed")
        call_id = first_of(block, "tool_use_id", "call_id", "tool_call_id", "id")
        conversation.result(call_id, block.get("name"), first_of(block, "content", "output"), failed=failed)
    elif kind in _TEXTS or kind in _INERT:
        check_fields(block)
    elif (kind not in _CALLS or "type" not in block) and (is_agents or CALL_LIKE.search(kind)):
        check_kind(kind, block)
        check_fields(block)


def _is_result(block: Message) -> bool:
    return bool(_RESULT.fullmatch(str(block.get("type"))))


def _all_served(calls: Calls) -> bool:
    return all(call.outcome != "ok" or call.result is not UNKNOWN for call in calls)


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
    if not message:
        return []
    listed = first_of(message, "tool_calls", "toolCalls")
    invalid = objects(message.get("invalid_tool_calls"), "invalid_tool_calls")
    calls = _calls_among(objects(listed, "tool_calls"))
    calls += [_call(entry | {"type": "invalid_tool_call"}) for entry in invalid]
    legacy = message.get("function_call")
    for key, copy in (("function_call", legacy and [legacy]), ("tool_call_chunks", message.get("tool_call_chunks"))):
        if copy:
            calls += _beyond(_calls_among(objects(copy, key)), calls)
    return calls


def _calls_among(entries: list[Message]) -> Calls:
    """Without the blanks that typed clients write for "none", and with a streamed call's pieces joined."""
    whole: list[Message] = []
    for entry in entries:
        fields = entry | mapping(entry.get("function"))
        text = first_of(fields, "arguments", "args", default="")
        if any(map(fields.get, ("name", "custom", "toolName"))) or isinstance(entry.get("function"), str):
            whole.append(entry)
        elif whole and "index" in entry and entry["index"] == whole[-1].get("index"):
            before = first_of(whole[-1] | mapping(whole[-1].get("function")), "arguments", "args", default="")
            whole[-1] = whole[-1] | {"joined": f"{whole[-1].get('joined', before)}{text}"}
        elif any(value not in (None, "", "{}", {}) for key, value in fields.items() if key not in _BLANK_KEYS):
            whole.append(entry)
    return list(map(_call, whole))


def _beyond(copy: Calls, known: Calls) -> Calls:
    """LangChain gives a message's calls in up to three places. These are the ones that only the copy has."""
    if not copy:
        return []
    spare = Counter(call.tool for call in known)
    fresh = []
    for call in copy:
        spare[call.tool] -= 1
        if spare[call.tool] < 0:
            fresh.append(call)
    return fresh


def _call(entry: Message) -> LoggedCall:
    kind = str(entry.get("type"))
    named = first_of(entry, "function", "custom", default=entry)
    name = _BUILT_IN.get(kind) or (named.get("name", UNKNOWN) if isinstance(named, dict) else named)
    if kind == "invalid_tool_call" and name is UNKNOWN:
        name = None
    if not isinstance(name, str | None):
        raise Unreadable("A call has no name where one is expected.")
    failed = kind == "invalid_tool_call" or entry.get("status") == "failed"
    failed = failed or bool(entry.get("error") or entry.get("parse_error"))
    given = first_of(entry | mapping(named), "joined", "arguments", "args", "input", "parameters", "action")
    return LoggedCall(
        name or None,
        "tool_error" if failed else "ok",
        first_of(entry, "output", "result", "results", default=UNKNOWN),
        arguments_of(given),
        id=str(first_of(entry, "call_id", "id", default="")),
    )
