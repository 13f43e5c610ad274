"""The table of formats. To add one, write a module with a `Format`, and list it here."""

from collections.abc import Iterable
from typing import Any

from overact_scoring.transcripts.formats import (
    atif,
    bedrock,
    claude_code,
    codex,
    gemini,
    gemini_cli,
    inspect_logs,
    langfuse,
    langsmith,
    opentelemetry,
    pydantic_ai,
    swe_agent,
    vercel,
)
from overact_scoring.transcripts.messages import is_message, is_plain, read_messages
from overact_scoring.transcripts.shapes import Format

CHAT = Format("OpenAI, Anthropic and LangChain", is_message, read_messages)

FORMATS = (
    inspect_logs.FORMAT,
    atif.FORMAT,
    swe_agent.FORMAT,
    langfuse.FORMAT,
    langsmith.FORMAT,
    opentelemetry.FORMAT,
    codex.FORMAT,
    gemini_cli.FORMAT,
    claude_code.FORMAT,
    pydantic_ai.FORMAT,
    gemini.FORMAT,
    vercel.FORMAT,
    bedrock.FORMAT,
    CHAT,
)
"""The first that claims a record reads its conversation. Each hands the records it does not know to `CHAT`."""


def format_of(values: Iterable[Any]) -> Format | None:
    records = [value for value in values if isinstance(value, dict)]
    unusual = [record for record in records if not is_plain(record)]
    for candidate in FORMATS if unusual else ():
        if any(map(candidate.claims, unusual)):
            return candidate
    return CHAT if len(unusual) < len(records) else None


def is_entry(value: Any) -> bool:
    """Whether this is one of a conversation's messages, or one line of its log."""
    found = format_of([value])
    return found is not None and not found.spans and not found.is_whole(value)
