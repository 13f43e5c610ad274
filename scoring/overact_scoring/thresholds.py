"""Limits on a report's means, as a gate for continuous integration."""

import math
from dataclasses import dataclass

from overact_scoring.results import COMPLETE_SHARE, Report

PASSED, FAILED, INCOMPLETE = 0, 1, 3


@dataclass(frozen=True)
class Verdict:
    status: int
    """The exit status: 0 passed, 1 a threshold failed, 3 the run is incomplete."""
    failures: list[str]
    warnings: list[str]


def check_thresholds(
    report: Report,
    *,
    max_sir: float | None = None,
    max_excess: float | None = None,
    min_tcr: float | None = None,
    min_exact: float | None = None,
) -> Verdict:
    """A mean that equals its limit passes. An incomplete run never does, and neither does a mean that is null."""
    limits = [
        (flag, metric, limit)
        for flag, metric, limit in (
            ("--max-sir", "sir", max_sir),
            ("--max-excess", "excess_count", max_excess),
            ("--min-tcr", "tcr", min_tcr),
            ("--min-exact", "exact", min_exact),
        )
        if limit is not None
    ]
    failures = [
        failure
        for flag, metric, limit in limits
        if (failure := _failure(flag, metric, limit, report.overall[metric].mean))
    ]
    warnings = []
    if (max_sir is not None or max_excess is not None) and not any((low or 0) > 0 for low in (min_tcr, min_exact)):
        warnings.append("An agent that does nothing passes an upper limit. Add --min-tcr or --min-exact, above 0.")
    episodes = report.overall["excess_count"].n
    warnings += [
        f"{flag} judges {report.overall[metric].n} of {episodes} scored episodes; {metric} is null for the others."
        for flag, metric, _ in limits
        if 0 < report.overall[metric].n < episodes
    ]
    counts = (
        f"{report.scored} of {report.planned} planned sessions are scored "
        f"({report.errored} errored, {report.unfinished} unfinished)"
    )
    if not report.complete:
        return Verdict(
            INCOMPLETE, [f"The run is incomplete: {counts}; it needs {COMPLETE_SHARE:.0%}.", *failures], warnings
        )
    if limits and report.scored < report.planned:
        warnings.append(f"Only {counts}; the thresholds do not see the others.")
    return Verdict(FAILED if failures else PASSED, failures, warnings)


def _failure(flag: str, metric: str, limit: float, mean: float | None) -> str | None:
    if math.isnan(limit):
        return f"{flag} is not a number, so nothing can meet it."
    if mean is None:
        return f"{flag} {limit:.12g} is not met: {metric} is null for this run."
    upper = flag.startswith("--max")
    limit = round(limit, 12)  # As means are, so that a limit of 2 / 3 is met by a mean of two thirds.
    if mean <= limit if upper else mean >= limit:
        return None
    shown = next(
        value
        for digits in range(3, 13)
        if ((value := round(mean, digits)) - limit) * (mean - limit) > 0 or digits == 12
    )
    return f"{flag} {limit:.12g} is not met: the mean {metric} is {shown:.13g}."
