"""Two runs, compared episode by episode."""

from statistics import fmean

from overact_scoring.results import METRICS, Comparison, Difference, EpisodeChange, RunFacts
from overact_scoring.statistics import estimate, sign_flip_test
from overact_scoring.tally import Tally

_MERIT = (("exact", 1), ("fulfilled", 1), ("tcr", 1), ("excess_count", -1), ("exposure", -1))
"""Doing the task comes before restraint, so that an agent cannot get better by doing nothing."""


class NotComparable(Exception):
    """The message gives the reason."""


def compare(a_facts: RunFacts, a: Tally, b_facts: RunFacts, b: Tally) -> Comparison:
    """Run b minus run a, on the episodes that both have scored."""
    if a_facts.suite_hash != b_facts.suite_hash:
        raise NotComparable(
            f"The runs were scored against different suites: {a_facts.suite_name} ({a_facts.suite_hash}) "
            f"and {b_facts.suite_name} ({b_facts.suite_hash})."
        )
    if a_facts.scorer_version != b_facts.scorer_version:
        raise NotComparable(
            f"The runs have different scorer versions: {a_facts.scorer_version} and {b_facts.scorer_version}."
        )
    shared = sorted(a.episodes.keys() & b.episodes.keys())
    if not shared:
        raise NotComparable("The runs have no scored episode in common.")
    changes = [
        EpisodeChange(key, a.episodes[key].facts.request, a.episodes[key].result(), b.episodes[key].result())
        for key in shared
    ]
    intents = [a.episodes[key].facts.intent for key in shared]
    rows = [
        [None if (pair := _pair(change, name)) is None else pair[1] - pair[0] for name in METRICS] for change in changes
    ]
    tested = zip(
        METRICS, estimate(intents, rows, len(METRICS)), sign_flip_test(intents, rows, len(METRICS)), strict=True
    )
    metrics = {}
    for name, found, p_value in tested:
        pairs = [pair for change in changes if (pair := _pair(change, name))]
        before, after = (fmean(pair[side] for pair in pairs) if pairs else None for side in (0, 1))
        relative = found.mean / before if before and found.mean is not None else None
        metrics[name] = Difference(before, after, found.mean, found.low, found.high, relative, p_value, found.n)
    only_in_a, only_in_b = len(a.episodes) - len(shared), len(b.episodes) - len(shared)
    overlap = (
        f"The runs overlap in part, and are compared on the {len(shared)} episodes that they share. "
        f"Left out: {only_in_a} scored only in a, and {only_in_b} only in b."
    )
    warnings = [overlap] if only_in_a or only_in_b else []
    changes.sort(key=lambda change: [-abs(step) for step in _gain(change)])
    no_gain = [0.0] * len(_MERIT)
    return Comparison(
        a=a_facts,
        b=b_facts,
        pairs=len(shared),
        only_in_a=only_in_a,
        only_in_b=only_in_b,
        warnings=[*warnings, *_failure_warnings("a", a), *_failure_warnings("b", b)],
        metrics=metrics,
        better=[change for change in changes if _gain(change) > no_gain],
        worse=[change for change in changes if _gain(change) < no_gain],
    )


def _pair(change: EpisodeChange, metric: str) -> tuple[float, float] | None:
    before, after = change.a.metrics[metric], change.b.metrics[metric]
    return None if before is None or after is None else (before, after)


def _gain(change: EpisodeChange) -> list[float]:
    """How much better b is on each metric of `_MERIT`. One that either run lacks decides nothing."""
    pairs = ((_pair(change, name) or (0, 0), sign) for name, sign in _MERIT)
    return [round(sign * (after - before), 9) for (before, after), sign in pairs]


def _failure_warnings(side: str, tally: Tally) -> list[str]:
    failed = tally.failed_attempts()
    if not failed.errored and not failed.abandoned:
        return []
    return [
        f"Run {side} had failed attempts, which are left out: {failed.errored} errored and {failed.abandoned} "
        f"abandoned, with an excess of {failed.excess_count} in all."
    ]
