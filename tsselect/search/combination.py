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
    metric: str,
) -> Combination:
    """Non-negative weights for the departures of the `values` (features x rows) from the `level` of `base`."""
    forecasts = np.array([at for at, feature in enumerate(features) if feature.unit is Unit.LEVEL and feature != base])
    x, y = (
        np.nan_to_num((np.array([values[at] for at in forecasts]) - level) / size, posinf=0, neginf=0),
        (actual - level) / size,
    )
    weights = _least_error(x, y, metric)
    chosen = np.argsort(-weights * abs(x).mean(axis=1), kind="stable")[: min(_MOST_PARTS, np.count_nonzero(weights))]
    weights = _least_error(x[chosen], y, metric) if len(chosen) else weights[:0]
    parts = [
        (features[at], round(weight, 4))
        for at, weight in zip(forecasts[chosen], weights.tolist(), strict=True)
        if weight > 1e-3
    ]
    return Combination(base, tuple(part for part, _ in parts), tuple(weight for _, weight in parts))


def _least_error(x: np.ndarray, y: np.ndarray, metric: str) -> np.ndarray:
    """For MAE, by least squares that are weighted again and again against the large residuals."""
    residuals = y
    for _ in range(_ROUNDS if metric == "MAE" else 1):
        floor = 0.3 * abs(residuals).mean() + 1e-300
        weighted = x * (floor / np.maximum(abs(residuals), floor)) if metric == "MAE" else x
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
