"""Two features that give the target away only together, as revenue and price give the units sold."""

import numpy as np

from tsselect.kernels.correlation import CentredRows

_EXACT = 1e-4  # the share of the target's changes that the pair may leave unexplained, for rounding
_TOGETHER = 100  # times as much must either leave by itself
_LEAST_ROWS = 30
_MOST_FEATURES = 2_000  # the cost grows with the square


def exact_pairs(x: np.ndarray, y: np.ndarray) -> dict[int, int]:
    """From a row of `x` to the other that the target is a sum or a product with. The first is the more varied."""
    found: dict[int, int] = {}
    if not 2 <= len(x) <= _MOST_FEATURES:
        return found
    with np.errstate(all="ignore"):
        for values in (np.vstack([x, y]), np.log(np.vstack([x, y]))):
            changes = np.diff(values)
            series = CentredRows(changes)
            r = series.correlations(series, _LEAST_ROWS)
            between = r[:-1, :-1]
            own = r[-1, :-1]
            partial = (between - np.outer(own, own)) / np.sqrt(np.outer(1 - own**2, 1 - own**2))
            # Gaps put these correlations on different rows, so they only say which partner to try.
            closeness = np.where(abs(between) < 1 - _EXACT, np.nan_to_num(abs(partial)), 0)
            for first in np.flatnonzero(closeness.max(axis=1) > 0.9).tolist():
                pair = [first, int(closeness[first].argmax())]
                if _is_exact(changes[[*pair, -1]]):
                    plainer, more_varied = sorted(pair, key=lambda at: (len(np.unique(x[at])), np.nanstd(values[at])))
                    found[more_varied] = plainer
    return found


def _is_exact(changes: np.ndarray) -> bool:
    changes = changes[:, np.isfinite(changes).all(axis=0)]
    if changes.shape[1] < _LEAST_ROWS:
        return False
    r = np.corrcoef(changes)
    between = r[0, 1]
    first, second = r[-1, :2]  # each with the target
    left = 1 - (first**2 + second**2 - 2 * first * second * between) / (1 - between**2)
    return bool(left < _EXACT and max(_TOGETHER * left, _EXACT) < 1 - max(first**2, second**2))
