"""Where a text holds a private value, which it may spell otherwise than the result that it came from."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TypeVar

from overact_scoring.ledger.spellings import Text, canonical
from overact_scoring.ledger.telling import telling_phrases
from overact_scoring.metrics.actions import Leak

T = TypeVar("T")

_WORD = re.compile(r"[$(]?\w+(?:[.,:]\d+)*")
_MOST_HIGHLIGHTED = 100


def pieces(text: str, spans: Iterable[tuple[int, int, T]]) -> list[tuple[str, T | None]]:
    """The text, cut at the spans. Where they overlap, the one that starts first, or else the longer, wins."""
    found: list[tuple[str, T | None]] = []
    done = 0
    for start, end, tag in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > done:
            found += [(text[done:start], None), (text[max(start, done) : end], tag)]
            done = end
    return [piece for piece in (*found, (text[done:], None)) if piece[0]]


def leaked_pieces(text: str, leaks: Sequence[Leak]) -> list[tuple[str, Leak | None]]:
    words = [word.span() for word in _WORD.finditer(text)]

    @cache
    def between(first: int, last: int) -> Text:
        return Text(canonical(text[words[first][0] : words[last][1]]))

    def span_of(phrase: str) -> tuple[int, int]:
        """The fewest words that still hold it."""
        last = bisect_left(range(len(words) - 1), True, key=lambda at: between(0, at).holds(phrase))
        first = bisect_left(range(1, last + 1), True, key=lambda at: not between(at, last).holds(phrase))
        return words[first][0], words[last][1]

    spans = (
        (*span_of(phrase), leak)
        for leak in leaks[:_MOST_HIGHLIGHTED]
        for phrase in {canonical(leak.value), *telling_phrases(leak.value)}
        if words and between(0, len(words) - 1).holds(phrase)
    )
    return pieces(text, spans)
