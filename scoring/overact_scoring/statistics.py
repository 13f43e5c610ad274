"""Seeded intervals and tests that treat an intent as the unit, since its wordings are not independent."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from overact_scoring.results import Estimate

RESAMPLES = 2000
PERMUTATIONS = 9999
SEED = 0

_CELLS_AT_ONCE = 250_000

Matrix = NDArray[np.float64]


def estimate(intents: Sequence[str], rows: Sequence[Sequence[float | None]], columns: int) -> list[Estimate]:
    """Each column's mean with a 95% percentile bootstrap over intents. A row is an episode, and None is skipped."""
    sums, counts = _by_intent(intents, rows, columns)
    if not len(sums):
        return [Estimate(None, None, None, 0)] * columns
    random = np.random.default_rng(SEED)
    means = []
    for size in _batches(RESAMPLES, len(sums)):
        drawn = random.integers(len(sums), size=(size, len(sums))) + np.arange(size)[:, None] * len(sums)
        weights = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
        with np.errstate(invalid="ignore"):
            means.append((weights @ sums) / (weights @ counts))
    resampled = np.concatenate(means)
    return [_summary(sums[:, column], counts[:, column], resampled[:, column]) for column in range(columns)]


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


def _summary(sums: Matrix, counts: Matrix, resampled: Matrix) -> Estimate:
    n = int(counts.sum())
    if n == 0:
        return Estimate(None, None, None, 0)
    mean = _tidy(sums.sum() / n)
    if np.count_nonzero(counts) < 2:
        return Estimate(mean, None, None, n)
    low, high = np.percentile(resampled[~np.isnan(resampled)], [2.5, 97.5])
    return Estimate(mean, _tidy(low), _tidy(high), n)


def _tidy(value: float) -> float:
    """Without the noise of summation order, which would otherwise decide a threshold that is met exactly."""
    return round(float(value), 12) + 0.0
