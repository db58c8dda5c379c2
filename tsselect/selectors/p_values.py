"""Whether a feature is related to the target, allowing for autocorrelation and for shocks that segments share."""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from tsselect.kernels import dependence
from tsselect.kernels.aggregation import aggregate
from tsselect.kernels.whitening import whitened_correlations
from tsselect.panel.panel import Block
from tsselect.relevance.candidates import Candidates

_MOST_SEGMENTS = 1_000  # more add next to no power
_CATEGORY_SEGMENTS = 100
_ECHO_SEGMENTS = 5
_ECHO_Z = 4.5


@dataclass
class Significance:
    """Per feature. p and q are NaN for a feature that was not tested."""

    p: np.ndarray
    q: np.ndarray
    echoes_target: np.ndarray


def assess(candidates: Candidates, alpha: float) -> Significance:
    """The test filters out the target's memory, and with it most of what a lag has to offer. So for a feature
    made from the target's past, a small q stands, but one above `alpha` says nothing and is withheld.
    """
    blocks, features = candidates.blocks, candidates.features
    is_category = (candidates.labels > 2).any(axis=0)
    p, echoes = np.full(len(features), np.nan), np.zeros(len(features), dtype=bool)
    if is_category.any():
        kernel = partial(_category_block, chosen=candidates.spread(_CATEGORY_SEGMENTS))
        p[is_category] = dependence.combine_p(candidates.only(is_category).cells(kernel))
    if not is_category.all():
        p[~is_category] = _numeric_p(candidates, ~is_category)
    q = dependence.false_discovery_q(p)
    doubtful = (q > alpha) & ~is_category
    if doubtful.any():
        kernel = partial(_echo_block, chosen=candidates.spread(_ECHO_SEGMENTS))
        echoes[doubtful] = aggregate(blocks.by_segment(kernel, features[doubtful]), "mean") > _ECHO_Z
    return Significance(np.where(echoes, np.nan, p), np.where(echoes, np.nan, q), echoes)


def _numeric_p(candidates: Candidates, columns: np.ndarray) -> np.ndarray:
    """Two views, combined: some segment shows an effect; or all together show a weak one of the same sign."""
    n_times = candidates.blocks.n_times
    kernel = partial(_numeric_block, chosen=candidates.spread(_MOST_SEGMENTS), n_times=n_times)
    results = [result for result in candidates.blocks.map_blocks(kernel, candidates.features[columns]) if len(result)]
    each = dependence.combine_p(np.concatenate([result[n_times:] for result in results]))
    if np.count_nonzero(candidates.segment_rows) == 1:
        return each
    together = dependence.mean_p(reduce(np.add, (result[:n_times] for result in results)))
    return dependence.combine_p(np.stack([each, together]))


def _numeric_block(block: Block, chosen: np.ndarray, n_times: int) -> np.ndarray:
    """Rows: the summed terms at each time, then each segment's p-value."""
    wanted = chosen[block.segments]
    if not wanted.any():
        return np.empty((0, len(block.raw)))
    target = block.target.copy()
    target[block.offsets[0] : block.offsets[-1]][~np.repeat(wanted, np.diff(block.offsets))] = np.nan
    r, rows, terms = whitened_correlations(block.values, block.raw, target, block.offsets, block.times, n_times)
    return np.concatenate([terms, dependence.correlation_p(r[:, wanted], rows[:, wanted])])


def _category_block(block: Block, chosen: np.ndarray) -> np.ndarray:
    p = np.full((len(block.segments), len(block.raw)), np.nan)
    for segment in np.flatnonzero(chosen[block.segments]):
        span = slice(*block.offsets[segment : segment + 2])
        p[segment] = [dependence.labels_p(block.values[row, span], block.target[span]) for row in block.raw]
    return p


def _echo_block(block: Block, chosen: np.ndarray) -> np.ndarray:
    z = np.full((len(block.segments), len(block.raw)), np.nan)
    for segment in np.flatnonzero(chosen[block.segments]):
        span = slice(*block.offsets[segment : segment + 2])
        known = np.flatnonzero(np.isfinite(block.target[span]))
        span = slice(span.start + known[0], span.start + known[-1] + 1)
        z[segment] = dependence.echo_of_target(block.values[block.raw, span], block.target[span])
    return z
