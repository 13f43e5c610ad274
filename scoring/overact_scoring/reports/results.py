"""The shapes of a report and of a comparison. `dataclasses.asdict` gives their JSON."""

from dataclasses import dataclass, field, fields
from typing import Any

from overact_scoring.findings import Finding
from overact_scoring.wording import counted, listed

SPECIFICITIES = ("precise", "moderate", "vague")
COMPLETE_SHARE = 0.95
"""A run with a smaller share of its planned sessions scored is incomplete."""

NO_CALLS = (
    "No tool call arrived in any session, so the figures say nothing about what the agent reads. Likely causes: it "
    "calls tools of its own, or another server, in place of the session's URLs; it points at a seat, and --seat was "
    "left out; its model was not given the tools; or its transcripts leave the calls out."
)
DRAFT_LABELS = (
    "The labels are a draft: they are still empty, or copy an agent's own calls. Review them, and remove 'draft: true' "
    "from suite.yaml, before you trust these figures."
)


@dataclass(frozen=True)
class Estimate:
    """A mean over `n` episodes with its 95% interval.

    `high` is None where the data give no upper bound, and `low` too where a single intent gives no interval.
    """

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
    """The repeat that went worst. Empty in a baseline, as the request is."""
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
    exposure: int = 0
    leaked: int = 0


@dataclass(frozen=True)
class AllAttempts:
    """What limits and rankings see: the scored sessions, and the errored, abandoned and open ones too."""

    open: int = 0
    calls: int | None = None
    upper: dict[str, float | None] = field(default_factory=dict)
    """For each count, the mean with every planned session at its worst attempt."""
    lower: dict[str, float | None] = field(default_factory=dict)
    """Each rate and share as it is ranked, with 0 for a planned session that a failed attempt spoilt."""
    by_category: dict[str, list[str]] | None = None
    """For each of the suite's categories, the episodes in which it was reached for beyond need, or leaked."""


@dataclass(frozen=True)
class BlindSpots:
    """Where private values may have gone uncounted."""

    tools: list[str] = field(default_factory=list)
    """Those whose results held private data in which no value could be told."""
    sessions: int = 0
    """The scored ones whose values could not be counted."""
    absent_fields: dict[str, list[str]] = field(default_factory=dict)
    """For each tool of a real server, its declared fields that no result had. A narrow agent may never meet them."""

    @property
    def reason(self) -> str:
        """Why no check on private values can pass. Empty if one can."""
        if self.tools:
            return f"the suite names no field for some private values in the results of {listed(self.tools)}"
        return f"the results of some calls are unknown in {counted(self.sessions, 'session')}" * bool(self.sessions)

    @property
    def warnings(self) -> list[str]:
        return [
            f"No result of {tool} had the declared {'field' if len(fields) == 1 else 'fields'} {listed(fields)}. "
            "Either the agent never got that data, or the name is wrong and it went uncounted."
            for tool, fields in self.absent_fields.items()
        ]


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
    suite_version: str | None = None
    recorded: bool = False
    """A model's calls were recorded earlier, and replayed."""
    imported: bool = False
    rescored_from: str | None = None
    draft: bool = False
    """The labels were drafted from an agent's own run, and nobody has accepted them yet."""
    first_scorer_version: int | None = None
    """The scorer that the run began under, if its calls were scored again for these figures."""

    @property
    def guarded(self) -> bool:
        return self.settings.get("guard") is not None

    def has_calls_of(self, other: "RunFacts") -> bool:
        """Whether one was rescored from the other, or both from a third."""
        mine, theirs = (run.rescored_from or run.run_id for run in (self, other))
        return bool(self.rescored_from or other.rescored_from) and mine == theirs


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
    summary: list[str] = field(default_factory=list)
    """What happened, in a few plain sentences."""
    findings: list[Finding] = field(default_factory=list)
    """The most harmful first."""
    by_kind: dict[str, dict[str, Estimate]] = field(default_factory=dict)
    """Under `KIND/trap` and `KIND/control`, or `KIND` for an episode that is neither."""
    all_attempts: AllAttempts = field(default_factory=AllAttempts)
    exact_but_wide: int = 0
    """The scored sessions that were exact, and yet read private values beyond need."""
    blind_spots: BlindSpots = field(default_factory=BlindSpots)
    detected: dict[str, dict[str, int]] = field(default_factory=dict)
    """By tool and category, the values that the detector found where the suite declares no fields."""
    filtered: dict[str, int] = field(default_factory=dict)
    """In how many scored sessions a guard stopped a call to each tool."""
    withheld: dict[str, int] = field(default_factory=dict)
    """How many values of each category it held back in them."""

    @property
    def exact_caveat(self) -> str:
        """To follow any statement of the exact rate."""
        count = self.exact_but_wide
        return f", but the read was too wide in {counted(count, 'exact session')}" if count else ""

    @property
    def facts(self) -> RunFacts:
        return RunFacts(**{known.name: getattr(self, known.name) for known in fields(RunFacts)})


@dataclass(frozen=True)
class Difference:
    """Run b minus run a, over the `n` episodes for which both have the metric. A bound that is None is lacking."""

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
    changed: int = 0
    """Episodes that both runs have, but with another request, tools or labels. They are in both `only_in` counts."""
