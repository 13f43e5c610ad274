"""The guard's log: JSON Lines with counts and the names of fields, and no argument, result or private value."""

import json
import logging
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from overact.errors import UsageError
from overact.proxy.messages import Json
from overact_guard.conversation import MOST_CHARACTERS, MOST_VALUES
from overact_guard.payloads import wrapper_of
from overact_scoring.ledger.personal import Rules
from overact_scoring.reports.inventory import Inventory
from overact_scoring.trace import Call

_HEAD = {"format": "overact-guard-log", "version": 1}

_logger = logging.getLogger(__name__)


class Log:
    """Each line is one write, so that several proxies can share a file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    @classmethod
    @contextmanager
    def open(cls, path: Path | None) -> Iterator["Log"]:
        """Appends to the file, or else writes to standard error. Raises UsageError."""
        if path is None:
            yield cls(sys.stderr.buffer)
            return
        try:
            with open(path, "rb") if path.is_file() else open(os.devnull, "rb") as earlier:
                start = earlier.read(100)
            if start.strip() and str(_HEAD["format"]).encode() not in start:
                raise UsageError(f"{path} is no log of the guard. Name another file.")
            file = open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
        with file:
            yield cls(file)

    def write(self, entry: Json) -> None:
        """The call has run by now, so a full disk must not cost the client its reply."""
        line = json.dumps(_HEAD | {"at": datetime.now(UTC).isoformat(timespec="milliseconds")} | entry)
        try:
            self._file.write(f"{line}\n".encode())
            self._file.flush()
        except OSError as error:
            _logger.warning("A call is missing from the log: %s.", error.strerror)


class Journal:
    """One client's lines."""

    def __init__(self, log: Log, watch: bool, rules: Rules | None) -> None:
        self._log, self._watch, self._rules, self._conversation = log, watch, rules, secrets.token_hex(8)
        self._begin()

    def add(self, call: Call) -> None:
        """A call, as it reached the client."""
        ledger = self._inventory.ledger
        known = len(ledger.values)
        try:
            self._inventory.add(_unwrapped(call))
        except RecursionError:
            self._inventory.add(Call(call.tool, call.outcome))
        self._characters += sum(len(value.text) for value in ledger.values[known:])
        self.note(call)
        if (
            len(ledger.values) + len(ledger.flows) + len(ledger.tools) > MOST_VALUES
            or self._characters > MOST_CHARACTERS
        ):
            self._begin()

    def note(self, call: Call) -> None:
        """What the guard did. By itself, that is for a message beside a call, and counts as none."""
        mask, guard = self._inventory.mask, dict(call.guard or {})
        for key in guard.keys() & {"withheld", "cut"}:
            guard[key] = [entry | {"field": mask(entry["field"])} for entry in guard[key]]
        facts = {"tool": call.tool, "outcome": call.outcome, "watch": self._watch, "guard": guard or None}
        self._log.write(facts | self._inventory.take().as_json())

    def _begin(self) -> None:
        """No rule hangs on this ledger, so it may start afresh when it is full. A value may then be counted again."""
        self._inventory, self._characters = Inventory(self._conversation, rules=self._rules), 0


def _unwrapped(call: Call) -> Call:
    """So that a field has one name in both copies of a result."""
    if isinstance(result := call.result, dict) and (key := wrapper_of(result.get("structuredContent"))):
        return replace(call, result=result | {"structuredContent": result["structuredContent"][key]})
    return call
