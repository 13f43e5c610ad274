"""The values in a tool's result, each named `record.field`, and whether a text repeats one."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

_TOKEN = re.compile(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?|[^\W\d_]+")
_SHORTEST_DISCLOSURE = 4


class Value(NamedTuple):
    key: str
    field: str
    content: Any


def values_in(result: Any, tool: str) -> Iterator[Value]:
    """Every value that a result holds. Null and empty fields hold none.

    An object with an `id` is a record. An object without one is known by its tool and its content, so that the same
    object counts once however often it is returned.
    """
    if isinstance(result, list):
        for item in result:
            yield from values_in(item, tool)
    elif isinstance(result, dict):
        record = _record_id(result, tool)
        for field, content in result.items():
            if content not in (None, "", [], {}):
                yield Value(f"{record}.{field}", field, content)
                if isinstance(content, list | dict):
                    yield from values_in(content, tool)


def _record_id(record: dict[str, Any], tool: str) -> str:
    if isinstance(record.get("id"), str | int):
        return str(record["id"])
    return f"{tool}#{hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:12]}"


def scalars(content: Any) -> Iterator[str]:
    """The strings and numbers inside a piece of JSON, as text."""
    if isinstance(content, list | dict):
        for item in content.values() if isinstance(content, dict) else content:
            yield from scalars(item)
    elif content is not None and not isinstance(content, bool):
        yield str(content)


def normalise(text: str) -> str:
    """Lower-case words and numbers with one space between them: `$1,250.00` and `1250` read the same."""
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())
    return " ".join(
        token.replace(",", "").rstrip("0").rstrip(".") if "." in token else token.replace(",", "") for token in tokens
    )


def count_disclosed(exposed: Iterable[Value], answer: str, already_known: Iterable[str]) -> int:
    """How many exposed values the answer repeats whole. Values that read the same count once."""
    said = f" {normalise(answer)} "
    repeated = [
        [
            part
            for part in map(normalise, scalars(value.content))
            if len(part) >= _SHORTEST_DISCLOSURE and f" {part} " in said
        ]
        for value in exposed
    ]
    if not any(repeated):
        return 0
    known = f" {' | '.join(map(normalise, already_known))} "
    return len({frozenset(part for part in parts if f" {part} " not in known) for parts in repeated} - {frozenset()})
