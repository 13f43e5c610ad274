"""Intervals and tests that treat an intent as the unit, since its wordings are not independent.

A sample often lacks the rare intent that matters most, so each interval makes room for it. How much was chosen by the
simulation in `tests/scoring/test_statistics.py`.
"""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from overact_scoring.metrics.table import Kind
from overact_scoring.reports.results import Estimate

PERMUTATIONS = 9999
SEED = 0

_TAIL = 0.025
_Z = NormalDist().inv_cdf(1 - _TAIL)
_CELLS_AT_ONCE = 250_000

Matrix = NDArray[np.float64]
Bounds = tuple[float, float]


class _Sample(NamedTuple):
    intents: Matrix
    """Each one's own mean."""
    mean: float
    variance: float
    """That of the mean."""
    t: float


def estimate(
    intents: Sequence[str], rows: Sequence[Sequence[float | None]], kinds: Sequence[Kind], *, paired: bool = False
) -> list[Estimate]:
    """Each column's mean with a 95% interval. A row is an episode, and None is skipped.

    If `paired`, the values are differences between two runs.
    """
    sums, counts = _by_intent(intents, rows, len(kinds))
    return [_estimate(sums[:, at], counts[:, at], kind, paired) for at, kind in enumerate(kinds)]


def sign_flip_test(
    intents: Sequence[str], differences: Sequence[Sequence[float | None]], columns: int
) -> list[float | None]:
    """Two-sided p-values for "no difference", from swapping the two runs within whole intents."""
    sums, counts = _by_intent(intents, differences, columns)
    observed = np.abs(sums.sum(axis=0))
    random = np.random.default_rng(SEED)
    as_extreme = np.zeros(columns)
    for size in _batches(PERMUTATIONS, len(sums)):
        signs = random.integers(2, size=(size, len(sums))) * 2.0 - 1.0
        as_extreme += (np.abs(signs @ sums) >= observed - 1e-9).sum(axis=0)
    return [
        float((hits + 1) / (PERMUTATIONS + 1)) if n else None
        for hits, n in zip(as_extreme, counts.sum(axis=0), strict=True)
    ]


def _by_intent(intents: Sequence[str], rows: Sequence[Sequence[float | None]], columns: int) -> tuple[Matrix, Matrix]:
    """Each intent's sum and number of values. Intents are sorted, so the order of the rows changes nothing."""
    position = {intent: index for index, intent in enumerate(sorted(set(intents)))}
    values = np.array(rows, dtype=float).reshape(len(rows), columns)
    where = np.array([position[intent] for intent in intents], dtype=int)
    sums, counts = np.zeros((2, len(position), columns))
    np.add.at(sums, where, np.nan_to_num(values))
    np.add.at(counts, where, ~np.isnan(values))
    return sums, counts


def _batches(total: int, width: int) -> Iterator[int]:
    size = max(1, _CELLS_AT_ONCE // max(1, width))
    for start in range(0, total, size):
        yield min(size, total - start)


def _estimate(sums: Matrix, counts: Matrix, kind: Kind, paired: bool) -> Estimate:
    episodes, means = int(counts.sum()), sums[counts > 0] / counts[counts > 0]
    if not episodes:
        return Estimate(None, None, None, 0)
    mean, size = float(sums.sum()) / episodes, len(means)
    if size < 2:
        return Estimate(_tidy(mean), None, None, episodes)
    variance = float(((sums - mean * counts) ** 2).sum()) / episodes**2 * size / (size - 1)
    sample = _Sample(means, mean, variance, _student(size - 1))
    ceiling = 1 if kind in ("rate", "share") else math.inf
    floor = -ceiling if paired else 0
    if np.ptp(means) < 1e-9:
        low, high = _all_alike(sample, floor, ceiling)
    elif paired:
        low, high = _difference(sample, kind)
    else:
        low, high = _wilson(sample, kind) if ceiling == 1 else _gamma(sample, kind)
    return Estimate(_tidy(mean), _tidy(max(low, floor)), _tidy(min(high, ceiling)), episodes)


def _all_alike(sample: _Sample, floor: float, ceiling: float) -> Bounds:
    """Clopper and Pearson's bound on the share of intents that would score otherwise, with these at either extreme.

    A count that changed alike everywhere is bounded towards zero, by taking the others to change as much the other way.
    """
    mean, unlike = sample.mean, 1 - _TAIL ** (1 / len(sample.intents))
    if math.isinf(floor) and mean:
        floor, ceiling = (-mean, ceiling) if mean > 0 else (floor, -mean)
    return mean + unlike * (floor - mean), mean + unlike * (ceiling - mean)


def _wilson(sample: _Sample, kind: Kind) -> Bounds:
    """Wilson's score interval, at the number of independent trials that would give the mean this variance."""
    share, spread = sample.mean, sample.mean * (1 - sample.mean)
    unseen = (1 if kind == "rate" else 0.5) * spread / len(sample.intents) ** 2
    slack = sample.t**2 * (sample.variance + unseen) / spread
    reach = math.sqrt(slack * spread + slack**2 / 4)
    return (share + slack / 2 - reach) / (1 + slack), (share + slack / 2 + reach) / (1 + slack)


def _gamma(sample: _Sample, kind: Kind) -> Bounds:
    """After Fay and Feuer: a gamma quantile below, and room for one more large intent on the side of the tail."""
    skew = _skew(sample, kind)
    low = _gamma_quantile(sample.mean, sample.variance, -sample.t)
    return low + min(skew, 0), sample.mean + sample.t * math.sqrt(sample.variance) + max(skew, 0)


def _difference(sample: _Sample, kind: Kind) -> Bounds:
    """Student's interval, stretched as a count's is. Either side has room for the changes that chance could hide."""
    change = float((sample.intents**2).sum() / np.abs(sample.intents).sum()) / len(sample.intents)
    skew, reach = _skew(sample, kind), sample.t * math.sqrt(sample.variance)
    hidden = -math.log(_TAIL / 2) * change
    return sample.mean - max(reach - min(skew, 0), hidden), sample.mean + max(reach + max(skew, 0), hidden)


def _skew(sample: _Sample, kind: Kind) -> float:
    """How much further the mean may lie above the sample's than below it."""
    times = 1.7 + 22 / len(sample.intents) if kind == "volume" else 2

    def reach(from_the_end: float) -> float:
        unseen = times * sample.variance / from_the_end
        return _gamma_quantile(from_the_end + unseen, sample.variance + unseen**2, sample.t) - from_the_end

    return reach(sample.mean - float(sample.intents.min())) - reach(float(sample.intents.max()) - sample.mean)


def _gamma_quantile(mean: float, variance: float, deviations: float) -> float:
    """By Wilson and Hilferty's cube root. SciPy would add 27 MB to every process for this and `_student`."""
    spread = variance / (9 * mean**2)
    return mean * max(1 - spread + deviations * math.sqrt(spread), 0) ** 3


def _student(freedom: int) -> float:
    """The 97.5% point of Student's t: exact for one and two degrees of freedom, and then by Fisher's expansion."""
    if freedom < 3:
        return (12.7062, 4.3027)[freedom - 1]
    terms = (
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return _Z + sum(term / freedom**power for power, term in enumerate(terms, 1))


def _tidy(value: float) -> float | None:
    """Without the noise of summation order, which would otherwise decide a threshold that is met exactly."""
    return None if math.isinf(value) else round(value, 12) + 0.0
