"""Correlations of many pairs of rows, in which each row is read from memory once."""

import numpy as np

from tsselect._utils.jit import compiled
from tsselect._utils.threads import thread_map
from tsselect.kernels.correlation import REORDER, pearson, r_from_sums

_TILE = 4096  # values of each row that stay in cache while all of its pairs are served
PIECE = 16 * _TILE  # of a long segment, for one thread; fixed, so that sums do not depend on the number of threads


@compiled(fastmath=REORDER)
def _sum_and_squares(x: np.ndarray, x0: float) -> tuple[float, float]:
    total = squares = 0.0
    for i in range(len(x)):
        total += x[i] - x0
        squares += (x[i] - x0) ** 2
    return total, squares


@compiled(fastmath=REORDER)
def _products(values: np.ndarray, a: int, b: int, origin: int, first: int, last: int) -> float:
    total = 0.0
    a0 = values[a, origin]
    b0 = values[b, origin]
    for i in range(np.uint64(first), np.uint64(last)):  # unsigned, or the check for negative indices prevents SIMD
        total += (values[a, i] - a0) * (values[b, i] - b0)
    return total


@compiled
def _add_up(
    values: np.ndarray, left: np.ndarray, right: np.ndarray, origin: int, start: int, stop: int, by_row: np.ndarray
) -> np.ndarray:
    """Each pair's sum of products from `start` to `stop`, with each row measured from its value at `origin`.

    `by_row` receives each row's sum, its squares, and the column that those reach. A gap turns them to NaN.
    """
    sums = by_row[0]
    squares = by_row[1]
    summed_to = by_row[2]
    products = np.zeros(len(left))
    for first in range(start, stop, _TILE):
        last = min(first + _TILE, stop)
        for pair in range(len(left)):
            a, b = left[pair], right[pair]
            for row in (a, b):
                if summed_to[row] <= start:
                    sums[row], squares[row] = 0.0, 0.0
                if summed_to[row] < last and squares[row] < np.inf:
                    total, square = _sum_and_squares(values[row, first:last], values[row, origin])
                    sums[row] += total
                    squares[row] += square
                summed_to[row] = last
            if squares[a] + squares[b] < np.inf:
                products[pair] += _products(values, a, b, origin, first, last)
    return products


@compiled
def _correlations(
    values: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    start: int,
    stop: int,
    by_row: np.ndarray,
    products: np.ndarray,
    min_rows: int,
) -> np.ndarray:
    """From the sums of `_add_up`; a pair with a gap goes to `pearson`."""
    sums = by_row[0]
    squares = by_row[1]
    out = np.empty(len(left))
    for pair in range(len(left)):
        a = left[pair]
        b = right[pair]
        n = float(stop - start)
        if squares[a] + squares[b] < np.inf:
            r = r_from_sums(n, sums[a], sums[b], squares[a], squares[b], products[pair])
        else:
            r, n = pearson(values[a, start:stop], values[b, start:stop])
        out[pair] = r if n >= min_rows else np.nan
    return out


@compiled
def pair_correlations(
    values: np.ndarray, left: np.ndarray, right: np.ndarray, offsets: np.ndarray, min_rows: int
) -> np.ndarray:
    """Segments x pairs: r between rows `left[p]` and `right[p]` of `values`; NaN on fewer than `min_rows`."""
    out = np.empty((len(offsets) - 1, len(left)))
    by_row = np.zeros((3, len(values)))
    for segment in range(len(offsets) - 1):
        start, stop = offsets[segment], offsets[segment + 1]
        products = _add_up(values, left, right, start, start, stop, by_row)
        out[segment] = _correlations(values, left, right, start, stop, by_row, products, min_rows)
    return out


def long_pair_correlations(
    values: np.ndarray, left: np.ndarray, right: np.ndarray, min_rows: int, threads: int
) -> np.ndarray:
    """The same for one long segment. Threads that shared out its pairs would all read the same rows from memory."""
    length = values.shape[1]

    def add_up(start: int) -> tuple[np.ndarray, np.ndarray]:
        by_row = np.zeros((3, len(values)))
        return by_row, _add_up(values, left, right, 0, start, min(start + PIECE, length), by_row)

    pieces = thread_map(add_up, range(0, length, PIECE), threads)
    with np.errstate(invalid="ignore", over="ignore"):  # infinities are gaps
        by_row, products = (np.sum(parts, axis=0) for parts in zip(*pieces, strict=True))
    return _correlations(values, left, right, 0, length, by_row, products, min_rows)
