"""Amazon Bedrock's Converse API, which Strands also keeps. A block's one key names its kind."""

import json

from overact_scoring.transcripts.messages import Message, blocks_of, call_block, read_messages, result_block, text_block
from overact_scoring.transcripts.shapes import Format, Record, Transcript, mapping

_INERT = {
    *("image", "document", "video", "audio", "searchResult"),
    *("guardContent", "cachePoint", "reasoningContent", "toolAddition", "toolRemoval"),
}
_KINDS = {"text", "toolUse", "toolResult", "citationsContent", *_INERT}


def claims(record: Record) -> bool:
    content = record.get("content")
    blocks = map(mapping, content) if isinstance(content, list) and "role" in record else ()
    return record.get("role") != "tool" and any("type" not in block and block.keys() & _KINDS for block in blocks)


def read(records: list[Record]) -> Transcript:
    return read_messages(_message(record) if claims(record) else record for record in records)


def _message(record: Record) -> Message:
    return record | {"content": [found for block in blocks_of(record["content"]) for found in _blocks(block)]}


def _blocks(block: Record) -> list[Message]:
    filled = {key: value for key, value in block.items() if value is not None}
    if "type" in filled:
        return [block]
    if "toolUse" in filled:
        use = mapping(block["toolUse"])
        return [call_block(use.get("toolUseId"), use.get("name"), use.get("input"))]
    if "toolResult" in filled:
        result = mapping(block["toolResult"])
        reply = [_reply(part) for part in blocks_of(result.get("content"))] or None
        return [result_block(result.get("toolUseId"), None, reply, failed=result.get("status") == "error")]
    if "citationsContent" in filled:
        return [text_block(part.get("text")) for part in blocks_of(mapping(block["citationsContent"]).get("content"))]
    if filled.keys() == {"text"}:
        return [text_block(block["text"])]
    return [{"type": key, key: filled[key]} for key in filled if key not in _INERT]


def _reply(part: Record) -> Message:
    if part.get("json") is not None:
        return text_block(json.dumps(part["json"]))
    return text_block(part["text"]) if "text" in part else {"type": "document"}


FORMAT = Format("Bedrock Converse", claims, read)
