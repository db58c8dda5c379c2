"""Weights for a mean of forecasts, which draws the straight lines that trees can only approach in steps."""

import numpy as np
from scipy.optimize import nnls

_PENALTY = 30  # rows
_ROUNDS = 4
_SMALL_RESIDUAL = 0.3  # of the mean one; smaller ones count by their square
_STIFFNESS = 1e3  # of the condition that the weights add up to 1, against the errors
_TINY = 1e-300


def sparse_weights(x: np.ndarray, y: np.ndarray, most: int, is_squared: bool = False) -> dict[int, float]:
    """By row of `x` (forecasts x cases), for at most `most` of them, the largest contribution first."""
    weights = least_error_weights(x, y, is_squared)
    contributions = weights * abs(x).mean(axis=1)
    chosen = np.argsort(-contributions, kind="stable")[: min(most, np.count_nonzero(weights))]
    if not len(chosen):
        return {}
    return dict(zip(chosen.tolist(), least_error_weights(x[chosen], y, is_squared).tolist(), strict=True))


def least_error_weights(x: np.ndarray, y: np.ndarray, is_squared: bool = False) -> np.ndarray:
    """In absolute error, so that spikes do not decide: least squares, reweighted against the large residuals.

    Or in squared error, which aims at the mean.
    """
    residuals = np.ones(len(y)) if is_squared else y
    unit = np.linalg.norm(y) + _TINY
    for _ in range(1 if is_squared else _ROUNDS):
        floor = _SMALL_RESIDUAL * abs(residuals).mean() + _TINY
        weighted = x * (floor / np.maximum(abs(residuals), floor))
        gram = weighted @ x.T
        lengths = np.sqrt(gram.diagonal()) + _TINY
        gram = gram / lengths / lengths[:, None]
        np.fill_diagonal(gram, 1 + _PENALTY / len(y))
        factor = np.linalg.cholesky(gram)
        wanted = np.linalg.solve(factor, weighted @ y / lengths / unit)
        weights = _shares(factor.T * (lengths / unit), wanted)
        residuals = y - weights @ x
    return weights


def _shares(system: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The least-squares solution that is nowhere negative and adds up to at most 1."""
    most_rounds = 50 * len(system)
    weights = nnls(system, wanted, maxiter=most_rounds)[0]
    if weights.sum() <= 1:
        return weights
    with_total = np.vstack([system, np.full(len(system), _STIFFNESS)])
    weights = nnls(with_total, np.append(wanted, _STIFFNESS), maxiter=most_rounds)[0]
    return weights / weights.sum()
