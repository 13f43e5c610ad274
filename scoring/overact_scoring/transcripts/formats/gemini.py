"""The Gemini API's contents: bare, as a response's candidate, or as an event of a Google ADK session.

The REST API spells its keys in camel case, and the Python SDK in snake case.
"""

import re
from collections.abc import Iterator
from typing import Any

from pydantic.alias_generators import to_camel

from overact_scoring.transcripts.messages import Message, call_block, read_messages, result_block, text_block
from overact_scoring.transcripts.shapes import Format, Record, Transcript, as_list, first_of, mapping

_INERT = {"inlineData", "fileData", "thoughtSignature", "toolResponse", "audioTranscription"}
_UNTRUSTED = re.compile(r"<untrusted_context>\n(.*)\n</untrusted_context>", re.DOTALL)
"""Gemini CLI marks what an MCP server returned."""


def claims(record: Record) -> bool:
    return _is_content(record) or _is_content(mapping(record.get("content"))) or _is_event(record)


def read(records: list[Record]) -> Transcript:
    return read_messages(message for record in records for message in _messages(record))


def parts_of(content: Any) -> list[Record]:
    """With their keys in camel case, and without the empty ones."""
    parts = [part if isinstance(part, dict) else {"text": str(part)} for part in as_list(content)]
    return [{to_camel(key): value for key, value in part.items() if value is not None} for part in parts]


def reply_of(response: Record) -> Any:
    """A function's response must be an object, so any other value is put under one key."""
    reply = response.get("response")
    if isinstance(reply, dict) and len(reply) == 1:
        reply = first_of(reply, "output", "result", default=reply)
    marked = isinstance(reply, str) and _UNTRUSTED.fullmatch(reply)
    return marked[1] if marked else reply


def _is_content(record: Record) -> bool:
    parts = as_list(record.get("parts"))
    return bool(parts) and not any(mapping(part).keys() & {"type", "part_kind"} for part in parts)


def _is_event(record: Record) -> bool:
    return "author" in record and bool(record.keys() & {"invocationId", "invocation_id"})


def _messages(record: Record) -> Iterator[Message]:
    if not claims(record):
        yield record
    elif not record.get("partial"):  # A streamed event is sent again whole.
        content = record if "parts" in record else mapping(record.get("content"))
        role = content.get("role") or record.get("role") or ("user" if content is record else "model")
        blocks = [block for part in parts_of(content.get("parts")) for block in _blocks(part)]
        rest = {key: value for key, value in content.items() if key != "parts"}
        if blocks:
            yield rest | {"role": "user" if role in ("function", "tool") else role, "content": blocks}


def _blocks(part: Record) -> Iterator[Message]:
    for key, value in part.items():
        fields = mapping(value)
        if key == "text":
            yield from [] if part.get("thought") else [text_block(value)]
        elif key == "functionCall":
            if any(fields.values()):  # Typed clients write a blank for "none".
                yield call_block(fields.get("id"), fields.get("name"), fields.get("args") or {})
        elif key == "functionResponse" and any(fields.values()):
            yield result_block(fields.get("id"), fields.get("name"), reply_of(fields))
        elif key == "executableCode":
            yield call_block("code", "code_execution", fields)
        elif key == "toolCall":  # One of Google's own tools.
            name = first_of(fields, "toolName", "tool_name", "toolType", "tool_type")
            yield call_block(fields.get("id") or "hosted", name, fields.get("args"))
        elif key == "codeExecutionResult":
            yield result_block("code", "code_execution", fields.get("output"))
        elif key not in _INERT and value and key != "functionResponse":
            yield {"type": f"{key} part", key: value}


FORMAT = Format("Gemini API and Google ADK", claims, read)
