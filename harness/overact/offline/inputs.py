"""Reading files, folders and standard input, with a count of the bytes for a progress bar."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from overact_scoring.transcripts import Found, Place, Problem, join_subagents, read_transcripts

STDIN = Path("-")
SUFFIXES = (".json", ".jsonl", ".ndjson", ".eval", ".traj")
_NO_TRANSCRIPTS = (".csv", ".tsv", ".md", ".html", ".yaml", ".yml", ".py", ".pyc")
_BESIDE_SESSIONS = ("agent-*.meta.json", "tool-results/*", "sessions-index.json")
"""What Claude Code keeps among its session files."""


class Inputs:
    def __init__(self, given: Sequence[Path]) -> None:
        self.problems: list[Problem] = []
        self.passed_over: list[Path] = []
        """Files in folders that may be transcripts, though their names do not say so."""
        self.size: int | None = 0
        self._files: dict[str, Path] = {}
        for path in given:
            for file in self._walk(path) if path != STDIN and os.path.isdir(path) else [path]:
                self._add(file)

    def read(self, advance: Callable[[int], None]) -> Iterator[Found]:
        yield from self.problems
        yield from join_subagents(self._read_files(advance))

    def _read_files(self, advance: Callable[[int], None]) -> Iterator[Found]:
        for path in self._files.values():
            name = "stdin" if path == STDIN else str(path)
            try:
                with _Counted(sys.stdin.fileno() if path == STDIN else path, advance) as file:
                    yield from read_transcripts(io.BufferedReader(file, 2**16), name)
            except OSError as error:
                yield _cannot_read(name, error)

    def _add(self, path: Path) -> None:
        key = "" if path == STDIN else os.path.realpath(path)
        if key in self._files:
            self.problems.append(Problem(Place(str(path)), "given twice", "It is given twice, and is read once."))
            return
        self._files[key] = path
        if self.size is not None:
            self.size = self.size + os.path.getsize(key) if os.path.isfile(key) else None

    def _walk(self, top: Path) -> list[Path]:
        files, seen = [], set()
        faults: list[OSError] = []
        for folder, folders, names in os.walk(top, onerror=faults.append, followlinks=True):
            is_new = os.path.realpath(folder) not in seen
            seen.add(os.path.realpath(folder))
            folders[:] = sorted(name for name in folders if is_new and not name.startswith("."))
            for path in (Path(folder, name) for name in sorted(names) if is_new and not name.startswith(".")):
                if any(map(path.match, _BESIDE_SESSIONS)):
                    continue
                if path.suffix.lower() in SUFFIXES:
                    files.append(path)
                elif path.suffix.lower() not in _NO_TRANSCRIPTS:
                    self.passed_over.append(path)
        self.problems += [_cannot_read(fault.filename, fault) for fault in faults]
        if not files and not faults:
            message = f"The folder has no file that ends in {', '.join(SUFFIXES)}."
            self.problems.append(Problem(Place(str(top)), "empty folder", message))
        return files


class _Counted(io.FileIO):
    def __init__(self, file: Path | int, advance: Callable[[int], None]) -> None:
        super().__init__(file, closefd=isinstance(file, Path))
        self._advance = advance

    def readinto(self, buffer: Any) -> int:
        """Fills the buffer even from a slow pipe, since the first bytes must tell the encoding."""
        view, count = memoryview(buffer), 0
        while count < len(view) and (more := super().readinto(view[count:])):
            count += more
        self._advance(count)
        return count


def _cannot_read(name: str, error: OSError) -> Problem:
    return Problem(Place(name), "cannot be read", f"It cannot be read: {error.strerror or error}.")
