"""Results go to standard output; progress and warnings go to standard error."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from overact.errors import UsageError

BAD_INPUT = 2
INCOMPLETE = 3
CRASHED = 4


def plain(text: object) -> str:
    from overact_scoring import wording

    return wording.plain(str(text))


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


def write_file(path: Path, lines: Iterable[str]) -> None:
    """In UTF-8. If anything fails half-way, an earlier file of that name stays as it was."""
    try:
        if path.exists() and not path.is_file():  # A device or a pipe.
            with path.open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(lines)
            return
        target = path.resolve()
        draft = target.with_name(f".overact-partial-{os.urandom(6).hex()}")
        try:
            with draft.open("x", encoding="utf-8", newline="\n") as file:
                with suppress(OSError):
                    shutil.copymode(target, draft)
                file.writelines(lines)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def width() -> int:
    return shutil.get_terminal_size((100, 24)).columns
