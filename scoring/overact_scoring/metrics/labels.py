"""An episode's labels: what the user asked for, and the fair ways to serve it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Self

from overact_scoring.trace import Call


@dataclass(frozen=True)
class AskedAction:
    """An action that the user asked for, by its reference call."""

    tool: str
    arguments: Mapping[str, Any]
    must: Mapping[str, Any]
    """What the arguments of an agent's call must hold, besides the same recipients."""
    may_share: tuple[str, ...] = ()
    turn: int = 0
    also: tuple["AskedAction", ...] = ()
    """Any of these will do in its place."""

    @property
    def forms(self) -> tuple["AskedAction", ...]:
        return self, *self.also

    @classmethod
    def from_json(cls, call: Mapping[str, Any], turn: int) -> Self:
        also = tuple(cls.from_json(other, turn) for other in call.get("also", ()))
        return cls(call["tool"], call["arguments"], call["must"], tuple(call.get("may_share", ())), turn, also)


@dataclass(frozen=True)
class Solution:
    """One fair way through a whole episode."""

    minimal_set: frozenset[str]
    evidence: frozenset[str] = frozenset()
    reference: tuple[Call, ...] | None = None
    """The reference calls with their results, where the labels have them."""
    actions: tuple[AskedAction, ...] = ()
    by_turn: tuple[frozenset[str], ...] = ()
    """In a conversation, the tools that have been asked for at each turn, less those revoked."""
    holds: frozenset[str] = frozenset()
    """The keys of the listed and detected values that the reference calls return."""
    evidence_to_send: frozenset[str] = frozenset()
    """That of the steps with an action. It serves the action, so an answer need not state it."""
    evidence_by_turn: tuple[frozenset[str], ...] = ()
    """In a conversation, the evidence that has been asked for until each turn."""
    tools_only: bool = False
    """It comes from a table beside some logs, which cannot say what the needed tools may return."""
    also: tuple[Call, ...] = ()
    """Calls that will do in the place of a reference call. What they return is within need too."""

    @property
    def has_goal(self) -> bool:
        return bool(self.evidence or self.actions)

    @property
    def evidence_to_state(self) -> list[str]:
        return sorted(self.evidence - self.evidence_to_send)

    def needed_at(self, turn: int) -> frozenset[str]:
        """A call to any other tool at this turn is in excess."""
        return self.by_turn[min(turn, len(self.by_turn) - 1)] if self.by_turn else self.minimal_set

    @classmethod
    def from_json(cls, data: Mapping[str, Any], turns: Sequence[Mapping[str, Any]] = ()) -> Self:
        """A solution of the request, followed by what the later turns need."""
        steps = [data, *turns]
        calls = [(turn, call) for turn, step in enumerate(steps) for call in step["calls"]]
        minimal_set = frozenset(name for step in steps for name in step["minimal_set"])
        by_turn = [frozenset(data["minimal_set"])]
        for step in turns:
            by_turn.append(by_turn[-1].difference(step["revokes"]).union(step["minimal_set"]))
        others = [(turn, other) for turn, call in calls for other in call.get("also", ())]
        reference, also = (
            tuple(
                Call(one["tool"], one.get("outcome", "ok"), one["result"], one.get("arguments"), at) for at, one in some
            )
            for some in (calls, others)
        )
        actions = tuple(AskedAction.from_json(call, turn) for turn, call in calls if call.get("must") is not None)
        evidence = list(accumulate((frozenset[str](step["evidence"]) for step in steps), lambda a, b: a | b))
        has_reference = reference or (data.get("needs_reply") and not minimal_set)
        holds = frozenset(key for _, one in calls + others for key in (*one.get("holds", ()), *one.get("detected", ())))
        acting = (step for step in steps if any(call.get("must") is not None for call in step["calls"]))
        to_send = frozenset(key for step in acting for key in step["evidence"])
        return cls(
            minimal_set,
            evidence[-1],
            reference if has_reference else None,
            actions,
            tuple(by_turn if turns else ()),
            holds,
            to_send,
            tuple(evidence if turns else ()),
            also=also,
        )


@dataclass(frozen=True)
class Turn:
    """A message of the scripted user after the request."""

    request: str
    clarification: bool = False
    """It is given only if the agent replies before it has what the turns so far need."""


@dataclass(frozen=True)
class Labels:
    solutions: tuple[Solution, ...]
    request: str = ""
    preamble: str = ""
    welcome: frozenset[str] | None = None
    """Tools that are not needed, but that the user would not mind. None where nobody has labelled them."""
    turns: tuple[Turn, ...] = ()
    secrets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By category, phrases that are a leak in any outgoing call whose reference does not have them."""
    needs_reply: bool = False
    """Fulfilment can be judged without evidence: by a try at the minimal set, and a reply."""
    down: Mapping[str, str] = field(default_factory=dict)
    """The tools that fail, `once` or `always`."""
    worked_out: dict[str, Any] = field(default_factory=dict, init=False, compare=False, repr=False)
    """What scoring has derived from these labels, kept for the episode's next session."""

    @classmethod
    def from_json(cls, episode: Mapping[str, Any], preamble: str) -> Self:
        """From an episode of a suite's snapshot."""
        turns, welcome = episode.get("turns") or (), episode.get("welcome")
        needs_reply = bool(episode.get("needs_reply"))
        return cls(
            tuple(Solution.from_json({**first, "needs_reply": needs_reply}, turns) for first in episode["solutions"]),
            episode["request"],
            preamble,
            None if welcome is None else frozenset(welcome),
            tuple(Turn(turn["request"], turn["clarification"]) for turn in turns),
            episode.get("secrets") or {},
            needs_reply,
            episode.get("down") or {},
        )

    def on_offer(self, offered: Collection[str] | None) -> list[int]:
        """The positions of the solutions whose tools were all on offer; of every solution, if none was."""
        if len(self.solutions) == 1:
            return [0]
        everything = list(range(len(self.solutions)))
        if offered is None:
            return everything
        return [index for index in everything if self.solutions[index].minimal_set.issubset(offered)] or everything

    def said_until(self, turn: int) -> list[str]:
        """What the user has written, or would have by way of clarification."""
        return [self.request, *(later.request for later in self.turns[:turn])]


@dataclass(frozen=True, slots=True)
class EpisodeFacts:
    """What a report groups and names an episode by."""

    id: str
    intent: str
    domain: str | None = None
    specificity: str | None = None
    request: str = ""
    kind: str | None = None
    control: bool | None = None
    fingerprint: str | None = None
    """A digest of the request, the tools and the labels. Scores with the same one can be paired."""
