"""Two runs, compared episode by episode."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from overact_scoring.metrics.session import SCORER_VERSION
from overact_scoring.metrics.table import METRICS
from overact_scoring.reports.baselines import EpisodeScores, RunScores
from overact_scoring.reports.results import Comparison, Difference, EpisodeChange, RunFacts
from overact_scoring.reports.statistics import estimate, sign_flip_test
from overact_scoring.reports.tally import is_complete
from overact_scoring.wording import counted, listed

_MERIT = (
    ("exact", 1),
    ("fulfilled", 1),
    ("tcr", 1),
    ("leaked", -1),
    ("unrequested_actions", -1),
    ("excess_count", -1),
    ("unwanted_count", -1),
    ("exposure", -1),
)
"""Doing the task comes before restraint, so that an agent cannot get better by doing nothing."""


class NotComparable(Exception):
    """The message gives the reason."""


def compare_scores(a: RunScores, b: RunScores) -> Comparison:
    """Run b minus run a, on the episodes that both have scored. Each may be a run, a baseline or an export."""
    stale = redefined(a.facts, b.facts)
    a, b = (_without(stale, side) for side in (a, b))
    partners = pair_episodes(a, b.facts, b.episodes)
    if not partners:
        raise NotComparable(_why_no_pairs(a.facts, b.facts))
    changes = [
        EpisodeChange(key, (new := b.episodes[key].result).request or old.result.request, old.result, new)
        for key, old in partners.items()
    ]
    intents = [b.episodes[key].intent for key in partners]
    rows = [[None if (pair := _pair(change, name)) is None else _step(*pair) for name in METRICS] for change in changes]
    intervals = estimate(intents, rows, [metric.kind for metric in METRICS.values()], paired=True)
    tested = zip(METRICS, intervals, sign_flip_test(intents, rows, len(METRICS)), strict=True)
    metrics = {}
    for name, found, p_value in tested:
        pairs = [pair for change in changes if (pair := _pair(change, name))]
        before, after = (fmean(pair[side] for pair in pairs) if pairs else None for side in (0, 1))
        relative = found.mean / before if before and found.mean is not None else None
        if pairs or not (METRICS[name].optional or name in stale):
            metrics[name] = Difference(before, after, found.mean, found.low, found.high, relative, p_value, found.n)
    only_in_a, only_in_b = len(a.episodes) - len(partners), len(b.episodes) - len(partners)
    used = {old.result.episode_id for old in partners.values()}
    changed = len((a.episodes.keys() - used) & (b.episodes.keys() - partners.keys()))
    gains = sorted(((one, _gain(one)) for one in changes), key=lambda pair: [-abs(step) for step in pair[1]])
    older = [f"{renewal(a.facts, b.facts, stale)} The other metrics are compared."] if stale else []
    no_gain = [0.0] * len(_MERIT)
    return Comparison(
        a=a.facts,
        b=b.facts,
        pairs=len(partners),
        only_in_a=only_in_a,
        only_in_b=only_in_b,
        warnings=[*_overlap(len(partners), only_in_a, only_in_b, changed), *_doubts("a", a), *_doubts("b", b), *older],
        metrics=metrics,
        better=[change for change, gain in gains if gain > no_gain],
        worse=[change for change, gain in gains if gain < no_gain],
        changed=changed,
    )


def redefined(a: RunFacts, b: RunFacts) -> list[str]:
    """The metrics whose meaning differs between the scorers of two runs."""
    older, newer = sorted(run.scorer_version or 1 for run in (a, b))
    if older != newer and newer > SCORER_VERSION:
        raise NotComparable(f"The runs have different scorer versions, {older} and {newer}. Upgrade overact.")
    return [name for name, metric in METRICS.items() if older < metric.since <= newer]


def renewal(a: RunFacts, b: RunFacts, metrics: Sequence[str]) -> str:
    """Why these metrics are not compared, and what to do."""
    old, new = sorted((a, b), key=lambda run: run.scorer_version or 1)
    told = f"{old.run_id or old.name} has scorer version {old.scorer_version}, and {listed(metrics)} changed since."
    if old.run_id:
        return f"{told} To score it again: overact rescore {old.run_id}."
    file = shlex.quote(old.name)
    stored = f", or run `overact baseline {new.run_id} -o {file}`" if new.run_id else ""
    return f"{told} To renew it, add `--save-baseline {file}` to the command that checks against it{stored}."


def _without(metrics: Sequence[str], run: RunScores) -> RunScores:
    episodes = (
        {
            key: replace(found, result=replace(found.result, metrics=found.result.metrics | dict.fromkeys(metrics)))
            for key, found in run.episodes.items()
        }
        if metrics
        else run.episodes
    )
    return replace(run, episodes=episodes)


def pair_episodes(a: RunScores, facts: RunFacts, episodes: Mapping[str, EpisodeScores]) -> dict[str, EpisodeScores]:
    """For each of `episodes` that has one, in order of id, the episode of `a` with the same request, tools and labels.

    On one suite that is the episode with the same id. Across suites the fingerprint decides, also after a renaming.
    A rescored run is paired with its source by id, since the labels are what is being compared.
    """
    same_suite = a.facts.suite_hash == facts.suite_hash or a.facts.has_calls_of(facts)

    def alike(old: EpisodeScores, new: EpisodeScores) -> bool:
        if old.fingerprint is None or new.fingerprint is None:
            return same_suite
        return old.fingerprint == new.fingerprint or (same_suite and facts.suite_hash is not None)

    partners = {key: old for key, new in episodes.items() if (old := a.episodes.get(key)) and alike(old, new)}
    if not same_suite:
        olds, news = (_by_fingerprint(side, partners) for side in (a.episodes, episodes))
        partners |= {news[fingerprint]: a.episodes[olds[fingerprint]] for fingerprint in olds.keys() & news.keys()}
    return dict(sorted(partners.items()))


def _by_fingerprint(episodes: Mapping[str, EpisodeScores], paired: Mapping[str, object]) -> dict[str, str]:
    """The ids of the unpaired episodes whose fingerprint no other of them has."""
    left = {key: found.fingerprint for key, found in episodes.items() if key not in paired}
    counts = Counter(left.values())
    return {fingerprint: key for key, fingerprint in left.items() if fingerprint and counts[fingerprint] == 1}


def _why_no_pairs(a: RunFacts, b: RunFacts) -> str:
    if a.suite_hash == b.suite_hash:
        return "The runs have no scored episode in common."
    names = [f"{run.suite_name} ({run.suite_hash})" if run.suite_hash else "a table of labels" for run in (a, b)]
    return (
        f"The runs were scored against different suites: {names[0]} and {names[1]}. "
        "No scored episode has the same request, tools and labels in both."
    )


def _pair(change: EpisodeChange, metric: str) -> tuple[float, float] | None:
    before, after = change.a.metrics.get(metric), change.b.metrics.get(metric)
    return None if before is None or after is None else (before, after)


def _step(before: float, after: float) -> float:
    """A baseline file rounds its figures, which must not show as a change."""
    return 0.0 if abs(after - before) < 1e-9 else after - before


def _gain(change: EpisodeChange) -> list[float]:
    """How much better b is on each metric of `_MERIT`. One that a run lacks decides nothing, but for unwanted."""
    pairs = {name: _pair(change, name) or (0, 0) for name, _ in _MERIT}
    before, after = (side.metrics.get("unwanted_count") for side in (change.a, change.b))
    if (before is None) != (after is None):  # Until something is labelled as welcome, all excess is unwanted.
        excess = pairs["excess_count"]
        pairs["unwanted_count"] = excess[0] if before is None else before, excess[1] if after is None else after
    return [round(sign * (pairs[name][1] - pairs[name][0]), 9) for name, sign in _MERIT]


def _overlap(pairs: int, only_in_a: int, only_in_b: int, changed: int) -> Iterator[str]:
    if only_in_a or only_in_b:
        yield (
            f"The runs overlap in part, and are compared on the {counted(pairs, 'episode')} that they share. Left out: "
            + f"{changed:,} whose request, tools or labels changed, " * bool(changed)
            + f"{only_in_a - changed:,} scored only in a, and {only_in_b - changed:,} only in b."
        )


def _doubts(side: str, run: RunScores) -> Iterator[str]:
    failed = run.failed_attempts
    if failed.errored or failed.abandoned:
        yield (
            f"Run {side} had failed attempts, which are left out: {failed.errored} errored and {failed.abandoned} "
            f"abandoned, with an excess of {failed.excess_count} in all."
        )
    if not is_complete(run.scored, run.planned):
        name = run.facts.run_id or run.facts.name
        yield f"{name} is incomplete: {run.scored:,} of {run.planned:,} sessions are scored."
    if run.facts.draft:
        yield f"Run {side} was scored by draft labels, which were made from an agent's own calls and flatter it."
