"""What is new in each value of a series: the part that its own past does not foretell."""

import numpy as np

from tsselect._utils.jit import compiled
from tsselect.kernels.correlation import REORDER

MIN_ROWS = 20
CLIP = 3.0  # deviations; beyond it, a spike that meets a rare flag would pass for proof
_EXACT = 1e-9  # the share of its variance that is left of a series which its past foretells in full


@compiled(fastmath=REORDER)
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled
def centred(series: np.ndarray) -> np.ndarray:
    out = series - series[0]  # so that a constant becomes exactly zero
    return out - out.mean()


@compiled(fastmath=REORDER)
def burg(series: np.ndarray, highest: int) -> np.ndarray:
    """Burg's coefficients for a centred series, of the order that Akaike's criterion prefers.

    Unlike Yule and Walker's, they stay accurate beside a unit root, where trends and strong seasons put them.
    """
    n = len(series)
    forward = series.copy()
    backward = series.copy()
    current, best = np.zeros(highest), np.zeros(0)
    share, best_cost = 1.0, 0.0
    for order in range(highest):
        f, b = forward[order + 1 :], backward[: n - order - 1]
        energy = _dot(f, f) + _dot(b, b)
        if not energy > 0 or share < _EXACT**2:
            break
        reflection = 2 * _dot(f, b) / energy
        for i in range(len(f)):
            f[i], b[i] = f[i] - reflection * b[i], b[i] - reflection * f[i]
        current[:order] -= reflection * current[:order][::-1].copy()
        current[order] = reflection
        share *= max(1 - reflection**2, 1e-30)
        cost = n * np.log(share) + 2 * (order + 1)
        if cost < best_cost:
            best = current[: order + 1].copy()
            best_cost = cost
    return best


@compiled
def whitening_filter(series: np.ndarray) -> np.ndarray:
    """The weights on a value and those before it that leave its innovation. It differences while that calms it."""
    weights = np.ones(1)
    rest = centred(series)
    for _ in range(2):
        changes = centred(rest[1:] - rest[:-1])
        if _dot(changes, changes) < 0.5 * _dot(rest, rest):
            weights = np.convolve(weights, np.array([1.0, -1.0]))
            rest = changes
    highest = min(int(10 * np.log10(len(rest))), len(rest) // 8)
    return np.convolve(weights, np.append(1.0, -burg(rest, highest)))


@compiled(fastmath=REORDER)
def filtered(series: np.ndarray, weights: np.ndarray, clip: float) -> np.ndarray:
    """Standardised and clipped, with 0 where the filter does not reach; all 0 if it leaves only rounding."""
    order = len(weights) - 1
    series = centred(series)
    out = np.zeros(len(series))
    own = out[order:]
    for lag in range(order + 1):
        earlier = series[order - lag :]
        for i in range(len(own)):
            own[i] += weights[lag] * earlier[i]
    moves = series[1:] - series[:-1]
    least = _EXACT * _dot(moves, moves)
    for limit in (clip, np.inf):
        own -= own.mean()
        squares = _dot(own, own)
        inverse = np.sqrt(len(own) / squares) if squares > least else 0.0
        for i in range(len(own)):
            own[i] = max(-limit, min(limit, own[i] * inverse))
        least = 0.0
    return out


@compiled
def innovations(series: np.ndarray) -> np.ndarray:
    """Of the values that are present, each in its place; 0 elsewhere."""
    out = np.zeros(len(series))
    present = np.flatnonzero(np.isfinite(series))
    if len(present) >= MIN_ROWS:
        values = series[present]
        found = filtered(values, whitening_filter(values), CLIP)
        # What the filter leaves of a curve is a slow drift, which would add up over segments.
        sums = np.append(0.0, np.cumsum(found))
        reach = max(5, int(np.sqrt(len(found))))
        for i in np.flatnonzero(found):
            start, stop = max(0, i - reach), min(len(found), i + reach + 1)
            out[present[i]] = found[i] - (sums[stop] - sums[start]) / (stop - start)
    return out
