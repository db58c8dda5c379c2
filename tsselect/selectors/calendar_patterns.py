"""Patterns of the calendar in a series' innovations. A filter leaves some, such as a spike at each month's end."""

import numpy as np
import pandas as pd
from scipy import special

from tsselect._utils.jit import compiled

_USUAL_PERIODS = (7, 12, 24)  # where there are no dates
_LEAST_REPEATS = 3
_CHANCE = 0.05  # lenient, since removing a pattern that is not there costs only a row for each label


def calendar_labels(timestamps: pd.Index | None, n_times: int) -> np.ndarray:
    """Cycles x times: each time's place in the cycle, as a small whole number."""
    if not isinstance(timestamps, pd.DatetimeIndex):
        return np.arange(n_times) % np.array(_USUAL_PERIODS)[:, None]
    minute = timestamps.hour * 60 + timestamps.minute
    places = [minute, timestamps.day_of_week * 1440 + minute, timestamps.days_in_month - timestamps.day]
    places += [timestamps.day, timestamps.month, timestamps.isocalendar().week]
    return np.array([pd.factorize(place)[0] for place in places], dtype=np.int64)


def find_patterns(series: np.ndarray, innovations: np.ndarray, calendar: np.ndarray) -> list[np.ndarray]:
    """The rows of `calendar` that tell the series' changes or its innovations, beyond what earlier rows do."""
    changes = np.diff(series, prepend=np.nan)
    found, views = [], [innovations, np.nan_to_num(changes - changes[1:].mean())]
    for labels in calendar:
        if any(_means_differ(view, labels) for view in views):
            found.append(labels)
            views = [without_patterns(view, [labels]) for view in views]
    return found


def _means_differ(values: np.ndarray, labels: np.ndarray) -> bool:
    count, total = np.bincount(labels, values != 0), np.bincount(labels, values)
    rows = count.sum()
    n_labels = np.count_nonzero(count)
    if n_labels < 2 or rows < _LEAST_REPEATS * n_labels:
        return False
    left = 1 - (total**2 / count.clip(1)).sum() / (values @ values)
    return bool(special.betainc((rows - n_labels) / 2, n_labels / 2, max(left, 0)) < _CHANCE)


def without_patterns(innovations: np.ndarray, patterns: list[np.ndarray], may_grow: bool = True) -> np.ndarray:
    """A pattern that `may_grow` is followed closely, which leaves some memory for a test to allow for."""
    for labels in patterns:
        innovations = _less_earlier_means(innovations, labels, _LEAST_REPEATS if may_grow else len(labels))
    return innovations


def is_pattern(x: np.ndarray, patterns: list[np.ndarray]) -> bool:
    """Whether the place in one of these cycles settles the value."""
    return any(_is_settled(x, labels) for labels in patterns)


@compiled
def _less_earlier_means(values: np.ndarray, labels: np.ndarray, memory: int) -> np.ndarray:
    """Each value less the mean of about `memory` earlier ones of its label. 0 stands for no value."""
    out = np.zeros(len(values))
    mean = np.zeros(labels.max() + 1)
    count = np.zeros(labels.max() + 1)
    for i in np.flatnonzero(values):
        label = labels[i]
        out[i] = (values[i] - mean[label]) * np.sqrt(count[label] / (count[label] + 1))
        count[label] += 1
        mean[label] += (values[i] - mean[label]) / min(count[label], memory)
    return out


@compiled
def _is_settled(values: np.ndarray, labels: np.ndarray) -> bool:
    seen = np.full(labels.max() + 1, np.nan)
    for i in np.flatnonzero(np.isfinite(values)):
        if not np.isnan(seen[labels[i]]) and seen[labels[i]] != values[i]:
            return False
        seen[labels[i]] = values[i]
    return True
