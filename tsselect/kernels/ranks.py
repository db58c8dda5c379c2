"""Ranks, and the Spearman correlation of many features with one target."""

import numpy as np

from tsselect._utils.jit import compiled
from tsselect.kernels.correlation import pearson
from tsselect.kernels.rank_tests import present_pairs, tie_end


@compiled
def _ranks_of_sorted(ordered: np.ndarray) -> np.ndarray:
    ranks = np.empty(len(ordered))
    start = 0
    while start < len(ordered):
        stop = tie_end(ordered, start)
        for i in range(start, stop):
            ranks[i] = (start + stop) / 2
        start = stop
    return ranks


def ranks(values: np.ndarray) -> np.ndarray:
    """From 0 to 1, with NaN where there is no value."""
    out = np.full(len(values), np.nan)
    present = np.flatnonzero(np.isfinite(values))
    order = present[np.argsort(values[present])]
    out[order] = (_ranks_of_sorted(values[order].astype(float)) + 0.5) / max(1, len(order))
    return out


@compiled
def spearman_with_target(
    values: np.ndarray, rows: np.ndarray, categories: np.ndarray, target: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Segments x features. A category's labels are ranked by the mean rank of their targets."""
    out = np.empty((len(offsets) - 1, len(rows)))
    for segment in range(len(offsets) - 1):
        by_target = np.argsort(target[offsets[segment] : offsets[segment + 1]]) + offsets[segment]
        x, y = np.empty(len(by_target)), np.empty(len(by_target))
        for feature in range(len(rows)):
            n = present_pairs(values[rows[feature]], target, by_target, x, y)
            by_feature = np.argsort(x[:n])
            ordered, y_ranks = x[by_feature], _ranks_of_sorted(y[:n])[by_feature]
            x_ranks = _ranks_of_sorted(ordered)
            start = 0
            while categories[feature] and start < n:
                stop = tie_end(ordered, start)
                x_ranks[start:stop] = y_ranks[start:stop].mean()
                start = stop
            out[segment, feature] = pearson(x_ranks, y_ranks)[0]
    return out
