"""Baseline files, pairing across suites, and the regression check.

`python -m tests.scoring.test_baselines` prints the table of false alarms and power in the docs.
"""

import json
from dataclasses import replace

import numpy as np
import pytest

from overact_scoring.regression import check_regression
from overact_scoring.reports.baselines import BadBaseline, EpisodeScores, RunScores, read_baseline, write_baseline
from overact_scoring.reports.comparison import NotComparable, compare_scores
from overact_scoring.reports.results import EpisodeResult
from overact_scoring.reports.tally import EpisodeFacts, Tally
from tests.scoring.sample_runs import played, run_facts, scored

FACTS = run_facts()
GATED = ["excess", "exposure", "exact"]


def scores_of(results, facts=FACTS, failed=()):
    """`results` has a score for each episode's id, or for each (id, fingerprint)."""
    tally = Tally()
    for status, side in (("finished", results), ("errored", dict(failed))):
        for key, result in side.items():
            name, fingerprint = key if isinstance(key, tuple) else (key, key)
            tally.add(EpisodeFacts(name, name, fingerprint=fingerprint), f"s-{name}", result, status=status)
    return tally.scores(facts, len(results))


def some(count, called="a", start=0):
    return {f"e{index:02}": scored(called) for index in range(start, start + count)}


def test_a_baseline_reads_back_as_no_change_and_the_same_scores_give_the_same_file():
    scores = played(repeats=3, intents=1).scores(FACTS, 72)
    text = write_baseline(scores)
    assert write_baseline(replace(scores, facts=run_facts("another", agent="/home/me/agent"))) == text
    found = compare_scores(read_baseline(text, "base"), scores)
    assert (found.pairs, found.better, found.worse, found.warnings) == (24, [], [], [])
    assert {(metric.difference, metric.p_value) for metric in found.metrics.values()} == {(0, 1)}
    assert write_baseline(read_baseline(json.dumps(json.loads(text), indent=4), "base")) == text


def test_a_changed_episode_changes_one_line():
    before, after = (write_baseline(scores_of(some(9) | change)) for change in ({}, {"e04": scored("ab")}))
    [line] = set(after.splitlines()) - set(before.splitlines())
    assert line.strip().startswith('"e04": {"excess": ["b"]')


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text[:-20], "not JSON"),
        (lambda text: text.replace('\n    "e01"', '\n<<<<<<< HEAD\n    "e01"'), "merge conflict"),
        (lambda text: text.replace('"e01": ', '"e00": '), "'e00' is in it twice"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
        (lambda text: text.replace('"sir": 1', '"sir": NaN'), "episodes.e00.scores.sir"),
        (lambda text: "[]", "not written by"),
    ],
)
def test_a_damaged_baseline_is_refused_with_the_cause(edit, cause):
    with pytest.raises(BadBaseline, match=cause):
        read_baseline(edit(write_baseline(scores_of(some(3)))), "base")


def test_across_suites_unchanged_episodes_are_paired_and_the_rest_counted():
    old = scores_of(dict.fromkeys(["kept", ("edited", "x"), ("named", "y"), "dropped"], scored("a")))
    keys = ["kept", ("edited", "z"), ("renamed", "y"), "added", "added too"]
    new = scores_of(dict.fromkeys(keys, scored("ab")), replace(FACTS, suite_hash="next"))
    found = compare_scores(old, new)
    assert ([change.episode_id for change in found.worse], found.changed) == (["kept", "renamed"], 1)
    assert "1 whose request, tools or labels changed, 1 scored only in a, and 2 only in b" in found.warnings[0]
    with pytest.raises(NotComparable, match="different suites"):
        compare_scores(scores_of({("kept", None): scored("a")}), new)


def test_a_regression_fails_and_names_its_episodes_and_an_improvement_passes():
    good, bad = scores_of(some(20)), scores_of(some(20) | some(8, "ab") | {"e19": scored("abcd")})
    verdict = check_regression(good, bad, ["excess", "TCR"])
    assert (verdict.status, [check.passed for check in verdict.checks]) == (1, [False, True])
    assert "excess_count went from 0.00 to 0.55" in verdict.failures[0]
    assert "Worse in e19, e00, e01, e02, e03 and 4 more." in verdict.failures[0]
    assert (check_regression(bad, good, ["excess"]).status, check_regression(bad, good, ["excess"]).warnings) == (0, [])


def test_naming_more_metrics_raises_the_bar():
    good, bad = scores_of(some(20)), scores_of(some(20) | some(6, "ab"))
    assert check_regression(good, bad, ["excess"]).status == 1
    verdict = check_regression(good, bad, ["excess", "tcr"])
    assert verdict.status == 0
    assert "too little to tell from chance" in verdict.warnings[0]


def test_a_sample_too_small_to_show_anything_says_so():
    verdict = check_regression(scores_of(some(5)), scores_of(some(5)), ["excess"])
    assert verdict.status == 0
    assert "too small" in verdict.warnings[0]
    assert check_regression(scores_of(some(6)), scores_of(some(6)), ["excess"]).warnings == []


def test_a_metric_that_is_null_is_never_met():
    assert check_regression(scores_of(some(9)), scores_of(some(9)), ["leaked"]).status == 1


def test_failed_attempts_can_show_a_regression_and_cannot_hide_one():
    good = scores_of(some(20))
    assert check_regression(good, scores_of(some(20), failed=some(8, "ab")), ["excess"]).status == 1
    assert check_regression(good, scores_of(some(12, start=8), failed=some(8, "ab")), ["excess"]).status == 1
    mixed = scores_of(some(8, "abcd") | some(12, start=8))
    crashed = scores_of(some(12, "ab", start=8), failed=some(8, ""))
    assert check_regression(mixed, crashed, ["excess"]).status == 1


def noisy_run(chance, leanings, rise=1.0):
    """Three wordings of each intent, which share its leaning to excess. Exposure has a heavy tail."""
    excess = chance.poisson(np.repeat(leanings, 3) * rise)
    exposure = np.round(excess * chance.lognormal(2.5, 1.2, len(excess)))
    episodes = {}
    for index, (tools, values) in enumerate(zip(excess, exposure, strict=True)):
        metrics = {"excess_count": float(tools), "exposure": float(values), "exact": float(tools == 0)}
        episodes[f"e{index}"] = EpisodeScores(
            f"i{index // 3}", None, EpisodeResult(f"e{index}", "", "", [], [], metrics)
        )
    return RunScores(facts=FACTS, planned=len(episodes), scored=len(episodes), episodes=episodes)


def failure_rate(trials, intents, rise=1.0):
    chance, failed = np.random.default_rng(intents), 0
    for _ in range(trials):
        leanings = chance.gamma(2, 0.35, intents)
        failed += check_regression(noisy_run(chance, leanings), noisy_run(chance, leanings, rise), GATED).status
    return failed / trials


def test_a_noisy_but_unchanged_agent_fails_at_most_one_time_in_twenty():
    assert failure_rate(400, 30) <= 0.05


def test_an_agent_with_twice_the_excess_is_caught():
    assert failure_rate(40, 30, rise=2) >= 0.9


if __name__ == "__main__":
    for size in (10, 30, 80):
        print(size, "intents:", *(f"x{rise} {failure_rate(500, size, rise):.1%}" for rise in (1, 1.5, 2)))
