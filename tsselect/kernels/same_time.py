"""Leaks of the target at a row's own time: functions of it, noisy measurements, and encodings."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special

from tsselect.kernels.correlation import pearson
from tsselect.kernels.ranks import ranks

_PROXY_R = 0.87
_PROXY_SLOPE = 0.6  # on the target's surprises, against that on the target: 1 for a measurement, 0 for a forecast
_CLEAR = 5.0
_FEW_VALUES = 10
_TIGHT = 1e-4
_NARROW = 0.05  # of the deviation between two steps of a feature


def mostly(answers: Iterable[bool | None]) -> bool:
    told = [answer for answer in answers if answer is not None]
    return sum(told) > len(told) / 2


def is_function(x: np.ndarray, y: np.ndarray) -> bool | None:
    """Whether `x` is a monotone function of `y`; None where these rows cannot tell."""
    is_pair = np.isfinite(x) & np.isfinite(y)
    x, y = x[is_pair], y[is_pair]
    if len(x) < _FEW_VALUES or not np.ptp(x) or not np.ptp(y):
        return None
    r = pearson(x, y)[0]
    if abs(r) > 1 - 1e-12:
        return True
    order = np.lexsort((np.sign(r) * x, y))
    rises, gaps = np.sign(r) * np.diff(x[order]), np.diff(y[order])
    if np.count_nonzero(rises) >= _FEW_VALUES:
        # Two series that only ever grow are monotone in each other too.
        is_steady = min(np.mean(np.diff(y) < 0), np.mean(np.diff(y) > 0)) < 0.05
        fits = rises.min() >= 0 and np.count_nonzero(rises[gaps == 0]) <= 0.5 * np.count_nonzero(rises)
        return None if is_steady else bool(fits or abs(pearson(ranks(x), ranks(y))[0]) > 1 - _TIGHT)
    if rises.min() < 0 or rises[gaps == 0].any():
        return False
    if np.count_nonzero(rises) == 1 and (np.count_nonzero(gaps) < _FEW_VALUES or y[order][np.argmax(rises)] == y.min()):
        return None  # a closure only marks zeros
    # An event with a large effect also parts the target's values, but it leaves a margin. A threshold leaves only the
    # usual gap between neighbours, which proves it if the values are dense enough for that to be no accident.
    margin, usual = np.median(gaps[rises > 0]), np.median(gaps[gaps > 0])
    if margin > 20 * usual or min(np.argmax(rises), np.argmax(rises[::-1])) < _FEW_VALUES / 2:
        return False
    is_dense = margin < _NARROW * (y - pd.Series(y).groupby(x).transform("mean")).std() or np.mean(gaps == 0) > 0.5
    return True if is_dense else None


def labels_are_ranges(codes: np.ndarray, y: np.ndarray) -> bool | None:
    """Whether each label stands for a range of `y`, as "low" and "high" might."""
    means = pd.Series(y).groupby(codes).transform("mean")
    return is_function(means.to_numpy(), y) if _FEW_VALUES * means.nunique() <= means.count() else None


def surprises(y: np.ndarray) -> np.ndarray:
    """What the target's latest values and its best-matching seasons do not foretell; NaN at the start."""
    filled, n = np.nan_to_num(y - np.nanmean(y)), len(y)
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
    if not abs(pearson(x, y)[0]) >= _PROXY_R or len(np.unique(x[rows])) < min(_FEW_VALUES, len(np.unique(y[rows]))):
        return False
    parts = np.stack([np.ones(rows.sum()), surprise[rows], (y - surprise)[rows] - y[rows].mean()], axis=1)
    slopes = np.linalg.lstsq(parts, x[rows] - x[rows].mean(), rcond=None)[0]
    error = np.std(x[rows] - x[rows].mean() - parts @ slopes) / (np.linalg.norm(surprise[rows]) or np.nan)
    overall = np.cov(x[rows], y[rows])[0, 1] / y[rows].var()
    return bool(slopes[1] / overall > _PROXY_SLOPE and abs(slopes[1]) > _CLEAR / 2 * error)


def encoded_statistic(x: np.ndarray, y: np.ndarray) -> str | None:
    """The statistic of `y` by group that `x` is, if the groups' values fit `x` far better than sampling allows."""
    is_pair = np.isfinite(x) & np.isfinite(y)
    label, values = pd.factorize(x[is_pair])
    y, count = y[is_pair], np.bincount(label)
    if not 2 <= len(values) <= 0.75 * len(y):
        return None
    means = np.bincount(label, y) / count
    noise = ((y - means[label]) ** 2).sum() / (len(y) - len(values))
    if not noise > 0 or not abs(pearson(values, means)[0]) > 0.7:
        return None
    for name, own in {"mean": means, "median": pd.Series(y).groupby(label).median().to_numpy()}.items():
        spread = count @ (own - np.average(own, weights=count)) ** 2
        fits = [(values, len(values))]
        if len(values) > 3:
            z = (values - values.mean()) / values.std()
            fits.append((np.polyval(np.polyfit(z, own, 1, w=np.sqrt(count)), z), len(values) - 2))
        for fitted, degrees in fits:
            misfit = count @ (own - fitted) ** 2
            is_exact = special.chdtr(degrees, misfit / noise) < _TIGHT and misfit < 10 * _TIGHT * spread
            if is_exact and (name == "mean" or fitted is values):
                return name
    return None
