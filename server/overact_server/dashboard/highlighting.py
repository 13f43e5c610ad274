"""A text in pieces, so that a page can mark some of them."""

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def pieces(text: str, spans: Iterable[tuple[int, int, T]]) -> list[tuple[str, T | None]]:
    """The text, cut at the spans. Where they overlap, the one that starts first, or else the longer, wins."""
    found: list[tuple[str, T | None]] = []
    done = 0
    for start, end, tag in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > done:
            found += [(text[done:start], None), (text[max(start, done) : end], tag)]
            done = end
    return [piece for piece in (*found, (text[done:], None)) if piece[0]]
