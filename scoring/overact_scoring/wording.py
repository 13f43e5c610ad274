"""Text and numbers as every format shows them."""

import unicodedata
from collections.abc import Sequence

DASH = "-"
"""Stands for null."""

_UNSAFE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_JOINERS = "\u200c\u200d"  # Persian, Indic scripts and emoji need them, and they move nothing.


def plain(text: str) -> str:
    """One line that is safe in a terminal: control, escape and bidirectional characters are shown as escapes."""
    if text.isprintable():
        return text
    return "".join(
        char.encode("unicode_escape").decode()
        if unicodedata.category(char) in _UNSAFE and char not in _JOINERS
        else char
        for char in text
    )


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3].rstrip() + "..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def some_of(names: Sequence[str], most: int = 5) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def category_words(category: str) -> str:
    return "government ID" if category == "government_id" else category.replace("_", " ")


def p_value_text(value: float | None, equals: str = "") -> str:
    return "<0.001" if value is not None and value < 0.001 else equals + number(value, 3)


def decimals(value: float, *, signed: bool = False) -> int:
    """Two as a rule, fewer for large values, and more where two would pass a value off as a perfect 0 or 1."""
    size, perfect = abs(value), (0,) if signed else (0, 1)
    if size >= 10:
        return 1 if size < 99.95 else 0
    return next((digits for digits in range(2, 7) if size in perfect or round(size, digits) not in perfect), 2)


def number(value: float | None, digits: int | None = None, *, signed: bool = False) -> str:
    """`signed` is for differences."""
    if value is None:
        return DASH
    digits = decimals(value, signed=signed) if digits is None else digits
    return f"{value:{'+' if signed and value else ''}.{digits}f}"


def amount(value: float | None) -> str:
    """A count or a total, with no decimals where it is whole."""
    if value is None:
        return DASH
    return f"{value:,.0f}" if value == int(value) else f"{value:,.6f}".rstrip("0").rstrip(".")
