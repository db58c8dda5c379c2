"""What a feature explains of the target beyond chance, and beyond what another one does."""

import numpy as np

from tsselect._utils.jit import compiled

NEAR_COPY, EXACT_COPY = 0.9, 0.99  # |r| between two features
_CLEAR = 3.0  # standard errors
_EPSILON = np.finfo(float).eps


def explained_share(r: np.ndarray, rows: np.ndarray, labels: np.ndarray, clustering: np.ndarray) -> np.ndarray:
    """r squared. A category first gives up what its extra labels explain by chance."""
    share = r**2
    many = (labels > 2) & ~np.isnan(r)
    if many.any():
        independent = np.maximum(rows[many] / clustering[many], labels[many])
        left_by_chance = 1 - _chance_share(labels[many], independent)
        left = (1 - share[many]) * (1 - _chance_share(2, rows[many])) / np.maximum(left_by_chance, _EPSILON)
        share[many] = np.where(left_by_chance > 0, np.maximum(1 - left, 0), 0)
    return share


def _chance_share(labels: np.ndarray | int, rows: np.ndarray) -> np.ndarray:
    """Mean plus one deviation of the share that unrelated labels explain, which is beta-distributed."""
    mean = (labels - 1) / (rows - 1)
    return mean + np.sqrt(2 * mean * (1 - mean) / (rows + 1))


def exceeds_chance(chi_square: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Whether the sum over the first axis, without NaN, is clearly above its degrees of freedom."""
    degrees = np.where(np.isnan(chi_square), 0, degrees).sum(axis=0)
    return np.nansum(chi_square, axis=0) > degrees + _CLEAR * np.sqrt(2 * degrees) + _CLEAR**2 / 2


@compiled
def is_copy(similarity: float, own_r: float, other_r: float, rows: float) -> bool:
    """Whether a feature repeats another: exactly, or nearly and with no clear partial correlation of its own."""
    if not NEAR_COPY <= similarity < EXACT_COPY:
        return similarity >= EXACT_COPY
    return (own_r - similarity * other_r) ** 2 * rows < _CLEAR**2 * (1 - similarity**2) * (1 - other_r**2)
