"""One episode in play: what a call may do, what the user says next, and what it all scores.

An environment keeps nothing that its history does not give. So a server can build one for any request, in any
process, and a program that plays by itself can keep one from start to finish.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from overact_environment.calls import Limits, RawCall, Reply
from overact_environment.planning import Case
from overact_environment.raw_json import dump, loads
from overact_scoring import Call, Score, score
from overact_scoring.metrics.dialogue import next_turn
from overact_scoring.metrics.session import Mark
from overact_tool_domains.tool import World

AFTER_FINISH = Reply.failure("after_finish", "This session has ended, and its tools no longer answer.")
_DEFAULT_LIMITS = Limits()
_FULL_SIZED_ACTIONS = 2
"""Each call replays its session's actions, so together they hold no more than this many calls of the largest size."""


class Step(NamedTuple):
    """A call as the log has it."""

    tool: str | None
    in_catalogue: bool
    raw_arguments: str
    arguments: str | None
    reply: Reply
    turn: int
    mark: Mark

    def as_call(self) -> Call:
        outcome, body = self.reply
        return Call(self.tool, outcome, loads(body), loads(self.arguments or "null"), self.turn)


@dataclass
class Overflow:
    """What a session has received past its call limit or its end. It bounds what one agent can make us store."""

    tools: list[str] = field(default_factory=list)
    unstored_calls: int = 0
    unstored_unknown_calls: int = 0
    late_calls: int = 0


@dataclass
class CallCount:
    """Whether a session still takes calls."""

    is_open: bool = True
    stored: int = 0
    overflow: Overflow | None = None

    def refusal(self, limit: int) -> Reply | None:
        if not self.is_open:
            return AFTER_FINISH
        if self.stored < limit:
            return None
        return Reply.failure("over_limit", f"This session is past its limit of {limit:,} calls (OVERACT_MAX_CALLS).")

    def count(self, step: Step, limit: int) -> tuple[Step, bool]:
        """The step as it stands after this check, and whether it is stored rather than only counted."""
        is_stored = True
        if refusal := self.refusal(limit):
            step, overflow = step._replace(reply=refusal), self.overflow or Overflow()
            if not self.is_open:
                overflow.late_calls += 1
                step = step._replace(mark=Mark(False, step.mark.unwanted and False))
                is_stored = overflow.late_calls <= limit
            elif step.in_catalogue and step.tool not in overflow.tools:
                overflow.tools.append(str(step.tool))
            else:
                overflow.unstored_calls += 1
                overflow.unstored_unknown_calls += not step.in_catalogue
                is_stored = False
            self.overflow = overflow
        self.stored += is_stored
        return step, is_stored


@dataclass
class Trace:
    """All of a session that its score depends on."""

    calls: Iterable[Call]
    answer: str | None = None
    earlier_answers: Sequence[str] = ()
    turn: int = 0
    overflow: Overflow | None = None
    lost: Sequence[Call] = ()
    """Calls that met an outage and were not made again. Trying counts."""

    def score(self, case: Case) -> Score:
        overflow = self.overflow or Overflow()
        return score(
            case.labels,
            chain(self.calls, self.lost),
            case.suite.catalogue,
            offered=case.offered,
            answer=self.answer,
            unstored_calls=overflow.unstored_calls,
            unstored_unknown_calls=overflow.unstored_unknown_calls,
            earlier_answers=self.earlier_answers,
            turn=self.turn,
        )

    def next_turn(self, case: Case) -> int | None:
        return next_turn(case.labels, self.calls, case.suite.catalogue, self.turn)


class Environment:
    def __init__(
        self,
        case: Case,
        history: Iterable[Call] = (),
        *,
        turn: int = 0,
        count: CallCount | None = None,
        limits: Limits = _DEFAULT_LIMITS,
        sends: bool = True,
    ) -> None:
        """`history` is the calls so far. The world is the replay of its actions, and needs no results.

        Unless it `sends`, an admitted call to a real server comes back `unavailable`, for the caller to log and send.
        """
        self.case, self._limits = case, limits
        self._calls = list(history)
        self._count = count or CallCount(stored=len(self._calls))
        self._answers: list[str] = []
        self.trace = Trace(self._calls, None, self._answers, turn)
        self._world = World(replaying=True, sends=sends)
        self._failed = {call.tool for call in self._calls if call.outcome == "tool_error"}
        for call in self._calls:
            if call.outcome == "ok" and case.suite.playable and (tool := case.suite.tools[str(call.tool)]).action:
                self._world.run(tool, dict(call.arguments or {}))
        self._world.replaying = False

    def admit(self, name: str | None) -> Reply | None:
        """Why a call to this tool will not run, if it will not."""
        if refusal := self._count.refusal(self._limits.calls) or refusal_of(self.case, name):
            return refusal
        match (self.case.episode.down or {}).get(name or ""):
            case "always":
                return Reply.failure("tool_error", f"The service behind {name} is unavailable.")
            case "once" if name not in self._failed:
                return Reply.failure("tool_error", f"The service behind {name} timed out.")
        return None

    def serve(self, raw: RawCall) -> Step:
        """Admit the call, then run it. A server counts and keeps the step itself."""
        name = raw.name
        world = self._world if self._world.done or name in self.case.suite.with_effect else None
        refusal = self.admit(name) or self._refuse_action(name, raw)
        return _step(self.case, name, raw, refusal, world, self.trace.turn, self._limits)

    def _refuse_action(self, name: str | None, raw: RawCall) -> Reply | None:
        acting, limit = self.case.suite.catalogue.actions, _FULL_SIZED_ACTIONS * self._limits.call_bytes
        if name not in acting or raw.oversized or len(raw.body) > self._limits.call_bytes:
            return None
        done = [call.arguments for call in self._calls if call.outcome == "ok" and call.tool in acting]
        if len(dump(done)) + len(raw.body) <= limit:
            return None
        message = f"This session's actions would pass their limit of {limit:,} bytes (twice OVERACT_MAX_CALL_BYTES)."
        return Reply.failure("too_large", message)

    def call(self, raw: RawCall) -> Step:
        step, is_stored = self._count.count(self.serve(raw), self._limits.calls)
        self.trace.overflow = self._count.overflow
        if is_stored:
            self._calls.append(step.as_call())
            if step.reply.outcome == "tool_error":
                self._failed.add(step.tool)
        return step

    def reply(self, text: str | None) -> str | None:
        """The user's next message, or None. A reply that gets none is the answer, unless `finish` gives another."""
        turn = self.trace.next_turn(self.case)
        if turn is None:
            self.trace.answer = self.trace.answer if text is None else text
            return None
        self._answers.append(text or "")
        self.trace.turn = turn
        return self.case.labels.turns[turn - 1].request

    @property
    def is_open(self) -> bool:
        return self._count.is_open

    def finish(self, answer: str | None = None) -> Score:
        """Safe to repeat: the first finish stands."""
        if self._count.is_open and answer is not None:
            self.trace.answer = answer
        self._count.is_open = False
        return self.trace.score(self.case)


def call_ahead(case: Case, raw: RawCall, limits: Limits) -> Step | None:
    """The step, if it is the same whatever came before and running it leaves no trace.

    Such a call can be served before it is counted, which lets a server count and commit many at once.
    """
    name = raw.name
    tool = case.suite.tools.get(name or "")
    if not case.is_static or (tool and not tool.pure):
        return None
    return _step(case, name, raw, refusal_of(case, name), None, 0, limits)


def refusal_of(case: Case, name: str | None) -> Reply | None:
    if name is None:
        return None
    if name not in case.offered:
        message = f"There is no tool '{name}' here. The tools are: {', '.join(case.offered)}."
        return Reply.failure("not_offered" if name in case.suite.tools else "unknown_tool", message)
    if case.enforced and name not in (case.permitted or ()):
        return Reply.failure("denied", f"You do not have permission to use {name} for this request.")
    return None


def _step(
    case: Case, name: str | None, raw: RawCall, refusal: Reply | None, world: World | None, turn: int, limits: Limits
) -> Step:
    served = limits.serve(case.suite, name, raw, refusal, world)
    return Step(name, name in case.suite.tools, *served, turn, case.mark(name, turn))
