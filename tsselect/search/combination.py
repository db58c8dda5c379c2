"""A weighted mean of the candidate forecasts. It draws the straight lines that trees can only approach in steps."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from tsselect.features.base import Feature, Unit
from tsselect.features.blends import Combination

_MOST_PARTS = 8
_PENALTY = 30  # rows
_ROUNDS = 4


def fit_combination(
    features: Sequence[Feature],
    values: Sequence[np.ndarray],
    base: Feature,
    level: np.ndarray,
    size: np.ndarray,
    actual: np.ndarray,
) -> Combination:
    """Non-negative weights for the departures of the `values` (features x rows) from the `level` of `base`."""
    # A part that most rows lack, such as last year's value in the second year, would count twice: once in the level,
    # and once in what a model learned from the rows without it.
    is_part = [
        it.unit is Unit.LEVEL and it != base and np.isfinite(own).mean() >= 0.5
        for it, own in zip(features, values, strict=True)
    ]
    forecasts = np.flatnonzero(is_part)
    if not len(forecasts):
        return Combination(base, (), ())
    x, y = (
        np.nan_to_num((np.array([values[at] for at in forecasts]) - level) / size, posinf=0, neginf=0),
        (actual - level) / size,
    )
    weights = _least_error(x, y)
    chosen = np.argsort(-weights * abs(x).mean(axis=1), kind="stable")[: min(_MOST_PARTS, np.count_nonzero(weights))]
    weights = _least_error(x[chosen], y) if len(chosen) else weights[:0]
    parts = [
        (features[at], round(weight, 4))
        for at, weight in zip(forecasts[chosen], weights.tolist(), strict=True)
        if weight > 1e-3
    ]
    return Combination(base, tuple(part for part, _ in parts), tuple(weight for _, weight in parts))


def _least_error(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """In absolute error, so that spikes do not decide: least squares, reweighted against the large residuals."""
    residuals = y
    for _ in range(_ROUNDS):
        floor = 0.3 * abs(residuals).mean() + 1e-300
        weighted = x * (floor / np.maximum(abs(residuals), floor))
        gram = weighted @ x.T
        lengths = np.sqrt(gram.diagonal()) + 1e-300
        gram = gram / lengths / lengths[:, None]
        np.fill_diagonal(gram, 1 + _PENALTY / len(y))
        factor = np.linalg.cholesky(gram)
        unit = np.linalg.norm(y) + 1e-300
        weights = (
            nnls(factor.T, np.linalg.solve(factor, weighted @ y / lengths / unit), maxiter=50 * len(x))[0]
            * unit
            / lengths
        )
        residuals = y - weights @ x
    return weights
