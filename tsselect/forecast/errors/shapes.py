"""The distribution of errors, each divided by its expected size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from tsselect.forecast.freaks import without_freaks

_SCORES = np.linspace(-4, 4, 81)  # the normal scores at which a shape is kept
_SHARES = ndtr(_SCORES)
_MOST_GROUPS, _GROUP_ERRORS = 6, 300  # independent ones
_PRIOR_FREEDOM = 5  # of the Student's t that stands in where few errors have been seen
_PRIOR_ERRORS = 5  # beyond a quantile, at which the seen errors and that prior weigh the same
_LEAST_FREEDOM = 3


@dataclass
class Shapes:
    """Errors are skewed where a forecast is low beside its spread, so there is a shape for each such height."""

    heights: np.ndarray
    quantiles: np.ndarray  # heights x scores

    def at(self, height: np.ndarray, shares: Sequence[float]) -> np.ndarray:
        """Shares x rows."""
        by_height = np.array([np.interp(ndtri(shares), _SCORES, shape) for shape in self.quantiles])
        return np.array([np.interp(height, self.heights, column) for column in by_height.T])


def fit_shapes(errors: np.ndarray, height: np.ndarray, weights: np.ndarray, is_centred: bool) -> Shapes:
    """`weights` add up to the number of independent errors. A centred shape has its median at 0."""
    count = weights.sum()
    errors = without_freaks(errors, count)
    groups = np.array_split(np.argsort(height, kind="stable"), int(np.clip(count // _GROUP_ERRORS, 1, _MOST_GROUPS)))
    shapes = np.array([_shape(errors[rows], weights[rows], is_centred) for rows in groups])
    return Shapes(np.array([np.median(height[rows]) for rows in groups]), shapes * widening(_SHARES, count))


def prior_shapes() -> Shapes:
    """Where no error could be seen."""
    return Shapes(np.zeros(1), (_prior() * widening(_SHARES, 0))[None])


def widening(shares: np.ndarray, count: float) -> np.ndarray:
    """By how much quantiles must move out because their scale was measured on only `count` errors."""
    tails = np.minimum(np.minimum(shares, 1 - shares), 0.49)
    freedom = max(_LEAST_FREEDOM, count / 2)
    return stdtrit(freedom, tails) / ndtri(tails)


def _shape(errors: np.ndarray, weights: np.ndarray, is_centred: bool) -> np.ndarray:
    order = np.argsort(errors)
    below = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
    seen = np.interp(_SHARES, below, errors[order])
    median = seen[len(seen) // 2]
    count = weights.sum()
    seen -= median

    prior = _prior() * np.average(abs(errors), weights=weights)
    prior = np.where(abs(prior) > abs(seen), prior, seen)
    beyond = count * np.minimum(_SHARES, 1 - _SHARES)
    shape = prior + (seen - prior) * beyond / (beyond + _PRIOR_ERRORS)
    if not is_centred:  # a mean is unbiased, so it lies as far from the median as the errors' mean does
        shape += (median - np.average(errors, weights=weights)) * count / (count + _PRIOR_ERRORS)
    return np.maximum.accumulate(shape)


def _prior() -> np.ndarray:
    """With a mean size of about 1."""
    return stdtrit(_PRIOR_FREEDOM, _SHARES) / 0.95
