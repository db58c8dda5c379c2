"""Tests of dependence between time series, and ways to combine their p-values.

Series that trend, shift or repeat look related whatever they are. So each is reduced to its innovations, and the sum
of their products is set against the largest of several estimates of its variance. Each estimate holds where another
fails, so the test needs no list of the shapes that a series may have.
"""

from collections.abc import Callable

import numpy as np
from scipy import fft, special

from tsselect.kernels.autoregression import CLIP, MIN_ROWS, filtered, whitening_filter

MAX_LABELS = 200
_LAG_SHARE = 0.75  # of the length; further autocovariances rest on too few pairs
_LEAST_EVENTS = 5  # innovations of any size; a single step up tells nothing
_LEAST_CROSSINGS = 4  # of its mean, by a feature that is fixed in advance: fewer is a trend
_OVERWHELMING = 1e6
_UNCLIPPED = 1e150
_CHI_SQUARE_95 = 3.84

Clean = Callable[[np.ndarray], np.ndarray]


def product_variance(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """For each row of `v`, the variance of the sum of its products with `u` if the two are independent.

    It is the larger of two: Bartlett's, from the autocovariances, which allows for any season or memory that is left;
    and that of independent values, which holds for sparse series that never happen to meet.
    """
    n = len(u)
    size = fft.next_fast_len(2 * len(u), real=True)
    lags = np.arange(int(_LAG_SHARE * n))
    own, others = (fft.irfft(abs(fft.rfft(series, size)) ** 2, size)[..., lags] for series in (u, v))
    shared = np.maximum(np.count_nonzero(u), np.count_nonzero(v, axis=-1)).clip(1)
    return own[0] * others[..., 0] / shared + np.maximum(2 * others[..., 1:] @ (own / (n - lags))[1:], 0)


def sum_p(terms: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """For each row of `terms`, that they average zero. Their own size, singly and in runs, may raise the `variance`."""
    n = terms.shape[-1]
    total = terms.sum(axis=-1)
    width = max(2, round(np.sqrt(n) / 2))
    is_active = terms != 0
    centred = terms - is_active * (total / is_active.sum(axis=-1).clip(1))[..., None]
    running = np.cumsum(np.pad(centred, ((0, 0), (width, width))), axis=-1)
    in_runs = ((running[:, width:] - running[:, :-width]) ** 2).sum(axis=-1) / width
    variance = np.maximum(variance, np.maximum((terms**2).sum(axis=-1), in_runs))
    return 2 * special.ndtr(-abs(total) / np.sqrt(np.where(variance > 0, variance, np.nan)))


def has_enough_events(v: np.ndarray) -> np.ndarray:
    """Whether each row's size is spread over more than a few values."""
    return (abs(v) > 0.5 * np.minimum(abs(v).max(axis=-1, keepdims=True), 2 * CLIP)).sum(axis=-1) >= _LEAST_EVENTS


def fixed_p(columns: np.ndarray, y: np.ndarray, recurs: bool) -> float:
    """The F test of columns that have no innovations, such as a wave or a weekday's flags, after filtering all alike.

    The target's own filter holds the level, but also removes a strong season. That of the residuals keeps it, but
    flatters it, so it is used only for a pattern that `recurs`, and counts only when overwhelming.
    """
    columns = columns - columns.mean(axis=1, keepdims=True)
    p = _f_test_p(columns, y, whitening_filter(y))
    if not recurs:
        return p
    weights = np.linalg.lstsq(columns @ columns.T, columns @ y, rcond=1e-10)[0]
    return np.fmin(p, np.minimum(1, _OVERWHELMING * _f_test_p(columns, y, whitening_filter(y - weights @ columns))))


def wave_p(x: np.ndarray, y: np.ndarray) -> float:
    return fixed_p(x[None], y, True) if np.count_nonzero(np.diff(x > x.mean())) >= _LEAST_CROSSINGS else np.nan


def labels_p(codes: np.ndarray, y: np.ndarray, clean: Clean | None) -> float:
    """Labels that are not fixed in advance may share a pattern with `y`, which `clean` takes out of a series."""
    labels, label = np.unique(codes, return_inverse=True)
    if len(label) < MIN_ROWS or not 2 <= len(labels) <= min(MAX_LABELS, len(label) / 4):
        return np.nan
    runs = 1 + np.count_nonzero(np.diff(label))
    if runs <= _LEAST_EVENTS:
        return np.nan
    flags = np.eye(len(labels))[1:, label]
    if clean is not None:
        return _score_test_p(flags, y, clean)
    # Labels that come in few runs absorb any drift, and leave false residuals.
    return fixed_p(flags, y, runs >= 2 * _LEAST_CROSSINGS * len(labels))


def _score_test_p(columns: np.ndarray, y: np.ndarray, clean: Clean) -> float:
    """The variance is that of the rows which vary most, by the fourth moment: a closed day must not lower it."""
    weights = whitening_filter(clean(y))  # a filter that imitates the pattern would add memory of its own
    u = clean(filtered(y, weights, CLIP))
    v = np.array([clean(filtered(column, weights, _UNCLIPPED))[u != 0] for column in columns])
    u = u[u != 0]
    explained, rank = _explained_squares(v, u)
    if not rank:
        return np.nan
    return float(special.chdtrc(rank, explained / max(np.mean(u**2), np.mean(u**4) / np.mean(u**2) / 3)))


def _f_test_p(columns: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    u = filtered(y, weights, CLIP)[len(weights) - 1 :]
    v = np.array([filtered(column, weights, _UNCLIPPED)[len(weights) - 1 :] for column in columns])
    explained, rank = _explained_squares(v, u)
    if not rank or not u.any() or len(u) <= rank + 1:
        return np.nan
    return float(special.betainc((len(u) - rank - 1) / 2, rank / 2, np.clip(1 - explained / (u @ u), 0, 1)))


def _explained_squares(v: np.ndarray, u: np.ndarray) -> tuple[float, int]:
    """The sum of squares of `u` that the rows of `v` explain, and their rank."""
    slopes, _, rank, _ = np.linalg.lstsq(v @ v.T, v @ u, rcond=1e-10)
    return float(slopes @ (v @ u)), int(rank)


def strongest_delay(u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of innovations `v`: how strongly it repeats earlier ones of `u`, or their size, and at what lag."""
    size = fft.next_fast_len(2 * len(u), real=True)

    def at_lags(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return fft.irfft(fft.rfft(x, size) * fft.rfft(y, size).conj(), size)

    def z_by_lag(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        sums = at_lags(x, y)
        squares = np.maximum(at_lags(x**2, y**2), 1)
        usual = np.quantile(sums**2 / squares, 0.95, axis=-1, keepdims=True) / _CHI_SQUARE_95  # 1 for noise
        return abs(sums) / np.sqrt(squares * np.maximum(usual, 1))

    z = np.maximum(z_by_lag(v, u), z_by_lag(np.diff(abs(v)), np.diff(abs(u))))[:, 1 : int(_LAG_SHARE * len(u))]
    return z.max(axis=1), 1 + z.argmax(axis=1)


def combine_p(p: np.ndarray) -> np.ndarray:
    """Cauchy combination over the first axis, which holds its level however the tests are correlated."""
    count = (~np.isnan(p)).sum(axis=0)
    # The upper bound keeps one p near 1 from cancelling the others' evidence.
    total = np.nansum(1 / np.tan(np.pi * np.clip(p, 1e-300, 0.999)), axis=0)
    return np.arctan2(1, total / np.where(count, count, np.nan)) / np.pi
