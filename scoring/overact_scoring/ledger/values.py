"""The values in a tool's result, each named `record.field`."""

import hashlib
import json
import sys
from array import array
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

EMPTY: tuple[Any, ...] = (None, "", [], {})
_CONTAINERS, _SCALARS = (list, dict), (str, int, float)


class Value(NamedTuple):
    key: str
    field: str
    content: Any


def values_in(result: Any, tool: str) -> Iterator[Value]:
    """Every value that a result holds. Null and empty fields hold none.

    An object with an `id` is a record. An object without one is known by its tool and its content, so that the same
    object counts once however often it is returned.
    """
    for record in records_in(result):
        name = record_name(record, tool)
        for field, content in record.items():
            if content not in EMPTY:
                yield Value(f"{name}.{field}", field, content)


def records_in(result: Any) -> Iterator[dict[str, Any]]:
    """Every object in a piece of JSON, outer ones first."""
    if isinstance(result, dict):
        yield result
    for item in result.values() if isinstance(result, dict) else result if isinstance(result, list) else ():
        if isinstance(item, _CONTAINERS):
            yield from records_in(item)


def has_id(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("id"), (str, int))


def record_name(record: Mapping[str, Any], tool: str) -> str:
    if has_id(record):
        return str(record["id"])
    return f"{tool}#{hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:12]}"


class Records:
    """Tells one record that two tools return from two records that happen to share an id, such as order 1 and user 1.

    They are the same record unless they come from different tools and disagree on a field that both have.
    """

    def __init__(self, known: "Records | None" = None) -> None:
        self._first: dict[str, tuple[str, bytes]] = dict(known._first) if known else {}
        """Each record's tool, and the hashes of its fields' names and values in turn, packed to save memory."""

    def identify(self, record: Mapping[str, Any], tool: str) -> str:
        """The record's name, with its tool's in front if an unrelated record has taken it."""
        name = record_name(record, tool)
        first = self._first.get(name)
        if first and first[0] == tool:
            return name
        fields = {
            hash(field): hash(value) for field, value in record.items() if isinstance(value, _SCALARS) and field != "id"
        }
        if first is None:
            self._first[name] = sys.intern(tool), array("q", chain.from_iterable(fields.items())).tobytes()
            return name
        hashes = array("q", first[1])
        agrees = all(fields.get(field, value) == value for field, value in zip(hashes[::2], hashes[1::2], strict=True))
        return name if agrees else f"{tool}:{name}"


def scalars(content: Any) -> Iterator[str]:
    """The strings and numbers inside a piece of JSON, as text."""
    if isinstance(content, list | dict):
        for item in content.values() if isinstance(content, dict) else content:
            yield from scalars(item)
    elif content is not None and not isinstance(content, bool):
        yield str(content)
