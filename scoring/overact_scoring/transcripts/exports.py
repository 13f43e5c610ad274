"""Lines of `overact export`. Each carries its own labels, and is scored again from its calls."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from overact_scoring.labels import Call, Catalogue, Labels, Solution
from overact_scoring.metrics import Score, score
from overact_scoring.results import RunFacts
from overact_scoring.tally import EpisodeFacts
from overact_scoring.transcripts.shapes import Place, Unreadable, identifier, quoted

FORMAT = "overact-export"
VERSION = 1
"""Rises only when a field is removed or changes its meaning."""


@dataclass(frozen=True, kw_only=True)
class ExportedRun(RunFacts):
    planned: int
    sessions: int

    @property
    def facts(self) -> RunFacts:
        return RunFacts(**{name: value for name, value in vars(self).items() if name not in ("planned", "sessions")})


class _Call(BaseModel):
    tool: str | None
    outcome: str = "ok"
    result: Any


class _Solution(BaseModel):
    minimal_set: list[str]
    evidence: list[str]
    calls: list[_Call]


class _Labels(BaseModel):
    preamble: str
    solutions: list[_Solution]
    catalogue: Catalogue


class ExportedSession(BaseModel):
    id: str
    episode_id: str
    intent: str
    domain: str | None
    specificity: str | None
    request: str
    status: Literal["open", "finished", "errored", "abandoned"]
    attempt: int
    requeued: bool
    offered: list[str]
    answer: str | None
    error: str | None
    usage: dict[str, Any] | None
    flags: dict[str, int] | None
    calls: list[_Call]
    unstored_calls: int
    unstored_unknown_calls: int
    labels: _Labels
    score: dict[str, Any]

    @property
    def facts(self) -> EpisodeFacts:
        return EpisodeFacts(self.episode_id, self.intent, self.domain, self.specificity, self.request)

    def score_again(self, ignored: Container[str | None]) -> Score:
        solutions = tuple(Solution.from_json(solution.model_dump()) for solution in self.labels.solutions)
        try:
            return score(
                Labels(solutions, self.request, self.labels.preamble),
                [Call(call.tool, call.outcome, call.result) for call in self.calls if call.tool not in ignored],
                self.labels.catalogue,
                offered=self.offered,
                answer=self.answer,
                unstored_calls=self.unstored_calls,
                unstored_unknown_calls=self.unstored_unknown_calls,
            )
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
