"""Whether a feature is related to the target, allowing for trends, memory and the shocks that segments share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from tsselect.kernels import dependence
from tsselect.kernels.aggregation import aggregate
from tsselect.kernels.autoregression import MIN_ROWS, innovations
from tsselect.kernels.out_of_time import forecast_p
from tsselect.panel.panel import Block, Blocks
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.calendar_patterns import calendar_labels, find_patterns, is_pattern, without_patterns

_MOST_SEGMENTS = 1_000  # more add next to no power
_FEW_SEGMENTS = 10  # for the tests that fit something to each feature
_DELAYED_Z = 4.5
# Of the error rate, for a feature that follows the target. Its innovations are not independent of the target's, so
# they count only when overwhelming, as those of a price that reacts to sales and also moves them may be.
_INNOVATIONS_SHARE = 0.01
_PERIODS_TRIED = 11
# The rows of `_innovations_block`'s result: two sums over segments, the terms at each time, then a row per segment.
_VARIANCE, _SQUARES, _FIRST_TERM = range(3)
# The layers of `_one_by_one_block`'s result.
_FIXED_P, _DELAYED, _FORECAST_P = range(3)


@dataclass
class Significance:
    """Per candidate; NaN for a feature that was not tested."""

    p: np.ndarray
    q: np.ndarray


def assess(candidates: Candidates) -> Significance:
    from scipy.stats import false_discovery_control

    blocks = candidates.blocks.unweighted()
    features = candidates.features
    is_number = ~(candidates.labels > 2).any(axis=0)
    p, q = np.full((2, len(features)), np.nan)
    if not len(features):
        return Significance(p, q)
    if is_number.any():
        p[is_number] = _innovations_p(blocks, features[is_number], candidates.spread(_MOST_SEGMENTS))
    kernel = partial(_one_by_one_block, chosen=candidates.spread(_FEW_SEGMENTS), n_times=blocks.n_times)
    layers = blocks.by_segment(kernel, features)
    p = np.where(np.isnan(p), dependence.combine_p(layers[_FIXED_P]), p)
    # Innovations leave out the target's memory, which is all that a lag has. But a feature that is made from the
    # target is no independent series, so if it forecasts well, that cannot be spurious.
    follows_target = is_number & (aggregate(layers[_DELAYED], "mean") > _DELAYED_Z)
    by_forecasts = dependence.combine_p(layers[_FORECAST_P]) / (1 - _INNOVATIONS_SHARE)
    p = np.where(follows_target, np.minimum(np.fmin(by_forecasts, p / _INNOVATIONS_SHARE), 1), p)
    is_tested = ~np.isnan(p)
    if is_tested.any():
        q[is_tested] = false_discovery_control(np.clip(p[is_tested], 0, 1))
    return Significance(p, q)


def _innovations_p(blocks: Blocks, features: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Two views: some segment shows an effect; or all together show a weak one of the same sign."""
    kernel = partial(_innovations_block, chosen=chosen, n_times=blocks.n_times)
    results = [result for result in blocks.map_blocks(kernel, features) if len(result)]
    first_segment = _FIRST_TERM + blocks.n_times
    in_some = dependence.combine_p(np.concatenate([result[first_segment:] for result in results]))
    if np.count_nonzero(chosen) < 2:
        return in_some
    sums = reduce(np.add, (result[:first_segment] for result in results))
    terms = sums[_FIRST_TERM:].T
    squares = sums[_SQUARES]
    together = dependence.sum_p(terms, (terms**2).sum(axis=1) * sums[_VARIANCE] / np.where(squares > 0, squares, 1))
    return dependence.combine_p(np.stack([in_some, together]))


@dataclass
class _Segment:
    """The rows of one segment that have a target."""

    number: int  # in its block
    times: np.ndarray
    x: np.ndarray  # features x rows
    y: np.ndarray
    calendar: np.ndarray  # cycles x rows
    patterns: list[np.ndarray]  # the cycles that the target shows
    x_innovations: np.ndarray
    y_innovations: np.ndarray  # without those patterns


def _segments(block: Block, chosen: np.ndarray, n_times: int) -> Iterator[_Segment]:
    numbers = np.flatnonzero(chosen[block.segments])
    if not len(numbers):
        return
    whole_calendar = calendar_labels(block.panel.timestamps, n_times)
    for number in numbers:
        span = slice(*block.offsets[number : number + 2])
        has_target = np.isfinite(block.target[span])
        if np.count_nonzero(has_target) < MIN_ROWS:
            continue
        x, y = block.values[block.raw, span][:, has_target], block.target[span][has_target]
        times = block.times[span][has_target]
        calendar = whole_calendar[:, times]
        y_innovations = innovations(y)
        patterns = find_patterns(y, y_innovations, calendar)
        x_innovations = np.array([innovations(row) for row in x])
        yield _Segment(
            number, times, x, y, calendar, patterns, x_innovations, without_patterns(y_innovations, patterns)
        )


def _innovations_block(block: Block, chosen: np.ndarray, n_times: int) -> np.ndarray:
    if not chosen[block.segments].any():
        return np.empty((0, len(block.raw)))
    sums = np.zeros((_FIRST_TERM + n_times, len(block.raw)))
    p = np.full((len(block.segments), len(block.raw)), np.nan)
    for segment in _segments(block, chosen, n_times):
        u = segment.y_innovations
        v = np.array([without_patterns(row, segment.patterns) for row in segment.x_innovations])
        is_fixed = np.array([_is_fixed(row, segment.patterns) for row in segment.x])
        v[is_fixed | ~dependence.has_enough_events(v)] = 0
        terms = u * v
        variance = dependence.product_variance(u, v)
        p[segment.number] = dependence.sum_p(terms, variance)
        sums[_VARIANCE] += variance
        sums[_SQUARES] += (terms**2).sum(axis=1)
        sums[_FIRST_TERM + segment.times] += terms.T
    return np.concatenate([sums, p])


def _one_by_one_block(block: Block, chosen: np.ndarray, n_times: int) -> np.ndarray:
    """Layers: the p-value of a feature without innovations; how far it follows the target; that of its forecasts."""
    out = np.full((3, len(block.segments), len(block.raw)), np.nan)
    for segment in _segments(block, chosen, n_times):
        layers = out[:, segment.number]
        layers[_DELAYED], delays = dependence.strongest_delay(segment.y_innovations, segment.x_innovations)
        is_continuous = len(np.unique(segment.y)) > 0.9 * len(segment.y)
        for at, row in enumerate(segment.x):
            is_present = np.isfinite(row)
            x, y = row[is_present], segment.y[is_present]
            if block.categories[at]:
                patterns = [labels[is_present] for labels in segment.patterns]
                clean = partial(without_patterns, patterns=patterns, may_grow=False)
                is_fixed = _is_fixed(row, list(segment.calendar))
                layers[_FIXED_P, at] = dependence.labels_p(x, y, None if is_fixed else clean)
            elif len(x) < MIN_ROWS:
                continue
            elif not segment.x_innovations[at].any() or _is_fixed(row, segment.patterns):
                layers[_FIXED_P, at] = dependence.wave_p(x, y)
            else:
                layers[_FORECAST_P, at] = forecast_p(x, y, delays[at])
                if is_continuous and _takes_values_of(x, segment.y):
                    layers[_DELAYED, at] = np.inf
    return out


def _takes_values_of(x: np.ndarray, y: np.ndarray) -> bool:
    """A rolling extreme moves too seldom to be traced, but it takes the target's very values."""
    distinct = np.unique(x)
    return len(distinct) > 4 and bool(np.isin(distinct, y).mean() > 0.8)


def _is_fixed(x: np.ndarray, patterns: list[np.ndarray]) -> bool:
    """Whether it repeats exactly, as a calendar's features do, though too slowly for a filter to notice."""
    changes = np.flatnonzero(np.diff(x))
    for change in changes[1 : 1 + _PERIODS_TRIED]:
        period = change - changes[0]
        if 2 * period <= len(x) and np.array_equal(x[period:], x[:-period]):
            return True
    return is_pattern(x, patterns)
