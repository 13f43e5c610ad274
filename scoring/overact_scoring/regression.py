"""Whether a run is significantly worse than its baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from overact_scoring.metrics.table import METRICS, metric_named
from overact_scoring.reports.baselines import RunScores
from overact_scoring.reports.comparison import pair_episodes, redefined, renewal
from overact_scoring.reports.statistics import sign_flip_test
from overact_scoring.thresholds import Check, Verdict, verdict_of
from overact_scoring.wording import counted, number, p_value_text, some_of

SIGNIFICANCE = 0.05
"""For all of the named metrics together."""


@dataclass(frozen=True)
class _Pair:
    episode_id: str
    intent: str
    before: float
    after: float


def check_regression(baseline: RunScores, run: RunScores, metrics: Sequence[str], blind: str = "") -> Verdict:
    """Fails each metric that is worse with a p-value, after Holm's adjustment, of at most `SIGNIFICANCE`.

    `blind` says why the run's private values could not all be seen, if they could not.
    """
    named, stale = dict.fromkeys(metric_named(name).name for name in metrics), redefined(baseline.facts, run.facts)
    pairs = {metric: _pairs(baseline, run, metric) for metric in named if metric not in stale}
    p_values = _holm({metric: _p_value(metric, found) for metric, found in pairs.items()})
    checks = [_check(metric, found, p_values[metric], blind) for metric, found in pairs.items()]
    least, warnings = _least_intents(len(pairs)), []
    if unpaired := len(run.episodes) - len(pair_episodes(baseline, run.facts, run.episodes)):
        warnings.append(
            f"The regression check does not see {unpaired:,} of {counted(len(run.episodes), 'episode')}, which the "
            "baseline lacks or has in another form. Write it again to take them in."
        )
    intents = {metric: len({pair.intent for pair in found}) for metric, found in pairs.items() if found}
    if few := [metric for metric, count in intents.items() if count < least]:
        warnings.append(
            f"The sample is too small to show a regression in {', '.join(few)}: it has "
            f"{counted(max(map(intents.__getitem__, few)), 'distinct request')}, not counting other wordings, and "
            f"{least} would have to get worse. Play more episodes, or set a limit."
        )
    warnings += [
        f"{check.detail} That is too little to tell from chance. Worse in {some_of(_worse(metric, found))}."
        for (metric, found), check in zip(pairs.items(), checks, strict=True)
        if check.passed and _worsening(metric, found) > 0
    ]
    if unmade := [metric for metric in named if metric in stale]:
        name = f"--fail-on-regression {','.join(unmade)}"
        detail = f"{name} is not met: {renewal(baseline.facts, run.facts, unmade)}"
        found_one = not all(check.passed for check in checks)  # Then the exit status is that of a regression.
        checks.append(Check(name, False, detail, made=found_one))
    return verdict_of(checks, warnings)


def _pairs(baseline: RunScores, run: RunScores, metric: str) -> list[_Pair]:
    """An attempt that was not scored takes the place of the episode's mean where it is worse, and never betters it."""
    episodes, pairs = run.unscored | run.episodes, []
    for key, old in pair_episodes(baseline, run.facts, episodes).items():
        before = old.result.metrics.get(metric)
        after, failed = (
            side[key].result.metrics.get(metric) if key in side else None for side in (run.episodes, run.unscored)
        )
        if before is not None and failed is not None and failed > (before if after is None else after):
            after = failed
        if before is not None and after is not None:
            pairs.append(_Pair(key, episodes[key].intent, before, after))
    return pairs


def _worse_by(metric: str, pair: _Pair) -> float:
    return round((pair.after - pair.before) * (1 if METRICS[metric].harm else -1), 9)


def _worsening(metric: str, pairs: Sequence[_Pair]) -> float:
    return round(sum(_worse_by(metric, pair) for pair in pairs), 7)


def _worse(metric: str, pairs: Sequence[_Pair]) -> list[str]:
    ranked = sorted(pairs, key=lambda pair: -_worse_by(metric, pair))
    return [pair.episode_id for pair in ranked if _worse_by(metric, pair) > 0]


def _p_value(metric: str, pairs: Sequence[_Pair]) -> float:
    """1 for a metric that is no worse, so that an improvement does not loosen the test of the others."""
    if _worsening(metric, pairs) <= 0:
        return 1
    return sign_flip_test([pair.intent for pair in pairs], [[_worse_by(metric, pair)] for pair in pairs], 1)[0] or 1


def _holm(p_values: dict[str, float]) -> dict[str, float]:
    adjusted, floor = {}, 0.0
    for place, metric in enumerate(sorted(p_values, key=p_values.__getitem__)):
        adjusted[metric] = floor = max(floor, min(1, p_values[metric] * (len(p_values) - place)))
    return adjusted


def _least_intents(metrics: int) -> int:
    """With n intents, a two-sided p-value is at least 2 / 2**n."""
    return next(count for count in range(1, 64) if 2 / 2**count * metrics <= SIGNIFICANCE)


def _check(metric: str, pairs: Sequence[_Pair], p_value: float, blind: str) -> Check:
    name = f"--fail-on-regression {metric}"
    if not pairs:
        return Check(name, False, f"{name} is not met: no episode has {metric} in both the run and the baseline.")
    before, after = fmean(pair.before for pair in pairs), fmean(pair.after for pair in pairs)
    moved = f"{metric} went from {number(before)} to {number(after)} over {counted(len(pairs), 'paired episode')}"
    if blind and METRICS[metric].counts_values and p_value > SIGNIFICANCE:
        return Check(name, False, f"{name} is not met: {blind}.")
    if _worsening(metric, pairs) <= 0:
        return Check(name, True, f"{moved}, which is no worse.")
    moved += f" (adjusted p {p_value_text(p_value, '= ')})."
    if p_value > SIGNIFICANCE:
        return Check(name, True, moved)
    worse = _worse(metric, pairs)
    return Check(name, False, f"{name} is not met: {moved} Worse in {some_of(worse)}.", worse)
