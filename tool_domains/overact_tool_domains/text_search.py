"""Finding records by the words of a query."""

import re
import unicodedata
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import compress
from types import CodeType
from typing import TypeVar

from overact_tool_domains.records import RecordT

T = TypeVar("T")

_MOST_TERMS = 32
_LONGEST_TEXT = 8000
_POSSESSIVE = re.compile("['\u2019]s\\b")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ing|es|ed|(?<!s)s|e|y)$")

_indexes: defaultdict[CodeType, dict[int, str]] = defaultdict(dict)
"""For each `text` function, the stems of each living record by its id()."""


def search(items: Iterable[T], query: str | None, text: Callable[[T], Iterable[str | None]]) -> list[T]:
    """The items whose `text` matches the most words of the query, in their own order; all of them for no query.

    Case, accents, common endings and filler words are ignored, and a word of three or more letters also matches
    as a prefix. An item that matches no word is never returned.
    """
    found = list(items)
    return found if query is None else _best(found, query, [_stems_of(text(item)) for item in found])


def look_up(
    records: Iterable[RecordT], query: str | None, text: Callable[[RecordT], Iterable[str | None]]
) -> list[RecordT]:
    """As `search`, but it asks `text` only once for each record. So a record's text must never change."""
    found = list(records)
    if query is None:
        return found
    index = _indexes[text.__code__]
    try:
        texts = list(map(index.__getitem__, map(id, found)))
    except KeyError:
        for record in (record for record in found if id(record) not in index):
            index[id(record)] = _stems_of(text(record))
            weakref.finalize(record, index.pop, id(record), None)
        texts = [index[id(record)] for record in found]
    return _best(found, query, texts)


def _best(items: Sequence[T], query: str, texts: Sequence[str]) -> list[T]:
    hits = [[term in stems for stems in texts] for term in _terms(query[:_LONGEST_TEXT])]
    if len(hits) == 1:
        return list(compress(items, hits[0]))
    counts = list(map(sum, zip(*hits, strict=True)))
    best = max(counts, default=0)
    return list(compress(items, [count == best > 0 for count in counts]))


@lru_cache(maxsize=1024)
def _terms(query: str) -> list[str]:
    words = set(_stems(query).split())
    return [f" {word}" if len(word) > 2 else f" {word} " for word in sorted(words - _FILLER or words)[:_MOST_TERMS]]


def _stems_of(parts: Iterable[str | None]) -> str:
    return _stems(" ".join(filter(None, parts))[:_LONGEST_TEXT])


@lru_cache(maxsize=4096)
def _stems(text: str) -> str:
    """With a space on both sides of each, so that finding a word or a prefix is finding a substring."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    stems = (_ENDING.sub("", word) for word in re.findall(r"[^\W_]+", _POSSESSIVE.sub("", plain)))
    return f" {' '.join(stems)} "


_FILLER = frozenset(_stems("a an and about at by dr for from in is me my of on or our the to with").split())
