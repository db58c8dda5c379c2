"""Features that add the target up: over a period, to date, or over the segments. Each takes a list of segments."""

from itertools import combinations

import numpy as np

from tsselect.kernels.same_time import correlation

Segments = list[np.ndarray]

_LEAST_VALUES = 4  # different ones, that must match
_LEAST_ROWS = 20
_MOSTLY = 0.6  # the first and last periods are cut short, and two alike in a row look like one
_NEARLY_ALWAYS = 0.9
_ROUNDING = 0.005  # of a total, or of the target's deviation
_LONGEST_REACH = 60
_EXACT_R = 0.9999
_SHARED = 0.1  # what segments may differ by in a divisor that they share, against how much it moves


def period_of_total(xs: Segments, ys: Segments) -> int | None:
    """The steps in the longest period, if the feature holds over each period the target's total in it."""
    values, totals, lengths = [], [], []
    for x, y in zip(xs, ys, strict=True):
        starts = np.flatnonzero(np.diff(x, prepend=np.nan) != 0)
        values.append(x[starts])
        totals.append(np.add.reduceat(np.nan_to_num(y), starts))
        lengths.append(np.diff(starts, append=len(x)))
    value, total, length = (np.concatenate(parts) for parts in (values, totals, lengths))
    is_telling = np.isfinite(value) & (value != 0) & (total != 0)
    value, total, length = value[is_telling], total[is_telling], length[is_telling]
    if len(value) < _LEAST_VALUES or np.median(length) < 2:
        return None
    # Totals of a steady series all lie near each other, so they must match far closer than that.
    scale = np.median(value / total)
    if abs(scale * np.median(length) - 1) < 1 / length.max():
        return None  # a mean, which is an encoding
    is_match = abs(value - scale * total) <= _ROUNDING * np.minimum(abs(value), 4 * value.std())
    if is_match.mean() < _MOSTLY or len(np.unique(value[is_match])) < _LEAST_VALUES:
        return None
    if correlation(np.diff(value[is_match]), np.diff(total[is_match])) < _NEARLY_ALWAYS:
        return None
    return int(length[is_match].max())


def reach_of_total_to_date(xs: Segments, ys: Segments, horizon: int) -> int | None:
    """How many steps ago the target was that the feature moves by, but for its fresh starts; None from `horizon` on."""
    steps = np.concatenate([np.diff(x) for x in xs])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if min(rises, falls) > _MOSTLY * max(rises, falls):
        return None  # a lag or a window of rare sales moves by them too, but down as often as up
    reaches = min(horizon, _LONGEST_REACH)
    matches, unusual, tried = [], [], []
    for x, y in zip(xs, ys, strict=True):
        tolerance = _ROUNDING * np.nanstd(y)
        padded = np.append(np.full(reaches - 1, np.nan), abs(y))
        earlier = np.lib.stride_tricks.sliding_window_view(padded, len(y))[::-1]  # reach x rows
        moves = abs(np.diff(x, prepend=np.nan))
        is_match = abs(moves - earlier) <= tolerance
        is_start = ~is_match & (abs(abs(x) - earlier) <= tolerance)
        matches.append(is_match)
        unusual.append(earlier != np.nanmedian(abs(y)))
        tried.append(np.isfinite(moves + earlier) & ~is_start)
    is_match, is_unusual, is_tried = (np.hstack(parts) for parts in (matches, unusual, tried))
    is_found = (is_match & is_unusual).sum(axis=1) >= _LEAST_ROWS
    # A mere counter matches the target's usual value, or the one unusual value of a rare sale, but not both.
    for rows in (is_tried & is_unusual, is_tried & ~is_unusual):
        is_found &= (is_match & rows).sum(axis=1) >= _MOSTLY * rows.sum(axis=1) - 1
    return int(is_found.argmax()) if is_found.any() else None


def is_total_over_segments(x: np.ndarray, totals: np.ndarray) -> bool:
    is_pair = np.isfinite(x + totals)
    return is_pair.sum() >= _LEAST_ROWS and correlation(np.diff(x), np.diff(totals)) > _EXACT_R


def is_share(xs: Segments, ys: Segments, times: Segments) -> bool:
    """Whether, in some two segments, the target over the feature is the same at each time, and not always the same."""
    with np.errstate(all="ignore"):
        divisors = [np.log(y / x) for x, y in zip(xs, ys, strict=True)]
    for first, second in combinations(range(len(xs)), 2):
        _, own, other = np.intersect1d(times[first], times[second], assume_unique=True, return_indices=True)
        is_pair = np.isfinite(divisors[first][own]) & np.isfinite(divisors[second][other])
        own, other = own[is_pair], other[is_pair]
        if len(own) < _LEAST_ROWS:
            continue
        moves = np.diff(divisors[first][own])
        apart = np.std(moves - np.diff(divisors[second][other]))
        # Any feature that the segments share would pass, if their targets moved as one.
        targets_apart = np.std(np.diff(np.log(abs(ys[first][own] / ys[second][other]))))
        if apart < _SHARED * min(moves.std(), targets_apart) and targets_apart > _ROUNDING:
            return True
    return False
