"""Seeded intervals and tests that treat an intent as the unit, since its wordings are not independent."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from overact_scoring.reports.results import Estimate

RESAMPLES = 2000
PERMUTATIONS = 9999
SEED = 0

_CELLS_AT_ONCE = 250_000
_LEAST_ERROR = 1 / 3
"""The least share of the sample's standard error that a resample's counts as. One that misses every rare event has
none, and would stretch the interval without end."""

Matrix = NDArray[np.float64]


def estimate(intents: Sequence[str], rows: Sequence[Sequence[float | None]], columns: int) -> list[Estimate]:
    """Each column's mean with a 95% bootstrap interval over intents. A row is an episode, and None is skipped.

    The bootstrap is studentized. Excess and exposure are skewed, and on one domain's 30 intents plain percentiles
    would cover their means only 83 to 92% of the time.
    """
    sums, counts = _by_intent(intents, rows, columns)
    if not len(sums):
        return [Estimate(None, None, None, 0)] * columns
    residuals = sums - counts * sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    moments = np.hstack([counts, residuals, residuals**2, residuals * counts, counts**2])
    random = np.random.default_rng(SEED)
    totals = []
    for size in _batches(RESAMPLES, len(sums)):
        drawn = random.integers(len(sums), size=(size, len(sums))) + np.arange(size)[:, None] * len(sums)
        totals.append(np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float) @ moments)
    resampled = np.concatenate(totals)
    return [_summary(sums[:, column], counts[:, column], resampled[:, column::columns]) for column in range(columns)]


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
    """A row of `resampled` holds one resample's totals of the five moments."""
    n = int(counts.sum())
    if n == 0:
        return Estimate(None, None, None, 0)
    mean = sums.sum() / n
    by_intent = sums[counts > 0] / counts[counts > 0]
    if len(by_intent) < 2:
        return Estimate(_tidy(mean), None, None, n)
    error = np.linalg.norm(sums - mean * counts) / n
    size, residual, squares, products, size_squares = resampled[resampled[:, 0] > 0].T
    shift = residual / size
    errors = np.sqrt(np.maximum(squares - 2 * shift * products + shift**2 * size_squares, 0)) / size
    steps = shift * error / np.maximum(errors, _LEAST_ERROR * error) if error else np.zeros(1)
    low, high = np.clip(mean - np.percentile(steps, [97.5, 2.5]), by_intent.min(), by_intent.max())
    return Estimate(_tidy(mean), _tidy(min(low, mean)), _tidy(max(high, mean)), n)


def _tidy(value: float) -> float:
    """Without the noise of summation order, which would otherwise decide a threshold that is met exactly."""
    return round(float(value), 12) + 0.0
