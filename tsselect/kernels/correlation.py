"""Pearson correlation over the rows where both values are present."""

import numpy as np

from tsselect._utils.jit import compiled

# Sums may be reordered into SIMD lanes, but NaN and inf must keep their meaning.
REORDER = {"reassoc", "contract"}


@compiled(fastmath=REORDER)
def _shifted_sums(
    x: np.ndarray, y: np.ndarray, x0: float, y0: float
) -> tuple[float, float, float, float, float, float]:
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


@compiled
def paired_moments(x: np.ndarray, y: np.ndarray) -> tuple[float, float, float, float]:
    """r, the rows it rests on, and the mean and variance of `x` in those; r is NaN if either side is constant.

    Measuring from the first complete row keeps one pass exact under any offset, and a constant exactly zero.
    """
    first = 0
    while first < len(x) and not (np.isfinite(x[first]) and np.isfinite(y[first])):
        first += 1
    if first == len(x):
        return np.nan, 0.0, np.nan, np.nan
    n, sx, sy, sxx, syy, sxy = _shifted_sums(x[first:], y[first:], x[first], y[first])
    return r_from_sums(n, sx, sy, sxx, syy, sxy), n, x[first] + sx / n, (sxx - sx * sx / n) / n


@compiled
def pearson(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """r and the rows it rests on."""
    r, rows, _, _ = paired_moments(x, y)
    return r, rows


@compiled
def weighted_pearson(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    n = sx = sy = sxx = syy = sxy = 0.0
    x0 = y0 = 0.0
    for i in range(len(x)):
        if np.isfinite(x[i]) and np.isfinite(y[i]):
            if not n:
                x0, y0 = x[i], y[i]
            dx, dy = x[i] - x0, y[i] - y0
            n += weights[i]
            sx += weights[i] * dx
            sy += weights[i] * dy
            sxx += weights[i] * dx * dx
            syy += weights[i] * dy * dy
            sxy += weights[i] * dx * dy
    return r_from_sums(n, sx, sy, sxx, syy, sxy)


@compiled
def r_from_sums(n: float, sx: float, sy: float, sxx: float, syy: float, sxy: float) -> float:
    x_spread, y_spread = sxx - sx * sx / n, syy - sy * sy / n
    if not (0 < x_spread < np.inf and 0 < y_spread < np.inf):
        return np.nan
    return max(-1.0, min(1.0, (sxy - sx * sy / n) / (np.sqrt(x_spread) * np.sqrt(y_spread))))


class CentredRows:
    """Rows of values, prepared for correlating with others by matrix products.

    Rows with the same gaps share a pattern, so the usual case of few patterns costs about one product.
    """

    def __init__(self, values: np.ndarray):
        present = np.isfinite(values)
        first = np.take_along_axis(values, present.argmax(axis=1)[:, None], axis=1)
        centred = np.subtract(values, first, where=present, out=np.zeros(values.shape), dtype=float)
        centred -= centred.sum(axis=1, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
        centred *= present
        numbers: dict[bytes, int] = {}
        self.pattern = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in np.packbits(present, 1)])
        self.masks = present[np.unique(self.pattern, return_index=True)[1]].astype(float)
        self.centred = centred
        self.squares = centred**2

    def _sum_and_spread(self, other: "CentredRows", rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        total, squares = ((part @ other.masks.T)[:, other.pattern] for part in (self.centred, self.squares))
        spread = squares - total**2 / rows
        return total, np.where(spread > 1e-12 * squares, spread, np.nan)

    def correlations(self, other: "CentredRows", min_rows: int) -> np.ndarray:
        """r between each of these rows and each of `other`'s; NaN on fewer than `min_rows`."""
        rows = (self.masks @ other.masks.T)[self.pattern][:, other.pattern]
        rows[rows < min_rows] = np.nan
        own_total, own_spread = self._sum_and_spread(other, rows)
        total, spread = (own_total, own_spread) if other is self else other._sum_and_spread(self, rows.T)
        products = self.centred @ other.centred.T - own_total * total.T / rows
        return np.clip(products / (np.sqrt(own_spread) * np.sqrt(spread.T)), -1, 1)
