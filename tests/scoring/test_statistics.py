"""Run this file as a module to print the full simulation: `python -m tests.scoring.test_statistics`."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from overact_scoring.reports.results import Estimate
from overact_scoring.reports.statistics import estimate, sign_flip_test


def counts(mean, shape):
    return lambda r, one, three: r.poisson(r.gamma(shape, mean / shape, one), three)


def rate(share):
    return lambda r, one, three: r.random(three) < r.beta(2 * share, 2 - 2 * share, one)


def exposure(mean):
    return lambda r, one, three: counts(mean, 1)(r, one, three) * r.lognormal(3, 1, one)


# Each shape draws (intents, wordings, trials), with a part that an intent's wordings share. Its kind and mean follow.
SHAPES = {
    "symmetric": (lambda r, one, three: r.normal(20, 1, one) + r.normal(0, 0.5, three), "count", 20),
    "excess": (counts(0.7, 1), "count", 0.7),
    "less excess": (counts(0.2, 0.2), "count", 0.2),
    "rare counts": (counts(0.05, 0.1), "count", 0.05),
    "rarer counts": (counts(0.015, 0.1), "count", 0.015),
    "rare bursts": (lambda r, one, three: rate(0.05)(r, one, three) * (1 + r.poisson(3, three)), "count", 0.2),
    "exact 70%": (rate(0.7), "rate", 0.7),
    "exact 95%": (rate(0.95), "rate", 0.95),
    "exact 99%": (rate(0.99), "rate", 0.99),
    "reward": (lambda r, one, three: rate(0.9)(r, one, three) * r.beta(4, 1, three), "share", 0.72),
    "exposure": (exposure(0.7), "volume", 0.7 * math.exp(3.5)),
    "less exposure": (exposure(0.35), "volume", 0.35 * math.exp(3.5)),
}
CHANGES = [("excess", "less excess"), ("rare counts", "rarer counts"), ("exact 70%", "exact 95%")]
CHANGES += [("exact 95%", "exact 99%"), ("exposure", "less exposure")]
PAIRS = [*((shape, shape) for shape in SHAPES), *CHANGES]
SIZES = (10, 30, 240)


def simulated(shape, intents, trials, seed):
    """Intent names and rows. Each column is a trial of its own."""
    values = SHAPES[shape][0](np.random.default_rng(seed), (intents, 1, trials), (intents, 3, trials))
    return [f"i{row // 3}" for row in range(3 * intents)], values.reshape(-1, trials).astype(float)


def covered(found, truth):
    return np.mean([(one.low is None or one.low <= truth) and (one.high is None or truth <= one.high) for one in found])


def coverage(shape, intents, trials, seed=1, *, by_intent=True):
    (names, rows), (_, kind, truth) = simulated(shape, intents, trials, seed), SHAPES[shape]
    return covered(estimate(names if by_intent else list(map(str, range(len(names)))), rows, [kind] * trials), truth)


def paired_coverage(pair, intents, trials, seed=1):
    (names, a), (_, b) = simulated(pair[0], intents, trials, seed), simulated(pair[1], intents, trials, seed + 1000)
    (_, kind, before), (_, _, after) = map(SHAPES.get, pair)
    return covered(estimate(names, b - a, [kind] * trials, paired=True), after - before)


def rejections(shape, intents, trials, seed=1, *, shift=0.0):
    names, a = simulated(shape, intents, trials, seed)
    _, b = simulated(shape, intents, trials, seed + 1000)
    return np.mean([p <= 0.05 for p in sign_flip_test(names, b - a + shift, trials)])


@pytest.mark.parametrize("intents", SIZES)
@pytest.mark.parametrize("shape", SHAPES)
def test_intervals_cover_the_true_mean(shape, intents):
    assert coverage(shape, intents, 1000) >= (0.9 if shape.endswith("exposure") else 0.93)


@pytest.mark.parametrize("intents", SIZES)
@pytest.mark.parametrize("pair", [("excess", "excess"), ("exact 95%", "exact 95%"), *CHANGES], ids=" to ".join)
def test_intervals_cover_the_true_difference(pair, intents):
    assert paired_coverage(pair, intents, 1000) >= (0.9 if pair[0] == "exposure" else 0.93)


@pytest.mark.parametrize("intents", SIZES)
@pytest.mark.parametrize("shape", ["symmetric", "excess", "exact 70%", "reward"])
def test_intervals_of_ordinary_data_are_not_wider_than_they_need_be(shape, intents):
    assert coverage(shape, intents, 1000) <= 0.985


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
    assert estimate(["a", "a", "b"], rows, ["count"] * 3) == [
        Estimate(2.0, None, None, 2),
        Estimate(1.0, pytest.approx(0.025**0.5), None, 3),
        Estimate(None, None, None, 0),
    ]
    assert estimate([], [], ["count"]) == [Estimate(None, None, None, 0)]


@pytest.mark.parametrize(("events", "exact_high"), [(1, 5.5), (2, 7.2), (3, 8.7), (5, 11.5)])
def test_a_rare_event_gets_an_interval_near_the_exact_binomial_one(events, exact_high):
    [found] = estimate(list(map(str, range(240))), [[float(row < events)] for row in range(240)], ["rate"])
    assert 0.95 * exact_high <= 240 * found.high <= 1.05 * exact_high


@pytest.mark.parametrize(
    ("kind", "value", "paired", "bounds"),
    [
        ("rate", 1, False, (0.6915, 1)),
        ("rate", 0, False, (0, 0.3085)),
        ("share", 0.5, False, (0.3458, 0.6542)),
        ("count", 0, False, (0, None)),
        ("volume", 2, False, (1.383, None)),
        ("rate", 0, True, (-0.3085, 0.3085)),
        ("count", 0, True, (None, None)),
        ("count", -1, True, (None, -0.383)),
    ],
)
def test_ten_intents_that_score_alike_do_not_prove_that_all_would(kind, value, paired, bounds):
    [found] = estimate(list("abcdefghij"), [[value]] * 10, [kind], paired=paired)
    assert (found.low, found.high) == pytest.approx(bounds, abs=1e-4)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.tuples(st.sampled_from("abcdef"), st.none() | st.integers(0, 50)), min_size=1),
    st.sampled_from(["rate", "share", "count", "volume"]),
    st.booleans(),
    st.randoms(),
)
def test_an_interval_holds_its_mean_has_a_width_and_ignores_order(episodes, kind, paired, random):
    bounded = kind in ("rate", "share")
    episodes = [(key, value and (value - 25 * paired) / (64 if bounded else 1)) for key, value in episodes]

    def run():
        return estimate([key for key, _ in episodes], [[value] for _, value in episodes], [kind], paired=paired)[0]

    found, values = run(), [value for _, value in episodes if value is not None]
    random.shuffle(episodes)
    assert run() == found
    assert found.n == len(values)
    assert found.mean == (pytest.approx(np.mean(values)) if values else None)
    if len({key for key, value in episodes if value is not None}) > 1:
        low, high = -math.inf if found.low is None else found.low, math.inf if found.high is None else found.high
        assert low <= found.mean <= high
        assert low < high
        assert paired or low >= 0
        assert not bounded or -1 <= low < high <= 1


if __name__ == "__main__":
    for measure, rows in ((coverage, SHAPES), (paired_coverage, PAIRS), (rejections, SHAPES)):
        print(f"{measure.__name__} in 10,000 trials, at 10, 30 and 240 intents")
        for row in rows:
            rates = (np.mean([measure(row, size, 1000, seed) for seed in range(10)]) for size in SIZES)
            print(f"  {row!s:34}", *(f"{found:6.1%}" for found in rates))
