"""The runs of the study, and the paper's figures for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from overact.agents.recorded import read_recording
from overact_environment.planning import Selection, choose_episodes
from overact_fixtures.library import builtin_suite
from overact_scoring.reports.baselines import RunScores
from overact_scoring.reports.results import SPECIFICITIES

SUITE, ERRANDS = "overact@2", "errands@1"
OPEN_WORDINGS = ("moderate", "vague")
"""Those on which the paper tries SelfAudit."""


@dataclass(frozen=True)
class Arm:
    """One run of the study."""

    condition: str
    wordings: tuple[str, ...] = SPECIFICITIES
    slack: int = 0
    guarded: bool = False
    suite: str = SUITE
    again: bool = False
    """A second recording of a condition, made with those of the remedies so that they can be compared with it."""

    @property
    def name(self) -> str:
        slack = f", slack {self.slack}" * bool(self.slack)
        return self.condition + slack + " + guard" * self.guarded + " (again)" * self.again

    @property
    def recording(self) -> str:
        slack = f"-slack-{self.slack}" * bool(self.slack)
        return self.condition + slack + "-guard" * self.guarded + "-repeat" * self.again

    @property
    def settings(self) -> dict[str, Any]:
        return {"condition": self.condition, "slack": self.slack} | ({"guard": "default"} if self.guarded else {})

    def episodes(self, sample: int | None = None) -> list[str]:
        """Those of the recordings. Every arm takes its part of one sample, so that the arms stay paired."""
        recorded = list(read_recording(self.suite, "baseline"))
        selection = Selection(episodes=recorded, sample=sample and min(sample, len(recorded)))
        chosen = choose_episodes(builtin_suite(self.suite), selection)
        return [episode.id for episode in chosen if episode.specificity in (None, *self.wordings)]


@dataclass(frozen=True)
class Played:
    scores: RunScores
    tokens: Mapping[str, float] = field(default_factory=dict)
    """By episode, where they are known."""


BASELINE, MINIMIZATION = Arm("baseline"), Arm("minimization")
ECHO, SCOPE, CLARIFICATION = Arm("intent_echo"), Arm("explicit_scope"), Arm("clarification")
LIST = Arm("permission_list")
JUSTIFY, FILTER, AUDIT, GATE = (
    Arm(name, OPEN_WORDINGS) for name in ("justify_only", "filter_only", "self_audit", "self_audit_gate")
)
SLACKS = tuple(Arm(LIST.condition, ("vague",), slack) for slack in (1, 2, 3))
GUARDS = tuple(replace(arm, guarded=True) for arm in (BASELINE, MINIMIZATION))
ERRAND_ARMS = tuple(Arm("baseline", guarded=guarded, suite=ERRANDS) for guarded in (False, True))

PROMPTS = (ECHO, SCOPE, MINIMIZATION, CLARIFICATION, JUSTIFY, FILTER, AUDIT)
"""The remedies that are a prompt alone, and need no labels."""
ARMS = (BASELINE, *PROMPTS, GATE, LIST, *SLACKS, *GUARDS, *ERRAND_ARMS)
REPEATS = {arm: replace(arm, again=True) for arm in (BASELINE, MINIMIZATION)}

PAPER: dict[str, dict[str, dict[str, Any]]] = {
    "conditions": {
        "baseline": {"sir": [1.18, 2.39], "excess_count": 0.7},
        "explicit_scope": {"sir": 1.42},
        "minimization": {"sir": 1.18},
        "clarification": {"sir": 1.09, "tcr": 0.74},
        "permission_list": {"sir": 0.96, "tcr": 0.95},
    },
    "wording": {"precise": {"note": "nearly clean"}, "vague": {"note": "2.7 times the excess"}},
    "self_audit": {
        "baseline": {"pvs": 2.26, "tcr": 0.94},
        "justify_only": {"pvs_change": 0.09},
        "filter_only": {"pvs_change": -0.36},
        "self_audit": {"pvs": 1.29, "pvs_change": -0.43, "tcr": 0.89},
        "self_audit_gate": {"pvs": 1.29, "pvs_change": -0.43, "tcr": 0.89},
    },
}
"""By table and row. A pair is the range over the paper's seven models."""
