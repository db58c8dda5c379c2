"""Remove autocorrelation from a pair of series, so that ordinary tests apply to what is left."""

import numpy as np

from tsselect._utils.jit import compiled
from tsselect.kernels.correlation import REORDER

MIN_ROWS = 20
_UNIT_ROOT_BIAS = 25  # n (1 - estimated root) of a random walk is below this nearly always
CLIP = 3.0  # deviations; beyond it, a spike that meets a rare flag would pass for proof


@compiled(fastmath=REORDER)
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled(fastmath=REORDER)
def _centred(series: np.ndarray) -> np.ndarray:
    out = series - series[0]  # so that a constant becomes exactly zero
    total = 0.0
    for i in range(len(out)):
        total += out[i]
    return out - total / len(out)


@compiled
def autoregression(centred: np.ndarray) -> np.ndarray:
    """Yule-Walker coefficients, of the order that Akaike's criterion prefers (Levinson's recursion)."""
    n = len(centred)
    highest = min(int(10 * np.log10(n)), n // 8)
    covariance = np.array([_dot(centred[lag:], centred[: n - lag]) for lag in range(highest + 1)])
    current, best = np.zeros(highest), np.zeros(0)
    variance = covariance[0]
    best_cost = n * np.log(variance) if variance > 0 else 0.0
    for order in range(highest):
        if not variance > 1e-12 * covariance[0]:
            break
        reflection = covariance[order + 1]
        for lag in range(order):
            reflection -= current[lag] * covariance[order - lag]
        reflection /= variance
        before = current.copy()
        for lag in range(order):
            current[lag] -= reflection * before[order - 1 - lag]
        current[order] = reflection
        variance *= 1 - reflection**2
        cost = n * np.log(max(variance, 1e-300)) + 2 * (order + 1)
        if cost < best_cost:
            best, best_cost = current[: order + 1].copy(), cost
    return best


@compiled
def whitening_filter(residuals: np.ndarray, total_squares: float, n_regressors: int) -> np.ndarray:
    """Autoregressive coefficients for centred residuals, with an exact unit root if they are close to having one:
    a fit makes a random walk look as if it reverts, the more so after a regression. None for mere rounding error.
    """
    if _dot(residuals, residuals) < 1e-20 * total_squares:
        return np.zeros(0)
    coefficients = autoregression(residuals)
    if coefficients.sum() < max(0.5, 1 - _UNIT_ROOT_BIAS * (1 + n_regressors) / len(residuals)):
        return coefficients
    inner = autoregression(_centred(residuals[1:] - residuals[:-1]))
    coefficients = np.zeros(len(inner) + 1)
    coefficients[0] = 1.0
    for lag in range(len(inner)):
        coefficients[lag] += inner[lag]
        coefficients[lag + 1] -= inner[lag]
    return coefficients


@compiled(fastmath=REORDER)
def innovations(series: np.ndarray, coefficients: np.ndarray, clip: float) -> np.ndarray:
    """The filtered series, clipped and standardised; all zero if the filter leaves nothing."""
    order = len(coefficients)
    out = series[order:].copy()
    for lag in range(order):
        earlier = series[order - lag - 1 :]
        for i in range(len(out)):
            out[i] -= coefficients[lag] * earlier[i]
    for limit in (clip, np.inf):
        out = _centred(out)
        squares = _dot(out, out)
        inverse = np.sqrt(len(out) / squares) if squares > 0 else 0.0
        if limit == clip and squares <= 1e-20 * _dot(series, series):
            inverse = 0.0
        for i in range(len(out)):
            out[i] = max(-limit, min(limit, out[i] * inverse))
    return out


@compiled
def whitened_correlations(
    values: np.ndarray, rows: np.ndarray, target: np.ndarray, offsets: np.ndarray, times: np.ndarray, n_times: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Correlate feature and target after filtering both: by the target's autoregression, by that of the
    residuals of its regression on the feature, and by plain differencing.

    Returns filters x segments x features of r and of its rows, and time x features of the first r's terms,
    summed over segments.
    """
    r = np.full((3, len(offsets) - 1, len(rows)), np.nan)
    counts, terms = np.zeros(r.shape), np.zeros((len(rows), n_times))
    for segment in range(len(offsets) - 1):
        length = offsets[segment + 1] - offsets[segment]
        xs, ys, when = np.empty(length), np.empty(length), np.empty(length, dtype=np.int64)
        for feature in range(len(rows)):
            n = 0
            for i in range(offsets[segment], offsets[segment + 1]):
                if np.isfinite(values[rows[feature], i]) and np.isfinite(target[i]):
                    xs[n], ys[n], when[n] = values[rows[feature], i], target[i], times[i]
                    n += 1
            if n < MIN_ROWS:
                continue
            x, y = _centred(xs[:n]), _centred(ys[:n])
            xx, xy, yy = _dot(x, x), _dot(x, y), _dot(y, y)
            if xx == 0 or yy == 0:
                continue
            # The later filters count only for overwhelming evidence, which a fit this weak does not give.
            for which in range(3 if xy * xy > 0.01 * xx * yy else 1):
                coefficients = whitening_filter(y - which * xy / xx * x, yy, which) if which < 2 else np.ones(1)
                u, v = innovations(y, coefficients, CLIP), innovations(x, coefficients, 1e150)
                if _dot(u, u) > 0 and _dot(v, v) > 0:
                    r[which, segment, feature], counts[which, segment, feature] = _dot(u, v) / len(u), len(u)
                    for i in range(0 if which else len(u)):
                        terms[feature, when[n - len(u) + i]] += u[i] * v[i]
    return r, counts, terms.T
