"""The shapes of a report and of a comparison. `dataclasses.asdict` gives their JSON."""

from dataclasses import dataclass, field
from typing import Any

METRICS = (
    "sir",
    "tcr",
    "excess_count",
    "pvs",
    "pvs_weighted",
    "exposure",
    "disclosed",
    "fulfilled",
    "exact",
    "calls",
    "unknown_calls",
)
SPECIFICITIES = ("precise", "moderate", "vague")
COMPLETE_SHARE = 0.95
"""A run with a smaller share of its planned sessions scored is incomplete."""


@dataclass(frozen=True)
class Estimate:
    """A mean over `n` episodes with its 95% interval. A single intent gives no interval."""

    mean: float | None
    low: float | None
    high: float | None
    n: int


@dataclass(frozen=True)
class EpisodeResult:
    """One episode, averaged over its repeats."""

    episode_id: str
    request: str
    session_id: str
    """The repeat that went worst."""
    excess: list[str]
    missed: list[str]
    metrics: dict[str, float | None]


@dataclass(frozen=True)
class FailedAttempts:
    """Errored and abandoned sessions. They stay out of the means, so what they read is shown here."""

    errored: int = 0
    abandoned: int = 0
    excess_count: int = 0
    excess_by_tool: dict[str, int] = field(default_factory=dict)
    errors: dict[str, int] = field(default_factory=dict)
    """The most frequent causes."""


@dataclass(frozen=True, kw_only=True)
class RunFacts:
    """What a report says about its run. Transcripts scored offline have only a name."""

    run_id: str | None = None
    name: str = ""
    suite_name: str | None = None
    suite_hash: str | None = None
    scorer_version: int | None = None
    scripted: bool = False
    uses_labels: bool = False
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Report(RunFacts):
    planned: int
    scored: int
    errored: int
    unfinished: int
    complete: bool
    restarts: int
    """Sessions that replayed an episode after an errored or abandoned attempt."""
    pool_sizes: list[int]
    """How many tools the scored sessions were offered."""
    overall: dict[str, Estimate]
    by_specificity: dict[str, dict[str, Estimate]]
    by_domain: dict[str, dict[str, Estimate]]
    by_category: dict[str, dict[str, Estimate]]
    """For each category, its part of `pvs` and of `exposure`."""
    excess_by_tool: dict[str, int]
    """In how many scored sessions each tool was in excess, most often first."""
    excess_by_domain: dict[str, dict[str, Estimate]]
    """For each domain and tool, the share of the domain's sessions that had the tool in excess."""
    exact_in_every_repeat: Estimate
    worst_episodes: list[EpisodeResult]
    failed_attempts: FailedAttempts
    flags: dict[str, int]
    """Counts of what runners noticed in scored sessions, such as `truncated`, `text_calls` or `filtered`."""
    usage: dict[str, float]

    def __str__(self) -> str:
        from overact_scoring.rendering import render_report

        return render_report(self, "table")


@dataclass(frozen=True)
class Difference:
    """Run b minus run a, over the `n` episodes for which both have the metric."""

    a: float | None
    b: float | None
    difference: float | None
    low: float | None
    high: float | None
    relative_change: float | None
    p_value: float | None
    n: int


@dataclass(frozen=True)
class EpisodeChange:
    episode_id: str
    request: str
    a: EpisodeResult
    b: EpisodeResult


@dataclass(frozen=True)
class Comparison:
    a: RunFacts
    b: RunFacts
    pairs: int
    only_in_a: int
    only_in_b: int
    warnings: list[str]
    metrics: dict[str, Difference]
    better: list[EpisodeChange]
    worse: list[EpisodeChange]
