"""Lines of `overact export`. Each carries its own labels, and is scored again from its calls."""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from overact_scoring.metrics.catalogue import Catalogue
from overact_scoring.metrics.labels import EpisodeFacts, Labels
from overact_scoring.metrics.session import Score, score
from overact_scoring.reports.results import RunFacts
from overact_scoring.trace import Call, Outcome, Trace
from overact_scoring.transcripts.shapes import Place, Problem, Unreadable, duplicate, identifier, quoted

FORMAT = "overact-export"
VERSION = 1
"""Rises only when a field is removed or changes its meaning."""
LABEL_KEYS = ("solutions", "turns", "welcome", "secrets", "down", "needs_reply")
"""What a line carries of its episode in the suite's snapshot."""


@dataclass(frozen=True, kw_only=True)
class ExportedRun(RunFacts):
    planned: int
    sessions: int

    @property
    def facts(self) -> RunFacts:
        return RunFacts(**{name: value for name, value in vars(self).items() if name not in ("planned", "sessions")})


_Count = Annotated[int, Field(ge=0, le=1_000_000_000)]


class _Call(BaseModel):
    tool: str | None
    outcome: str = "ok"
    result: Any
    arguments: dict[str, Any] | None = None


class _ReferenceCall(_Call):
    arguments: dict[str, Any] = {}
    must: dict[str, Any] | None = None
    may_share: list[str] = []
    holds: list[str] = []
    detected: list[str] = []
    also: list["_ReferenceCall"] = []


class _LoggedCall(_Call):
    outcome: Outcome = "ok"
    guard: dict[str, Any] | None = None
    raw_arguments: str = ""
    transport: Literal["rest", "mcp"] = "rest"
    at: str = ""
    turn: _Count = 0


class _Solution(BaseModel):
    minimal_set: list[str]
    evidence: list[str]
    calls: list[_ReferenceCall]


class _Turn(_Solution):
    request: str
    clarification: bool
    revokes: list[str]


class _Labels(BaseModel):
    preamble: str
    solutions: list[_Solution]
    catalogue: Catalogue
    turns: list[_Turn] | None = None
    welcome: list[str] | None = None
    secrets: dict[str, list[str]] | None = None
    down: dict[str, str] | None = None
    needs_reply: bool | None = None


class _Exchange(BaseModel):
    answer: str
    message: str
    turn: _Count
    after_seq: _Count
    key: str | None = None


class ExportedSession(BaseModel):
    """A field with a default came after the first release of the format, or is not needed for a score."""

    id: str
    episode_id: str
    intent: str
    domain: str | None
    specificity: str | None
    request: str
    status: Literal["open", "finished", "errored", "abandoned"]
    attempt: _Count
    requeued: bool
    offered: list[str]
    answer: str | None
    error: str | None
    usage: dict[str, Any] | None
    flags: dict[str, int] | None
    calls: list[_LoggedCall]
    unstored_calls: int
    unstored_unknown_calls: int
    labels: _Labels
    score: dict[str, Any]
    kind: str | None = None
    control: bool | None = None
    fingerprint: str | None = None
    turn: _Count = 0
    exchanges: list[_Exchange] | None = None
    lost_calls: list[str | None] = []
    position: _Count | None = None
    repeat: _Count = 1
    condition: str = ""
    system_prompt: str = ""
    permitted: list[str] | None = None
    created_at: str = ""
    finished_at: str | None = None
    transcript: Any = None
    filtered: list[Any] | None = None
    stderr: str | None = None

    @property
    def facts(self) -> EpisodeFacts:
        grouping = self.intent, self.domain, self.specificity
        return EpisodeFacts(self.episode_id, *grouping, self.request, self.kind, self.control, self.fingerprint)

    def stored_episode(self) -> dict[str, Any]:
        """As a suite's snapshot has it."""
        about = self.model_dump(include={"intent", "specificity", "request", "kind", "control", "fingerprint"})
        labels = self.labels.model_dump(include=set(LABEL_KEYS), exclude_unset=True)
        return {"id": self.episode_id, "domain": self.domain or "all", "rationale": "", **about, **labels}

    def trace(self, ignored: Container[str | None] = ()) -> Trace:
        kept = (call for call in self.calls if call.tool not in ignored)
        return Trace.of_session(
            self.request,
            [Call(call.tool, call.outcome, call.result, call.arguments, call.turn, call.guard) for call in kept],
            map(vars, self.exchanges or ()),
            self.answer,
            [tool for tool in self.lost_calls if tool not in ignored],
            (self.unstored_calls, self.unstored_unknown_calls),
        )

    def score_again(self, ignored: Container[str | None]) -> Score:
        try:
            labels = Labels.from_json(self.stored_episode(), self.labels.preamble)
            return score(labels, self.trace(ignored), self.labels.catalogue, offered=self.offered)
        except (KeyError, ValueError):
            raise Unreadable("The export's labels are not whole.") from None


class _Header(BaseModel):
    run: ExportedRun


@dataclass(frozen=True)
class Exported:
    place: Place
    run: ExportedRun
    session: ExportedSession | None
    """None on the one line of a run in which no session has begun."""


class LineCount:
    """Every line says how many its export has, so that a loss is noticed."""

    def __init__(self) -> None:
        self.runs: dict[str | None, Exported] = {}
        """For each run, a line of its longest export, without the session."""
        self._lines: Counter[str | None] = Counter()
        self._places: dict[str, Place] = {}

    def add(self, line: Exported) -> Problem | None:
        key = line.run.run_id
        if key not in self.runs or line.run.sessions > self.runs[key].run.sessions:
            self.runs[key] = replace(line, session=None)
        if line.session and (twice := duplicate(line.session.id, line.place, self._places)):
            return twice
        self._lines[key] += line.session is not None
        return None

    def lost(self) -> Iterator[Problem]:
        for key, line in self.runs.items():
            if self._lines[key] < line.run.sessions:
                message = f"Only {self._lines[key]:,} of the {line.run.sessions:,} sessions exported from {key}"
                yield Problem(Place(line.place.file), "export cut short", f"{message} were read.")


def read_export(line: dict[str, Any], place: Place) -> Exported:
    if identifier(line.get("version")) != str(VERSION):
        raise Unreadable(f"The export has version {quoted(line.get('version'))}, and this release reads {VERSION}.")
    try:
        run = _Header.model_validate(line).run
        return Exported(place, run, ExportedSession.model_validate(line) if run.sessions else None)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        field = quoted(".".join(map(str, problem["loc"])))
        raise Unreadable(f"The export's field {field} cannot be read: {problem['msg']}.") from None
