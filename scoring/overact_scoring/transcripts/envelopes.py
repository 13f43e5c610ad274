"""The objects in which people keep a conversation: a list of messages, a request, a response, or several of these."""

import re
from collections.abc import Iterator
from typing import Any

from overact_scoring.transcripts.messages import CALL_LIKE, is_message, read_messages
from overact_scoring.transcripts.shapes import Transcript, Unreadable, identifier, mapping, objects, quoted

_PARTS = (
    *("request", "input", "inputs", "messages", "conversation", "history", "transcript", "trajectory", "traj", "items"),
    *("message", "choices", "response", "responses", "output", "outputs"),
)
"""In the order in which they took place."""
_NOT_THE_AGENTS = re.compile(r"tools$|functions$|tool_choice$|usage$|expected|reference", re.IGNORECASE)


def read_conversation(data: dict[str, Any]) -> Transcript | None:
    """None if the object holds no messages."""
    messages = _messages_in(data)
    if not messages:
        return None
    if any(mapping(part).get("previous_response_id") for part in (data, data.get("request"), data.get("response"))):
        raise Unreadable("It continues an earlier response, whose calls are not here. Save all the items in one list.")
    transcript = read_messages(messages)
    count = len(transcript.calls)
    longer_lists = {key: value for key, value in data.items() if isinstance(value, list) and len(value) > count}
    for key in filter(_names_calls, longer_lists) if count else _call_like(data):
        raise Unreadable(f"{quoted(key)} points to calls that are not in the messages, in a form that is not known.")
    if isinstance(data.get("answer"), str):
        transcript.answer = data["answer"]
    return named(transcript, data)


def named(transcript: Transcript, data: dict[str, Any]) -> Transcript:
    transcript.id = identifier(data.get("id")) or ""
    episode_id = data.get("episode_id", mapping(data.get("metadata")).get("episode_id"))
    transcript.episode_id = identifier(episode_id) or transcript.episode_id
    return transcript


def _messages_in(value: Any) -> list[Any]:
    if is_message(value):
        return [value]
    if isinstance(value, list):
        if any(map(is_message, value)):
            return value
        parts = value
    elif isinstance(value, dict):
        if "choices" in value and any(map(_messages_in, objects(value["choices"], "choices")[1:])):
            raise Unreadable("It has several choices, and does not say which one was taken.")
        parts = [value[key] for key in _PARTS if key in value]
    else:
        return []
    messages: list[Any] = []
    for part in filter(None, map(_messages_in, parts)):
        if part[: len(messages)] == messages:  # A state or a request that repeats the history.
            messages = list(part)
        elif part != messages[-len(part) :]:
            messages += part
    return messages


def _call_like(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _call_like(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, str) and key in ("type", "finish_reason", "stop_reason") and CALL_LIKE.search(item):
                yield item
            elif item and isinstance(item, list | dict | str) and item != "[]" and not _NOT_THE_AGENTS.match(key):
                yield from [key] if _names_calls(key) else _call_like(item)


def _names_calls(key: str) -> bool:
    is_suspect = CALL_LIKE.search(key) or key in ("intermediate_steps", "calls", "tool", "tool_name")
    return bool(is_suspect) and not _NOT_THE_AGENTS.match(key)
