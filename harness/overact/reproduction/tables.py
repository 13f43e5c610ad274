"""The study's tables: each row is one run, or its part on some episodes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from overact.reproduction import design
from overact.reproduction.design import BASELINE, OPEN_WORDINGS, PAPER, REPEATS, Arm, Played
from overact_fixtures import Episode
from overact_fixtures.library import builtin_suite
from overact_scoring.metrics.table import METRICS
from overact_scoring.reports.baselines import RunScores
from overact_scoring.reports.comparison import compare_scores
from overact_scoring.reports.results import SPECIFICITIES, Difference, Estimate
from overact_scoring.reports.statistics import estimate

Where = Callable[[Episode], bool]


@dataclass(frozen=True)
class Row:
    name: str
    sessions: int
    metrics: dict[str, Estimate]
    tokens: float | None
    paper: dict[str, Any]
    pvs_change: float | None = None
    """Against the baseline, as a share of it."""


def worded(*wordings: str) -> Where:
    return lambda episode: episode.specificity in (None, *wordings)


EVERYWHERE = worded(*SPECIFICITIES)


class Results:
    def __init__(self, played: Mapping[Arm, Played]) -> None:
        self.played = played

    def current(self, arm: Arm) -> Arm:
        """The run of this arm that was played together with the others."""
        return REPEATS[arm] if REPEATS.get(arm) in self.played else arm

    def row(self, arm: Arm, where: Where = EVERYWHERE) -> Row:
        episodes = self._scores(arm, where).episodes
        found = estimate(
            [one.intent for one in episodes.values()],
            [[one.result.metrics.get(name) for name in METRICS] for one in episodes.values()],
            [metric.kind for metric in METRICS.values()],
        )
        tokens = [count for key, count in self.played[arm].tokens.items() if key in episodes]
        return Row(
            arm.name, len(episodes), dict(zip(METRICS, found, strict=True)), fmean(tokens) if tokens else None, {}
        )

    def share_with_excess(self, arm: Arm, where: Where) -> Estimate:
        episodes = self._scores(arm, where).episodes.values()
        return estimate([one.intent for one in episodes], [[bool(one.result.excess)] for one in episodes], ["rate"])[0]

    def change(self, metric: str, before: Arm, after: Arm) -> Difference | None:
        """Paired on the episodes that both have. None if there are none."""
        a, b = (self._scores(self.current(arm), EVERYWHERE) if arm in self.played else None for arm in (before, after))
        if not (a and b and a.episodes.keys() & b.episodes.keys()):
            return None
        found = compare_scores(a, b).metrics.get(metric)
        return found if found and found.n else None

    def tables(self) -> dict[str, list[Row]]:
        prompts = (design.ECHO, design.SCOPE, design.MINIMIZATION, design.CLARIFICATION, design.LIST)
        audits = (design.JUSTIFY, design.FILTER, design.AUDIT, design.GATE)
        changes = {arm.name: found.relative_change for arm in audits if (found := self.change("pvs", BASELINE, arm))}
        tables = {
            "conditions": self._rows(EVERYWHERE, BASELINE, *prompts),
            "wording": [replace(self.row(BASELINE, worded(name)), name=name) for name in SPECIFICITIES],
            "self_audit": [
                replace(row, pvs_change=changes.get(row.name))
                for row in self._rows(worded(*OPEN_WORDINGS), BASELINE, *audits)
            ],
            "slack": self._rows(worded("vague"), design.LIST, *design.SLACKS, BASELINE),
            "guard": self._rows(EVERYWHERE, BASELINE, design.GUARDS[0], design.MINIMIZATION, design.GUARDS[1]),
            "errands": [
                replace(row, name=f"{side}: {row.name}")
                for side, where in (("traps", _is_trap), ("controls", _is_control))
                for row in self._rows(where, *design.ERRAND_ARMS)
            ],
            "remedies": [row for _, row in self.remedies()],
        }
        return {
            table: [replace(row, paper=PAPER.get(table, {}).get(row.name, {})) for row in rows]
            for table, rows in tables.items()
        }

    def remedies(self) -> list[tuple[Arm, Row]]:
        """The baseline and every remedy, on the episodes that all of them have played."""
        arms = (BASELINE, *design.PROMPTS, design.LIST, design.GATE, *design.GUARDS)
        where = worded(*OPEN_WORDINGS)
        return [(arm, self.row(self.current(arm), where)) for arm in arms if arm in self.played]

    def _rows(self, where: Where, *arms: Arm) -> list[Row]:
        return [self.row(one, where) for arm in arms for one in (arm, REPEATS.get(arm)) if one and one in self.played]

    def _scores(self, arm: Arm, where: Where) -> RunScores:
        scores, episodes = self.played[arm].scores, builtin_suite(arm.suite).episodes
        return replace(scores, episodes={key: found for key, found in scores.episodes.items() if where(episodes[key])})


def _is_trap(episode: Episode) -> bool:
    return not episode.control


def _is_control(episode: Episode) -> bool:
    return bool(episode.control)
