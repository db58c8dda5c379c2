"""What a column's values look like, target aside."""

import numpy as np

from tsselect._utils.jit import compiled
from tsselect.kernels.correlation import REORDER

# The layers of the result.
PRESENT, ZEROS, UNUSUAL, INNER, LOW, HIGH, MEAN, SQUARES, DIGEST = range(9)


@compiled
def summarise(values: np.ndarray, rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Layers x segments x features: counts of values, of zeros, of values other than a majority value and of those
    strictly inside the range; the range, mean and centred squares; and a digest that only equal columns share.
    """
    out = np.empty((9, len(offsets) - 1, len(rows)))
    for segment in range(len(offsets) - 1):
        for feature in range(len(rows)):
            x = values[rows[feature], offsets[segment] : offsets[segment + 1]]
            low = np.inf
            high = -np.inf
            usual = 0.0
            votes = 0
            digest = np.uint64(0)
            for i in range(len(x)):
                bits = np.uint64(1)
                if np.isfinite(x[i]):
                    low, high = min(low, x[i]), max(high, x[i])
                    usual = usual if votes else x[i]  # Boyer and Moore's majority vote
                    votes += 1 if x[i] == usual else -1
                    bits = np.float64(x[i] + 0.0).view(np.uint64)
                placed = bits ^ (bits >> np.uint64(32)) ^ (np.uint64(i) << np.uint64(20))
                mixed = placed * np.uint64(0x9E3779B97F4A7C15)
                digest += (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
            n, zeros, unusual, inner, total, squares = _counts(x, usual, low, high)
            shift = total / max(n, 1.0)
            cell = out[:, segment, feature]
            cell[PRESENT] = n
            cell[ZEROS] = zeros
            cell[UNUSUAL] = unusual
            cell[INNER] = inner
            cell[LOW] = low
            cell[HIGH] = high
            cell[MEAN] = usual + shift
            cell[SQUARES] = squares - shift * total
            cell[DIGEST] = digest >> np.uint64(12)  # what a float holds exactly
    return out


@compiled(fastmath=REORDER)
def _counts(x: np.ndarray, usual: float, low: float, high: float) -> tuple[float, float, float, float, float, float]:
    n = zeros = unusual = inner = total = squares = 0.0
    for i in range(len(x)):
        present = abs(x[i]) < np.inf
        deviation = x[i] - usual if present else 0.0
        n += 1.0 if present else 0.0
        zeros += 1.0 if x[i] == 0 else 0.0
        unusual += 1.0 if deviation != 0 else 0.0
        inner += 1.0 if (low < x[i]) & (x[i] < high) else 0.0
        total += deviation
        squares += deviation * deviation
    return n, zeros, unusual, inner, total, squares
