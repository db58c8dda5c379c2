"""Leaks of the target at a row's own time: functions of it, noisy measurements, and encodings.

Every command runs these first, on a sample, so nothing here is compiled: that would take far longer than the work.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special

_PROXY_R = 0.87
_PROXY_SLOPE = 0.6  # on the target's surprises, against that on the target: 1 for a measurement, 0 for a forecast
_CLEAR = 2.5  # standard errors
_FEW_VALUES = 10
_TIGHT = 1e-4
# The margin between two ranges that touch, against the deviation within them. Several are seldom all narrow by chance.
_ONE_MARGIN, _SEVERAL_MARGINS = 0.05, 0.2
_FORETOLD = 1e-9  # the share of its changes that is left of a series which its past foretells in full


def mostly(answers: Iterable[bool | None]) -> bool:
    told = [answer for answer in answers if answer is not None]
    return sum(told) > len(told) / 2


def correlation(x: np.ndarray, y: np.ndarray) -> float:
    """Where both have a value; 0 if either is constant there."""
    is_pair = np.isfinite(x) & np.isfinite(y)
    x, y = x[is_pair], y[is_pair]
    if not len(x) or not np.ptp(x) or not np.ptp(y):
        return 0.0
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.corrcoef(x, y)[0, 1]))


def percentiles(values: np.ndarray) -> np.ndarray:
    return pd.Series(values).rank(pct=True).to_numpy()


def is_function(x: np.ndarray, y: np.ndarray) -> bool | None:
    """Whether `x` is a monotone function of `y`; None where these rows cannot tell."""
    is_pair = np.isfinite(x) & np.isfinite(y)
    x, y = x[is_pair], y[is_pair]
    if len(x) < _FEW_VALUES or not np.ptp(x) or not np.ptp(y):
        return None
    r = correlation(x, y)
    if abs(r) > 1 - 1e-12:
        return True
    x = x if r > 0 else -x
    order = np.lexsort((x, y))
    rises, gaps = np.diff(x[order]), np.diff(y[order])
    if np.count_nonzero(rises) < _FEW_VALUES:
        return _is_banding(x, y, rises, gaps)
    # Two series that only ever grow are monotone in each other too.
    if min(np.mean(np.diff(y) < 0), np.mean(np.diff(y) > 0)) < 0.05:
        return None
    if rises.min() >= 0 and np.count_nonzero(rises[gaps == 0]) <= 0.5 * np.count_nonzero(rises):
        return True
    return abs(r) > 0.1 and correlation(percentiles(x), percentiles(y)) > 1 - _TIGHT


def _is_banding(x: np.ndarray, y: np.ndarray, rises: np.ndarray, gaps: np.ndarray) -> bool | None:
    """Whether the few values of `x` are ranges of `y`. `rises` and `gaps` are their steps in the order of `y`."""
    if rises.min() < 0 or rises[gaps == 0].any():
        return False
    borders = np.flatnonzero(rises)
    if len(borders) == 1:
        marks_zeros = not gaps[: borders[0]].any()  # as a closure does
        if marks_zeros or np.count_nonzero(gaps) < _FEW_VALUES:
            return None
        if min(borders[0], len(rises) - 1 - borders[0]) < _FEW_VALUES / 2:
            return False
    if np.count_nonzero(np.diff(x)) <= len(borders):
        return None  # periods, through which the target grew
    # An event with a large effect also parts the target's values, but it leaves a margin. A threshold leaves only the
    # usual gap between neighbours, which proves it if the values are dense enough for that to be no accident.
    margin = np.median(gaps[borders])
    if margin > 20 * np.median(gaps[gaps > 0]):
        return False
    deviation = (y - pd.Series(y).groupby(x).transform("mean")).std()
    narrow = _ONE_MARGIN if len(borders) == 1 else _SEVERAL_MARGINS
    is_dense = margin < narrow * deviation or np.mean(gaps == 0) > 0.5
    return True if is_dense else None


def labels_are_ranges(codes: np.ndarray, y: np.ndarray) -> bool | None:
    """Whether each label stands for a range of `y`, as "low" and "high" might."""
    means = pd.Series(y).groupby(codes).transform("mean")
    return is_function(means.to_numpy(), y) if _FEW_VALUES * means.nunique() <= means.count() else None


def is_foretold(values: np.ndarray) -> bool:
    """Whether its own past gives each value in full, as it does a calendar's waves; true also of too few values."""
    changes = np.diff(values[np.isfinite(values)])
    if len(changes) < 2 * _FEW_VALUES - 1 or not changes.any():
        return True
    changes = changes / abs(changes).max()
    order = min(int(10 * np.log10(len(changes))), len(changes) // 8)
    windows = np.lib.stride_tricks.sliding_window_view(changes, order + 1)
    past = np.column_stack([np.ones(len(windows)), windows[:, :-1]])
    weights = np.linalg.lstsq(past.T @ past, past.T @ windows[:, -1], rcond=None)[0]
    left = windows[:, -1] - past @ weights
    return bool(left @ left < _FORETOLD * changes @ changes)


def surprises(y: np.ndarray) -> np.ndarray:
    """What the target's latest values and its best-matching seasons do not foretell; NaN at the start."""
    n = len(y)
    filled = np.nan_to_num(y - np.nanmean(y))
    changes = np.diff(filled)
    memory = np.correlate(changes, changes, "full")[len(changes) - 1 :][: n // 5]
    seasons = 4 + np.argsort(-memory[4:])[: min(6, n // 40)]
    lags = np.unique([1, 2, 3, *seasons, *(seasons + 1)])
    past = np.stack([np.ones(n), *(np.roll(filled, lag) for lag in lags)], axis=1)
    rows = np.isfinite(y) & (np.arange(n) >= lags.max())
    return np.where(rows, filled - past @ np.linalg.lstsq(past[rows], filled[rows], rcond=None)[0], np.nan)


def is_proxy(x: np.ndarray, y: np.ndarray, surprise: np.ndarray) -> bool | None:
    rows = np.isfinite(x + surprise)
    if rows.sum() < 2 * _FEW_VALUES or not np.ptp(x[rows]) or not np.ptp(y[rows]):
        return None
    if abs(correlation(x, y)) < _PROXY_R:
        return False
    x, y, surprise = x[rows], y[rows], surprise[rows]
    if len(np.unique(x)) < min(_FEW_VALUES, len(np.unique(y))):
        return False
    parts = np.stack([np.ones(len(x)), surprise, y - surprise - y.mean()], axis=1)
    slopes = np.linalg.lstsq(parts, x - x.mean(), rcond=None)[0]
    on_surprise = slopes[1]
    error = np.std(x - x.mean() - parts @ slopes) / (np.linalg.norm(surprise) or np.nan)
    overall = np.cov(x, y)[0, 1] / y.var()
    return bool(on_surprise / overall > _PROXY_SLOPE and abs(on_surprise) > _CLEAR * error)


def encoded_statistic(x: np.ndarray, y: np.ndarray) -> str | None:
    """The statistic of `y` by group that `x` is, if the groups' values fit `x` far better than sampling allows."""
    is_pair = np.isfinite(x) & np.isfinite(y)
    x, y = x[is_pair], y[is_pair]
    label, values = pd.factorize(x)
    if not 2 <= len(values) <= 0.75 * len(y):
        return None
    count = np.bincount(label)
    means = np.bincount(label, y) / count
    noise = ((y - means[label]) ** 2).sum() / (len(y) - len(values))
    if not noise > 0 or abs(correlation(values, means)) <= 0.7:
        return None

    def is_exact(fitted: np.ndarray, statistics: np.ndarray, degrees: int) -> bool:
        spread = count @ (statistics - np.average(statistics, weights=count)) ** 2
        misfit = count @ (statistics - fitted) ** 2
        return bool(special.chdtr(degrees, misfit / noise) < _TIGHT and misfit < 10 * _TIGHT * spread)

    if is_exact(values, means, len(values)):
        return "mean"
    if len(values) > 3:  # on another scale
        z = (values - values.mean()) / values.std()
        if is_exact(np.polyval(np.polyfit(z, means, 1, w=np.sqrt(count)), z), means, len(values) - 2):
            return "mean"
    # A schedule that is mostly kept equals the median too, but the target lies on it, or on one side of it.
    is_in_the_middle = min(np.mean(y < x), np.mean(y > x)) > 0.2
    if is_in_the_middle and is_exact(values, pd.Series(y).groupby(label).median().to_numpy(), len(values)):
        return "median"
    return None
