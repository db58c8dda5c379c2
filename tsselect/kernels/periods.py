"""Seasons that the calendar does not name."""

import numpy as np

from tsselect._utils.jit import compiled


@compiled
def remove_phase_means(values: np.ndarray, offsets: np.ndarray, period: int) -> np.ndarray:
    """`values` less the mean of their segment's cells at the same point of the period."""
    out = np.empty(len(values))
    for segment in range(len(offsets) - 1):
        x, into = values[offsets[segment] : offsets[segment + 1]], out[offsets[segment] : offsets[segment + 1]]
        total, count, phase = np.zeros(period), np.zeros(period), 0
        for i in range(len(x)):
            if not np.isnan(x[i]):
                total[phase] += x[i]
                count[phase] += 1
            phase = phase + 1 if phase + 1 < period else 0
        means, phase = total / np.maximum(count, 1), 0
        for i in range(len(x)):
            into[i] = x[i] - means[phase]
            phase = phase + 1 if phase + 1 < period else 0
    return out
