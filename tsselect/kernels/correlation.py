"""Pearson correlation over the rows where both values are present."""

import numpy as np
from numba import njit

# Sums may be reordered into SIMD lanes, but NaN and inf must keep their meaning.
REORDER = {"reassoc", "contract"}


@njit(cache=True, nogil=True, fastmath=REORDER)
def _shifted_sums(x: np.ndarray, y: np.ndarray, x0: float, y0: float) -> tuple[float, float, float, float, float, float]:
    n = sx = sy = sxx = syy = sxy = 0.0
    for i in range(len(x)):
        dx, dy = x[i] - x0, y[i] - y0
        present = abs(dx) + abs(dy) < np.inf
        dx = dx if present else 0.0
        dy = dy if present else 0.0
        n += 1.0 if present else 0.0
        sx += dx
        sy += dy
        sxx += dx * dx
        syy += dy * dy
        sxy += dx * dy
    return n, sx, sy, sxx, syy, sxy


@njit(cache=True, nogil=True)
def pearson(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """r and the rows it rests on; r is NaN if either side is constant.

    Measuring from the first complete row keeps one pass exact under any offset, and a constant exactly zero.
    """
    first = 0
    while first < len(x) and not (np.isfinite(x[first]) and np.isfinite(y[first])):
        first += 1
    if first == len(x):
        return np.nan, 0.0
    n, sx, sy, sxx, syy, sxy = _shifted_sums(x[first:], y[first:], x[first], y[first])
    x_spread, y_spread = sxx - sx * sx / n, syy - sy * sy / n
    if not (0 < x_spread < np.inf and 0 < y_spread < np.inf):
        return np.nan, n
    return max(-1.0, min(1.0, (sxy - sx * sy / n) / (np.sqrt(x_spread) * np.sqrt(y_spread)))), n


@njit(cache=True, nogil=True)
def pair_correlations(
    values: np.ndarray, left: np.ndarray, right: np.ndarray, offsets: np.ndarray, min_rows: int
) -> np.ndarray:
    """Segments x pairs: r between rows `left[p]` and `right[p]` of `values`; NaN on fewer than `min_rows`."""
    out = np.empty((len(offsets) - 1, len(left)))
    for segment in range(len(offsets) - 1):
        start, stop = offsets[segment], offsets[segment + 1]
        for pair in range(len(left)):
            r, n = pearson(values[left[pair], start:stop], values[right[pair], start:stop])
            out[segment, pair] = r if n >= min_rows else np.nan
    return out


def cross_correlations(a: np.ndarray, b: np.ndarray, min_rows: int) -> np.ndarray:
    """r between every row of `a` and every row of `b`; one matrix product if all rows have the same gaps."""
    has_a, has_b = np.isfinite(a), np.isfinite(b)
    shared = has_a.any(axis=0) & has_b.any(axis=0)
    if shared.sum() >= min_rows and (has_a.all(axis=0) & has_b.all(axis=0))[shared].all():
        unit = _unit_rows(a, shared)
        return np.clip(unit @ (unit if b is a else _unit_rows(b, shared)).T, -1, 1)
    values = np.concatenate([a, b])
    values.flags.writeable = False
    left, right = np.indices((len(a), len(b))).reshape(2, -1)
    return pair_correlations(values, left, right + len(a), np.array([0, a.shape[1]]), min_rows).reshape(len(a), -1)


def _unit_rows(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    values = values.compress(columns, axis=1)
    values -= values[:, :1].copy()
    values -= values.mean(axis=1, keepdims=True)
    norm = np.sqrt(np.einsum("ij,ij->i", values, values))
    values /= np.where(norm > 0, norm, np.nan)[:, None]
    return values
