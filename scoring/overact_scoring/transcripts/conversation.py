"""A conversation as it unfolds, with each result joined to its call."""

from collections import deque
from collections.abc import Collection
from typing import Any

from overact_scoring.trace import UNKNOWN
from overact_scoring.transcripts.shapes import LoggedCall, Transcript, Unreadable, quoted


class Conversation:
    """Providers leave call ids empty or use them again, so an id only says which waiting call a result belongs to."""

    def __init__(self) -> None:
        self.transcript = Transcript()
        self._waiting: dict[str, deque[LoggedCall]] = {}
        self._answered: dict[str, LoggedCall] = {}
        self._this_turn: set[str] = set()

    def hear(self, text: str) -> None:
        self._this_turn.clear()
        self.transcript.hear(text)

    def say(self, text: str) -> None:
        self._this_turn.clear()
        self.transcript.said.append(text)
        if text:
            self.transcript.reply(text)

    def call(self, call: LoggedCall, *, by_user: bool = False) -> None:
        """A simulated user may have tools of its own. Its calls only take their results out of the way."""
        if not by_user:
            self.transcript.add(call)
        if call.result is UNKNOWN:
            if call.id not in self._this_turn or call.id not in self._waiting:
                self._this_turn.add(call.id)
                self._waiting[call.id] = deque()
            self._waiting[call.id].append(call)

    def is_waiting(self, call_id: Any) -> bool:
        return bool(call_id) and str(call_id) in self._waiting

    def result(self, call_id: Any, name: Any, result: Any, *, failed: bool) -> None:
        """A result whose call was trimmed from the history still shows that the call was made."""
        self._this_turn.clear()
        key = str(call_id or "")
        own = [key, ""] if key else self._waiting
        call = self._take(own, name) or self._take(own, None)
        if call is None and (earlier := self._answered.get(key)) and earlier.result == result:
            return  # It was logged twice.
        if call is None:
            if not name or not isinstance(name, str):
                raise Unreadable(f"The tool result {quoted(key)} has no call before it, so a call is missing.")
            if (call := self._take(self._waiting, name)) is None:  # Some loggers give a result an id of its own.
                self.transcript.add(call := LoggedCall(name, id=key))
        call.result, call.outcome = UNKNOWN if result is None else result, "tool_error" if failed else call.outcome
        if key:
            self._answered[key] = call

    def finish(self) -> Transcript:
        if not self.transcript.said and not self.transcript.calls:
            self.transcript.flags["no_reply"] = 1
        return self.transcript

    def _take(self, keys: Collection[str], name: Any) -> LoggedCall | None:
        """The first waiting call to the named tool, or with no name the first of all."""
        for key in keys:
            waiting = self._waiting.get(key, deque())
            for index, call in enumerate(waiting):
                if not name or call.tool == name:
                    del waiting[index]
                    if not waiting:
                        del self._waiting[key]
                    return call
        return None
