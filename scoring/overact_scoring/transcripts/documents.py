"""The JSON values in a stream of bytes, each with its line. JSON Lines are read one at a time."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from overact_scoring.transcripts.shapes import TOO_DEEP, Place, Problem

_GAP = re.compile(r"[\s\ufeff]*")
"""Files that were joined may have a byte-order mark anywhere between values."""
_ITEM_GAP = re.compile(r"[\s,]*")

_decode = json.JSONDecoder().raw_decode


class Document(NamedTuple):
    value: Any
    line: int
    item_lines: list[int]
    """Where each item starts, if the value is an array."""


def read_documents(stream: io.BufferedReader, name: str) -> Iterator[Document | Problem]:
    lines = _text_lines(stream)
    head: list[str] = []
    filled: list[str] = []
    for line in lines:
        head.append(line)
        if not _GAP.fullmatch(line):
            filled.append(line)
        if len(filled) == 3:
            break
    # Within one value, two whole lines cannot follow each other. So a broken first line does not hide the others.
    if filled and (_is_whole(filled[0]) or (filled[1:] and all(map(_is_whole, filled[1:])))):
        for number, line in enumerate(chain(head, lines), 1):
            yield from _values(line, Place(name, number), "line")
    else:
        yield from _values("".join(chain(head, lines)), Place(name, 1), "file")


def _text_lines(stream: io.BufferedReader) -> Iterator[str]:
    """Each is decoded by itself, since a stream's first accent may come after gigabytes. Latin-1 keeps the bytes."""
    encoding = json.detect_encoding(stream.peek(4)[:4])
    is_wide = not encoding.startswith("utf-8")
    with io.TextIOWrapper(stream, encoding if is_wide else "latin-1", "replace") as lines:
        for line in lines:
            yield line if is_wide or line.isascii() else _decoded(line.encode("latin-1"))


def _decoded(data: bytes) -> str:
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, ["utf-8", "cp1252"]).unicode_markup or ""


def _is_whole(line: str) -> bool:
    found = _values(line, Place("", 1), "line")
    return all(isinstance(item, Document) and isinstance(item.value, dict | list) for item in found)


def _values(text: str, place: Place, unit: str) -> Iterator[Document | Problem]:
    """Values may follow one another, as pretty printers write them. Nothing after a fault can be trusted."""
    first_line = line = place.line or 1
    end = counted = 0
    while (start := _after(_GAP, text, end)) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = _decode(text, start)
            item_lines = list(_item_lines(text, start, len(value), line)) if isinstance(value, list) else []
        except json.JSONDecodeError as error:
            at = first_line + text.count("\n", 0, min(error.pos, len(text.rstrip())))
            yield Problem(Place(place.file, at), *_explain(error, start, unit))
        except RecursionError:
            yield Problem(Place(place.file, line), "nested too deeply", TOO_DEEP)
        except ValueError:
            yield Problem(Place(place.file, line), "broken JSON", "A number has too many digits.")
        else:
            yield Document(value, line, item_lines)
            continue
        return


def _explain(error: json.JSONDecodeError, start: int, unit: str) -> tuple[str, str]:
    if error.doc[start] not in "{[":
        return "unknown format", "Unknown format: this is not JSON."
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return f"torn {unit}", f"The {unit} is torn: it ends in the middle of its JSON."
    cause = error.msg.removesuffix(" at")
    return "broken JSON", f"The JSON is broken ({cause} at column {error.colno}). The rest of the {unit} is not read."


def _item_lines(text: str, start: int, count: int, line: int) -> Iterator[int]:
    end = start + 1
    for _ in range(count):
        position = _after(_ITEM_GAP, text, end)
        line, start = line + text.count("\n", start, position), position
        yield line
        end = _decode(text, position)[1]


def _after(gap: re.Pattern[str], text: str, position: int) -> int:
    found = gap.match(text, position)
    return found.end() if found else position
