"""The one pass over the data that every method starts with."""

import numpy as np
from numba import njit

from tsselect.kernels.correlation import pearson

# The layers of the result.
R, ROWS, LABELS, CONSTANT, INFINITE = range(5)


@njit(cache=True, nogil=True)
def scan(
    values: np.ndarray,
    raw: np.ndarray,
    numeric: np.ndarray,
    categories: np.ndarray,
    target: np.ndarray,
    offsets: np.ndarray,
) -> np.ndarray:
    """Layers x segments x features: r with the target, the rows shared with it, the labels seen on those rows
    (2 for a number), the value if there is only one (else NaN), and the count of infinities.
    """
    out = np.empty((5, len(offsets) - 1, len(raw)))
    last_seen = np.full(categories.max() if len(raw) else 0, -1)
    for segment in range(len(offsets) - 1):
        start, stop = offsets[segment], offsets[segment + 1]
        y = target[start:stop]
        for feature in range(len(raw)):
            x = values[raw[feature], start:stop]
            r, rows = pearson(values[numeric[feature], start:stop], y)
            labels = 2
            if categories[feature]:
                labels, cell = 0, segment * len(raw) + feature
                for i in range(len(x)):
                    if np.isfinite(x[i]) and np.isfinite(y[i]) and last_seen[int(x[i])] != cell:
                        last_seen[int(x[i])] = cell
                        labels += 1
            out[R, segment, feature] = r
            out[ROWS, segment, feature] = rows
            out[LABELS, segment, feature] = labels
            out[CONSTANT, segment, feature] = _only_value(x) if np.isnan(r) else np.nan
            out[INFINITE, segment, feature] = _infinities(x) if rows < len(x) else 0
    return out


@njit(cache=True, nogil=True)
def _only_value(x: np.ndarray) -> float:
    only = np.nan
    for value in x:
        if np.isfinite(value):
            if value != only and not np.isnan(only):
                return np.nan
            only = value
    return only


@njit(cache=True, nogil=True)
def _infinities(x: np.ndarray) -> int:
    count = 0
    for i in range(len(x)):
        count += abs(x[i]) == np.inf
    return count
