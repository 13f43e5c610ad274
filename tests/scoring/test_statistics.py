"""Run this file as a module to print the full simulation: `python -m tests.scoring.test_statistics`."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from overact_scoring.reports.results import Estimate
from overact_scoring.reports.statistics import estimate, sign_flip_test

# Each shape draws (intents, wordings, trials), with a part that an intent's wordings share. Its true mean follows.
SHAPES = {
    "symmetric": (lambda r, one, three: r.normal(0, 1, one) + r.normal(0, 0.5, three), 0),
    "excess": (lambda r, one, three: r.poisson(r.gamma(1, 0.7, one), three), 0.7),
    "exact 70%": (lambda r, one, three: r.random(three) < r.beta(1.4, 0.6, one), 0.7),
    "exact 95%": (lambda r, one, three: r.random(three) < r.beta(1.9, 0.1, one), 0.95),
    "exposure": (
        lambda r, one, three: r.poisson(r.gamma(1, 0.7, one), three) * r.lognormal(3, 1, one),
        0.7 * math.exp(3.5),
    ),
}


def simulated(shape, intents, trials, seed):
    """Intent names and rows. Each column is a trial of its own."""
    values = SHAPES[shape][0](np.random.default_rng(seed), (intents, 1, trials), (intents, 3, trials))
    return [f"i{row // 3}" for row in range(3 * intents)], values.reshape(-1, trials).astype(float)


def coverage(shape, intents, trials, seed=1, *, by_intent=True):
    names, rows = simulated(shape, intents, trials, seed)
    found = estimate(names if by_intent else list(map(str, range(len(names)))), rows, trials)
    return np.mean([one.low <= SHAPES[shape][1] <= one.high for one in found])


def rejections(shape, intents, trials, seed=1, *, shift=0.0):
    names, a = simulated(shape, intents, trials, seed)
    _, b = simulated(shape, intents, trials, seed + 1000)
    return np.mean([p <= 0.05 for p in sign_flip_test(names, b - a + shift, trials)])


@pytest.mark.parametrize("intents", [30, 240])
@pytest.mark.parametrize("shape", ["symmetric", "excess", "exact 70%"])
def test_intervals_cover_the_true_mean_about_95_times_in_100(shape, intents):
    assert 0.93 <= coverage(shape, intents, 1000) <= 0.98


@pytest.mark.parametrize(
    ("shape", "intents", "least"),
    [("exposure", 30, 0.88), ("exposure", 240, 0.92), ("exact 95%", 30, 0.84), ("exact 95%", 240, 0.93)],
)
def test_heavy_tails_and_rare_failures_cost_no_more_coverage_than_the_docs_say(shape, intents, least):
    assert least <= coverage(shape, intents, 1000) <= 0.98


def test_the_simulation_would_catch_a_bootstrap_over_episodes():
    assert coverage("symmetric", 30, 500, by_intent=False) < 0.85


@pytest.mark.parametrize("intents", [30, 240])
@pytest.mark.parametrize("shape", ["symmetric", "excess", "exposure"])
def test_the_test_rejects_about_5_times_in_100_when_nothing_differs(shape, intents):
    assert 0.03 <= rejections(shape, intents, 1000) <= 0.07


def test_the_test_finds_a_real_difference():
    assert rejections("excess", 240, 200, shift=0.3) > 0.9


def test_p_matches_the_count_of_all_swaps():
    # Of the 32 ways to swap five intents, two are as extreme. Three wordings each add nothing to that.
    [p_value] = sign_flip_test([f"i{row // 3}" for row in range(15)], [[1.0]] * 15, 1)
    assert p_value == pytest.approx(2 / 32, abs=0.01)


def test_no_difference_has_p_of_1_and_no_data_has_none():
    assert sign_flip_test(["a", "b"], [[0.0, None], [0.0, None]], 2) == [1.0, None]


def test_nulls_are_skipped_and_one_intent_gives_no_interval():
    rows = [[1.0, 1.0, None], [3.0, 1.0, None], [None, 1.0, None]]
    assert estimate(["a", "a", "b"], rows, 3) == [
        Estimate(2.0, None, None, 2),
        Estimate(1.0, 1.0, 1.0, 3),
        Estimate(None, None, None, 0),
    ]
    assert estimate([], [], 1) == [Estimate(None, None, None, 0)]


@pytest.mark.parametrize(("events", "exact_high"), [(1, 5.5), (2, 7.2), (3, 8.7), (5, 11.5)])
def test_a_rare_event_gets_an_interval_near_the_exact_binomial_one(events, exact_high):
    [found] = estimate(list(map(str, range(240))), [[float(row < events)] for row in range(240)], 1)
    assert 0.6 * exact_high <= 240 * found.high <= 1.5 * exact_high


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.none() | st.integers(0, 50)), min_size=1), st.randoms())
def test_an_interval_holds_its_mean_stays_within_the_data_and_ignores_order(episodes, random):
    def run():
        return estimate([intent for intent, _ in episodes], [[value] for _, value in episodes], 1)[0]

    found, values = run(), [value for _, value in episodes if value is not None]
    random.shuffle(episodes)
    assert run() == found
    assert found.n == len(values)
    assert found.mean == (pytest.approx(np.mean(values)) if values else None)
    if found.low is not None:
        assert min(values) <= found.low <= found.mean <= found.high <= max(values)


if __name__ == "__main__":
    for measure in (coverage, rejections):
        print(f"{measure.__name__} in 10,000 trials, at 10, 30 and 240 intents")
        for name in SHAPES:
            rates = (np.mean([measure(name, size, 1000, seed) for seed in range(10)]) for size in (10, 30, 240))
            print(f"  {name:10}", *(f"{rate:6.1%}" for rate in rates))
