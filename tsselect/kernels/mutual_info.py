"""Mutual information from nearest neighbours (Kraskov, Stögbauer and Grassberger's first estimator)."""

import math

import numpy as np
from scipy.special import digamma

from tsselect._utils.jit import compiled
from tsselect.kernels.events import strong_event_rows
from tsselect.kernels.rank_tests import present_pairs

NEIGHBOURS = 3
MOST_ROWS = 10_000  # of a segment, evenly spaced; the search grows faster than the rows
_LABEL_DISTANCE = 1e6  # a neighbour always has the same label, if any row does


def mutual_information(
    values: np.ndarray, rows: np.ndarray, categories: np.ndarray, target: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Segments x features, in nats."""
    out = np.full((len(offsets) - 1, len(rows)), np.nan)
    longest = np.diff(offsets).max()
    psi = digamma(np.maximum(np.arange(longest + NEIGHBOURS + 1), 1))
    jitter = 1e-9 * np.random.default_rng(0).standard_normal((2, longest))  # ties would bias the counts
    x, y = np.empty((2, longest))
    for segment in range(len(out)):
        span = slice(*offsets[segment : segment + 2])
        known = np.flatnonzero(np.isfinite(target[span]))
        if len(known) <= NEIGHBOURS:
            continue
        scaled = np.zeros(span.stop - span.start)
        centred = target[span][known] - target[span][known].mean()
        scaled[known] = centred / (centred.std() or 1) + jitter[0, : len(known)]
        sample = known[:: math.ceil(len(known) / MOST_ROWS)]
        usual_order = sample[np.argsort(scaled[sample])]
        for feature, row in enumerate(rows):
            order = usual_order
            if len(sample) < len(known):
                events = strong_event_rows(values[row, span], target[span], np.array([0, len(scaled)]))
                if len(events):
                    order = np.union1d(sample, events)
                    order = order[np.argsort(scaled[order])]
            n = present_pairs(values[row, span], scaled, order, x, y)
            if n > NEIGHBOURS:
                spaced = _spaced(x[:n], y[:n], jitter[1], categories[feature] > 0)
                out[segment, feature] = _estimate(spaced, y[:n], np.argsort(spaced), psi)
    return np.maximum(out, 0)


@compiled
def _spaced(x: np.ndarray, y: np.ndarray, jitter: np.ndarray, is_category: bool) -> np.ndarray:
    x = x - x[0]
    return x * _LABEL_DISTANCE if is_category else x * (y.std() / max(x.std(), 1e-300)) + jitter[: len(x)]


@compiled
def _estimate(x: np.ndarray, y: np.ndarray, by_x: np.ndarray, psi: np.ndarray) -> float:
    """`y` is sorted, so each row's neighbours are found by walking outwards from it."""
    n = len(x)
    sorted_x = x[by_x]
    total = 0.0
    for at in range(n):
        i = by_x[at]
        first = second = third = np.inf
        for step in range(1, n):
            below, above = i - step, i + step
            near_below = y[i] - y[below] if below >= 0 else np.inf
            near_above = y[above] - y[i] if above < n else np.inf
            if min(near_below, near_above) >= third:
                break
            for distance in (
                max(near_below, abs(x[i] - x[max(below, 0)])),
                max(near_above, abs(x[i] - x[min(above, n - 1)])),
            ):
                third = min(third, max(second, distance))
                second = min(second, max(first, distance))
                first = min(first, distance)
        total += psi[_closer_than(sorted_x, at, third)] + psi[_closer_than(y, i, third)]
    return psi[n] + psi[NEIGHBOURS] - total / n


@compiled
def _closer_than(ordered: np.ndarray, at: int, radius: float) -> int:
    """The values strictly within `radius` of `ordered[at]`, itself included."""
    count = 1
    for direction, room in ((-1, at), (1, len(ordered) - 1 - at)):
        reached, step = 0, 16
        while step <= room and abs(ordered[at + direction * step] - ordered[at]) < radius:
            step *= 4
        while step > 1:
            step //= 2
            trial = min(reached + step, room)
            reached = trial if abs(ordered[at + direction * trial] - ordered[at]) < radius else reached
        count += reached
    return count
