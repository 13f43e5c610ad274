"""Pydantic AI's `all_messages_json()`: requests and responses, each a list of parts."""

from collections.abc import Iterator

from overact_scoring.transcripts.hidden_calls import check_kind
from overact_scoring.transcripts.messages import Message, call_block, read_messages, result_block, text_block
from overact_scoring.transcripts.shapes import Format, Record, Transcript, as_list, objects

_INERT_IN_RESPONSES = ("thinking", "compaction", "file", "speech")


def claims(record: Record) -> bool:
    return record.get("kind") in ("request", "response") and "parts" in record


def read(records: list[Record]) -> Transcript:
    return read_messages(message for record in records for message in _messages(record))


def _messages(record: Record) -> list[Message]:
    if not claims(record):
        return [record]
    role = "user" if record["kind"] == "request" else "assistant"
    parts = objects(record["parts"], "parts")
    system = [record.get("instructions"), *(p.get("content") for p in parts if p.get("part_kind") == "system-prompt")]
    blocks = [block for part in parts for block in _blocks(part, role)]
    return [*({"role": "system", "content": text} for text in system if text), {"role": role, "content": blocks}]


def _blocks(part: Record, role: str) -> Iterator[Message]:
    kind, call_id, name = part.get("part_kind"), part.get("tool_call_id"), part.get("tool_name")
    if kind in ("tool-call", "builtin-tool-call"):
        yield call_block(call_id, name, part.get("args") or {})
    elif kind in ("tool-return", "builtin-tool-return"):
        yield result_block(call_id, name, part.get("content"), failed=part.get("outcome") not in (None, "success"))
    elif kind == "retry-prompt":
        yield from [result_block(call_id, name, part.get("content"), failed=True)] * bool(name)
    elif kind in ("text", "user-prompt"):
        yield from (text_block(text) for text in as_list(part.get("content")) if isinstance(text, str))
    elif name or (role == "assistant" and kind not in _INERT_IN_RESPONSES):
        check_kind(kind, part)


FORMAT = Format("Pydantic AI", claims, read)
