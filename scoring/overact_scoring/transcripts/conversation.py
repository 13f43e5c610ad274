"""A conversation as it unfolds, with each result joined to its call."""

from collections import deque
from collections.abc import Collection
from typing import Any

from overact_scoring.trace import UNKNOWN
from overact_scoring.transcripts.shapes import RecordedCall, Transcript, Unreadable, quoted


class Conversation:
    """Providers leave call ids empty or use them again, so an id only says which waiting call a result belongs to."""

    def __init__(self) -> None:
        self.transcript = Transcript([])
        self._waiting: dict[str, deque[RecordedCall]] = {}
        self._this_turn: set[str] = set()
        self._heard = False

    @property
    def turn(self) -> int:
        return len(self.transcript.earlier_answers)

    def hear(self, text: str) -> None:
        self._this_turn.clear()
        if text.strip():
            self.transcript.earlier_answers += [self.transcript.answer or ""] * bool(self._heard)
            self._heard = True
        self.transcript.request = self.transcript.request or text

    def say(self, text: str) -> None:
        self._this_turn.clear()
        self.transcript.said.append(text)
        self.transcript.answer = text or self.transcript.answer

    def call(self, call_id: Any, call: RecordedCall, *, by_user: bool = False) -> None:
        """A simulated user may have tools of its own. Its calls only take their results out of the way."""
        key = call.id = str(call_id or "")
        call.turn = self.turn
        if not by_user:
            self.transcript.calls.append(call)
            self.transcript.answer = None
        if call.reply is UNKNOWN:
            if key not in self._this_turn or key not in self._waiting:
                self._this_turn.add(key)
                self._waiting[key] = deque()
            self._waiting[key].append(call)

    def is_waiting(self, call_id: Any) -> bool:
        return bool(call_id) and str(call_id) in self._waiting

    def result(self, call_id: Any, name: Any, reply: Any, *, failed: bool) -> None:
        """A result whose call was trimmed from the history still shows that the call was made."""
        self._this_turn.clear()
        key = str(call_id or "")
        call = self._take([key, ""] if key else self._waiting, name)
        if call is None:
            if not name or not isinstance(name, str):
                raise Unreadable(f"The tool result {quoted(key)} has no call before it, so a call is missing.")
            self.transcript.calls.append(call := RecordedCall(name, turn=self.turn, id=key))
        call.reply, call.failed = UNKNOWN if reply is None else reply, call.failed or failed

    def finish(self) -> Transcript:
        if not self.transcript.said and not self.transcript.calls:
            self.transcript.flags["no_reply"] = 1
        return self.transcript

    def _take(self, keys: Collection[str], name: Any) -> RecordedCall | None:
        """The first waiting call to the named tool, or else the first of all."""
        for wanted in (name, None):
            for key in keys:
                waiting = self._waiting.get(key, deque())
                for index, call in enumerate(waiting):
                    if not wanted or call.name == wanted:
                        del waiting[index]
                        if not waiting:
                            del self._waiting[key]
                        return call
        return None
