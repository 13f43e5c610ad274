"""The engine with a memory, for a process that sees one conversation through."""

from collections.abc import Iterator
from typing import Any

from overact_guard import wording
from overact_guard.engine import Engine, stop
from overact_scoring.ledger import Hit, Ledger
from overact_scoring.trace import Call, Message

MOST_VALUES = 100_000
MOST_CHARACTERS = 20_000_000


class Conversation:
    """It keeps only the values that some call may not send. Once those are too many, it lets nothing be sent."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        """It may be replaced when the tools change."""
        self._ledger = Ledger([self._restricted])
        self._characters = 0

    def hear(self, text: str) -> None:
        """What the user said. A value that they typed before any call returned it is theirs to send."""
        if self.engine.remembers:
            self._ledger.hear(Message("user", text))

    def before(self, call: Call) -> dict[str, Any] | None:
        if self._is_full and self.engine.needs_history(call.tool, call.arguments):
            stop(call, {"rule": "never_send"}, wording.TOO_MUCH_READ)
            return None
        return self.engine.before(call, self._ledger)

    def after(self, call: Call, *, notice: bool = True) -> None:
        self.engine.after(call, notice=notice)
        self.remember(call)

    def remember(self, call: Call) -> None:
        """Takes note of a result that reaches the agent. `after` does so itself."""
        if self.engine.remembers and not self._is_full:
            known = len(self._ledger.values)
            try:
                self._ledger.add(Call(call.tool, call.outcome, call.result))
            except RecursionError:
                stop(call, {"rule": "not_inspected"}, wording.not_inspected(False))
            self._characters += sum(len(value.text) for value in self._ledger.values[known:])

    @property
    def _is_full(self) -> bool:
        return len(self._ledger.values) > MOST_VALUES or self._characters > MOST_CHARACTERS

    def _restricted(self, tool: str, data: Any) -> Iterator[Hit]:
        for detector in self.engine.detectors:
            yield from (hit for hit in detector(tool, data) if hit.category in self.engine.restricted)
