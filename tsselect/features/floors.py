"""The plan's bounds, for features that extrapolate."""

import numpy as np

from tsselect.features.base import MOST_STEPS
from tsselect.features.rows import Rows
from tsselect.kernels.rolling import steps_since


def above_floor(rows: Rows, values: np.ndarray) -> np.ndarray:
    """Values of the target, raised to the floor that their segments had at the rows' origins."""
    least = rows.bounds.least
    if least is None or not (values < least).any():
        return values
    has_crossed = rows.past(steps_since(rows.recorded < least, rows.grid.offsets, MOST_STEPS)) < MOST_STEPS
    return np.maximum(values, rows.bounds.floor(np.where(has_crossed, -np.inf, least)))
