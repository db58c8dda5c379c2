"""Seasons that the calendar does not name."""

import numpy as np

from tsselect._utils.jit import compiled


@compiled
def remove_phase_means(values: np.ndarray, offsets: np.ndarray, period: int) -> np.ndarray:
    """`values` less the mean of their segment's cells at the same point of the period."""
    out = np.empty(len(values))
    for segment in range(len(offsets) - 1):
        x, into = values[offsets[segment] : offsets[segment + 1]], out[offsets[segment] : offsets[segment + 1]]
        for phase in range(period):
            total, count = 0.0, 0
            for i in range(phase, len(x), period):
                if not np.isnan(x[i]):
                    total, count = total + x[i], count + 1
            mean = total / count if count else 0.0
            for i in range(phase, len(x), period):
                into[i] = x[i] - mean
    return out
