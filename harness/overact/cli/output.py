"""Results go to standard output; progress and warnings go to standard error."""

import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import Any

BAD_INPUT = 2
INCOMPLETE = 3


def plain(text: object) -> str:
    from overact_scoring.rendering import text as rendering

    return rendering.plain(str(text))


def note(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)


def show(text: str) -> None:
    print(text.rstrip("\n"), flush=True)


def show_json(data: Any) -> None:
    show(json.dumps(data, indent=2))


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns as wide as their content, so that no id is ever cut."""
    cells = [list(header), *([plain(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    show("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))


def width() -> int:
    return shutil.get_terminal_size((100, 24)).columns
