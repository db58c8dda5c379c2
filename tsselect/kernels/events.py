"""Rare events that move the target, which a sample of the rows would lose."""

import numpy as np

from tsselect.kernels.chance import exceeds_chance

RARE_EVENT_SHARE = 0.005  # of the rows
_MOST_ROWS = 100  # of one feature's events; more are not needed to see a strong effect
_SPIKE = 3.0  # deviations at which the target is clipped, so that one spike makes no event strong


def deviations(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """How far each value lies from its segment's mean, in standard deviations; 0 where it is missing."""
    is_present = np.isfinite(values)
    lengths = np.diff(offsets)
    counts = np.maximum(np.add.reduceat(is_present, offsets[:-1], dtype=np.int64), 1)

    def segment_means(terms: np.ndarray) -> np.ndarray:
        return np.repeat(np.add.reduceat(np.where(is_present, terms, 0), offsets[:-1]) / counts, lengths)

    centred = np.where(is_present, values - segment_means(values), 0)
    centred = np.where(is_present, centred - segment_means(centred), 0)  # leaves a constant exactly zero
    spread = np.sqrt(segment_means(centred**2))
    return abs(centred) / np.where(spread > 0, spread, 1)


def strong_event_rows(x: np.ndarray, target: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The rows in which `x` leaves its usual value, if they are rare and the target is unusual in them; else none."""
    is_pair = np.isfinite(x) & np.isfinite(target)
    most = RARE_EVENT_SHARE * np.count_nonzero(np.isfinite(target))
    # Each event moves it twice, and each segment may have a usual value of its own.
    if np.count_nonzero(np.diff(x[is_pair])) > 2 * most + len(offsets):
        return np.empty(0, dtype=np.int64)
    # Of two values, the rarer always lies beyond one deviation.
    rows = np.flatnonzero(deviations(np.where(is_pair, x, np.nan), offsets) > 1)
    if not 0 < len(rows) <= most:
        return rows[:0]
    squares = np.minimum(deviations(target, offsets)[rows], _SPIKE) ** 2
    if not exceeds_chance(squares, np.ones(len(rows))):
        return rows[:0]
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_ROWS)).astype(int)]
