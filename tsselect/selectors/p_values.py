"""Whether a feature is related to the target, allowing for trends, memory and the shocks that segments share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from tsselect.kernels import dependence
from tsselect.kernels.aggregation import aggregate
from tsselect.kernels.autoregression import MIN_ROWS, innovations
from tsselect.panel.panel import Block
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.calendar_patterns import calendar_labels, find_patterns, is_pattern, without_patterns

_MOST_SEGMENTS = 1_000  # more add next to no power
_FEW_SEGMENTS = 10  # for the tests that fit something to each feature
_DELAYED_Z = 4.5
_DECISIVE = 0.005


@dataclass
class Significance:
    """Per candidate. p and q are NaN for a feature that was not tested."""

    p: np.ndarray
    q: np.ndarray
    follows_target: np.ndarray  # it is made from the target's past


def assess(candidates: Candidates) -> Significance:
    from scipy.stats import false_discovery_control

    blocks, features, few = candidates.blocks.unweighted(), candidates.features, candidates.spread(_FEW_SEGMENTS)
    n_times, is_number = blocks.n_times, ~(candidates.labels > 2).any(axis=0)
    p = np.full(len(features), np.nan)
    if not len(features):
        return Significance(p, p, is_number)
    if is_number.any():
        kernel = partial(_innovations_block, chosen=candidates.spread(_MOST_SEGMENTS), n_times=n_times)
        results = [result for result in blocks.map_blocks(kernel, features[is_number]) if len(result)]
        # Two views: some segment shows an effect; or all together show a weak one of the same sign.
        p[is_number] = dependence.combine_p(np.concatenate([result[n_times + 2 :] for result in results]))
        if np.count_nonzero(candidates.segment_rows) > 1:
            sums = reduce(np.add, (result[: n_times + 2] for result in results))
            terms, variance, squares = sums[2:].T, sums[0], sums[1]
            together = dependence.sum_p(terms, (terms**2).sum(axis=1) * variance / np.where(squares > 0, squares, 1))
            p[is_number] = dependence.combine_p(np.stack([p[is_number], together]))
    fixed, delayed, plain = blocks.by_segment(partial(_one_by_one_block, chosen=few, n_times=n_times), features)
    p = np.where(np.isnan(p), dependence.combine_p(fixed), p)
    # Innovations leave out the target's memory, which is all that a lag has. But a feature that is made from the
    # target is no independent series, so its plain correlation cannot be spurious; only its absence proves little.
    follows = is_number & (aggregate(delayed, "mean") > _DELAYED_Z)
    p[follows] = np.minimum(2 * np.fmin(p, dependence.combine_p(plain))[follows], 1)
    q, is_withheld = np.full(len(p), np.nan), follows & ~(p < _DECISIVE)
    if (is_tested := ~np.isnan(p)).any():
        q[is_tested] = false_discovery_control(np.clip(p[is_tested], 0, 1))
    return Significance(np.where(is_withheld, np.nan, p), np.where(is_withheld, np.nan, q), follows)


def _series(block: Block, chosen: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """Each chosen segment's number, and its rows that have a target: their places, the features and the target."""
    for segment in np.flatnonzero(chosen[block.segments]):
        start, stop = block.offsets[segment : segment + 2]
        rows = start + np.flatnonzero(np.isfinite(block.target[start:stop]))
        if len(rows) >= MIN_ROWS:
            yield segment, rows, block.values[:, start:stop][block.raw][:, rows - start], block.target[rows]


def _innovations_block(block: Block, chosen: np.ndarray, n_times: int) -> np.ndarray:
    """Rows: the terms' variance, and their squares; the terms at each time; then each segment's p-value."""
    if not chosen[block.segments].any():
        return np.empty((0, len(block.raw)))
    calendar = calendar_labels(block.panel.timestamps, n_times)
    sums, p = np.zeros((n_times + 2, len(block.raw))), np.full((len(block.segments), len(block.raw)), np.nan)
    for segment, rows, x, y in _series(block, chosen):
        u = innovations(y)
        patterns = find_patterns(y, u, calendar[:, block.times[rows]])
        u, v = without_patterns(u, patterns), np.array([without_patterns(innovations(row), patterns) for row in x])
        v[~dependence.has_enough_events(v) | np.array([_is_fixed(row, patterns) for row in x])] = 0
        terms, variance = u * v, dependence.product_variance(u, v)
        p[segment] = dependence.sum_p(terms, variance)
        sums[:2] += variance, (terms**2).sum(axis=1)
        sums[2 + block.times[rows]] += terms.T
    return np.concatenate([sums, p])


def _is_fixed(x: np.ndarray, patterns: list[np.ndarray]) -> bool:
    """Whether it repeats exactly, as a calendar's features do, though too slowly for a filter to notice."""
    changes = np.flatnonzero(np.diff(x))
    period = (
        next((lag for lag in changes[1:12] - changes[0] if np.array_equal(x[lag:], x[:-lag])), None)
        if len(changes)
        else None
    )
    return (period is not None and 2 * period <= len(x)) or is_pattern(x, patterns)


def _one_by_one_block(block: Block, chosen: np.ndarray, n_times: int) -> np.ndarray:
    """Layers: the p-value of a feature without innovations; how far it follows the target; the p-value of plain r."""
    out = np.full((3, len(block.segments), len(block.raw)), np.nan)
    for segment, rows, x, y in _series(block, chosen):
        u, v = innovations(y), np.array([innovations(row) for row in x])
        calendar = calendar_labels(block.panel.timestamps, n_times)[:, block.times[rows]]
        patterns = find_patterns(y, u, calendar)
        out[1, segment] = dependence.delayed_z(without_patterns(u, patterns), v)
        for at, row in enumerate(x):
            own, target = row[np.isfinite(row)], y[np.isfinite(row)]
            if block.categories[at]:
                shared = [labels[np.isfinite(row)] for labels in patterns]
                clean = partial(without_patterns, patterns=shared, may_grow=False)
                is_fixed = _is_fixed(row, list(calendar))
                out[0, segment, at] = dependence.labels_p(own, target, None if is_fixed else clean)
            elif len(own) >= MIN_ROWS and (not v[at].any() or _is_fixed(row, patterns)):
                out[0, segment, at] = dependence.wave_p(own, target)
            elif len(own) >= MIN_ROWS:
                out[2, segment, at] = dependence.correlation_p(own, target)
                # A rolling extreme moves too seldom to be traced, but it takes the target's very values.
                distinct = np.unique(own)
                if len(distinct) > 4 and len(np.unique(y)) > 0.9 * len(y) and np.isin(distinct, y).mean() > 0.8:
                    out[1, segment, at] = np.inf
    return out
