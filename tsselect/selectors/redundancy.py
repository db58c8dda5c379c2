"""How much two features say the same thing, as |Pearson r| aggregated over segments."""

from dataclasses import replace
from functools import lru_cache, partial, reduce

import numpy as np

from tsselect._utils.jit import compiled
from tsselect.kernels import scan
from tsselect.kernels.aggregation import aggregate
from tsselect.kernels.chance import EXACT_COPY
from tsselect.kernels.correlation import CentredRows
from tsselect.kernels.mrmr import Measure, Search, search
from tsselect.kernels.pairs import PIECE, long_pair_correlations, pair_correlations
from tsselect.panel.panel import Block, Panel
from tsselect.relevance.candidates import Candidates
from tsselect.relevance.exclusion import Exclusion

_LOOKAHEAD = 32  # likely picks whose correlations are measured in one pass over data that is not at hand
_REMOTE_LOOKAHEAD = 256
_PRODUCTS_PER_THREAD = 2_000_000  # a product costs far less than a cell of any other kernel
_CACHED_GRID_CELLS = 8_000_000
_CROSS_SEGMENTS = 100  # at most; their 10,000 pairs settle an average, and the cost grows with the square


class Redundancy:
    """The `measure` of the MRMR search. It numbers the candidates first, then the forced ones."""

    def __init__(self, candidates: Candidates, mode: str, across_segments: bool):
        self.candidates = candidates
        self.mode = mode
        self.across_segments = across_segments
        self.features = np.concatenate([candidates.features, candidates.forced])
        self.columns: dict[int, np.ndarray] = {}
        if across_segments:
            panel = candidates.panel
            chosen = np.flatnonzero(candidates.spread(_CROSS_SEGMENTS))
            held = max(2, _CACHED_GRID_CELLS // (len(chosen) * panel.n_times))
            self.series = lru_cache(maxsize=held)(lambda feature: CentredRows(panel.grid(feature, chosen)))

    def __call__(self, pairs: np.ndarray, promise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.candidates.blocks.is_resident:
            redundancy, similarity = within_segments(self.candidates, self.features[pairs], self.mode)
        else:
            redundancy, similarity = self._looking_ahead(pairs, promise)
        if self.across_segments:
            redundancy = np.array([self._across(*pair) for pair in self.features[pairs].T.tolist()])
        return redundancy, similarity

    def _looking_ahead(self, pairs: np.ndarray, promise: np.ndarray) -> np.ndarray:
        """Reading the data costs more than correlating it, so each pass also serves the likely next picks."""
        needed = set(pairs[1].tolist()) - self.columns.keys()
        if needed:
            width = _LOOKAHEAD if isinstance(self.candidates.blocks, Panel) else _REMOTE_LOOKAHEAD
            if self.mode == "median":  # it keeps a value per segment and pair, which must stay below the data's size
                width = min(width, int(self.candidates.segment_rows.mean()) // 16)
            ranked = np.argsort(-promise, kind="stable")[:width].tolist()
            references = sorted(needed | (set(ranked) - self.columns.keys()))
            candidates = np.arange(len(promise))
            grid = np.stack([np.tile(candidates, len(references)), np.repeat(references, len(candidates))])
            distinct, back = np.unique(np.sort(grid, axis=0), axis=1, return_inverse=True)
            measured = np.stack(within_segments(self.candidates, self.features[distinct], self.mode))[:, back.ravel()]
            self.columns.update(zip(references, np.split(measured, len(references), axis=1), strict=True))
        return np.array([self.columns[reference][:, candidate] for candidate, reference in pairs.T.tolist()]).T.copy()

    def _across(self, candidate: int, reference: int) -> float:
        """Each segment of the candidate against every segment of the reference, then over the former."""
        r = self.series(reference).correlations(self.series(candidate), self.candidates.min_rows)
        return float(aggregate(aggregate(abs(r), self.mode), self.mode))


def greedy_search(
    candidates: Candidates,
    relevance: np.ndarray,
    count: int,
    measure: Measure,
    floor: float = 0.0,
    product: bool = True,
    zeros_last: bool = False,
) -> tuple[Search, dict[int, str]]:
    """The search, and the reason for each candidate that it found to be a copy."""
    features = np.concatenate([candidates.features, candidates.forced])
    rows = candidates.segment_rows
    target_r = aggregate(abs(candidates.all_r[:, features]), "mean")
    typical_rows = float(np.median(rows[rows > 0]))
    found = search(
        relevance, count, len(candidates.forced), measure, floor, product, zeros_last, target_r, typical_rows
    )
    copies = np.flatnonzero(found.duplicate_of >= 0).tolist()
    return found, {at: f"duplicate of {candidates.blocks.features[features[found.duplicate_of[at]]]}" for at in copies}


def copies_last(candidates: Candidates, order: np.ndarray, count: int) -> tuple[np.ndarray, dict[int, str]]:
    """The first `count` of `order`, once those that only repeat an earlier one have moved to its end."""
    ordered = candidates.only(order)
    redundancy = Redundancy(ordered, "mean", across_segments=False)

    def similarity(pairs: np.ndarray, promise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(pairs.shape[1]), redundancy(pairs, promise)[1]

    found, reasons = greedy_search(ordered, np.arange(len(order), 0.0, -1), count, similarity)
    return order[found.picks], {int(order[at]): reason for at, reason in reasons.items()}


def without_copies_of_forced(candidates: Candidates) -> Candidates:
    if not (len(candidates.forced) and len(candidates.features)):
        return candidates
    pairs = np.reshape(np.meshgrid(candidates.features, candidates.forced), (2, -1))
    similarity = within_segments(candidates, pairs, "mean")[1].reshape(len(candidates.forced), -1)
    is_copy = (similarity >= EXACT_COPY).any(axis=0)
    copies = dict.fromkeys(candidates.only(is_copy).names, Exclusion.REPEATS_OUTSIDE)
    return replace(candidates.only(~is_copy), excluded=candidates.excluded | copies)


def within_segments(candidates: Candidates, pairs: np.ndarray, mode: str) -> tuple[np.ndarray, np.ndarray]:
    """|r| of each pair of the panel's features, aggregated by `mode` and as a mean."""
    blocks, min_rows = candidates.blocks, candidates.min_rows
    if isinstance(blocks, Panel) and len(blocks.segments) == 1 and _is_long_and_complete(candidates, pairs):
        block = blocks.block(pairs)
        r = long_pair_correlations(block.values, block.numeric[0], block.numeric[1], min_rows, blocks.threads)
        return abs(r), abs(r)
    kernel = partial(_summarise_block, mode=mode, min_rows=min_rows)
    summaries = blocks.map_blocks(kernel, pairs, cells_per_thread=_PRODUCTS_PER_THREAD)
    total, count = reduce(np.add, (summary[:2] for summary in summaries))
    mean = total / np.where(count, count, np.nan)
    if mode == "mean":
        return mean, mean
    return aggregate(np.concatenate([summary[2:] for summary in summaries]), mode), mean


def _is_long_and_complete(candidates: Candidates, pairs: np.ndarray) -> bool:
    """A pair with gaps is correlated by itself, so those are better shared out among the threads."""
    length = len(candidates.panel.target)
    return length > PIECE and bool((candidates.scanned.layers[scan.ROWS, 0, pairs] == length).all())


def _summarise_block(block: Block, mode: str, min_rows: int) -> np.ndarray:
    """Rows: the sum of |r|, the segments in it, and whatever else the mode needs of this block."""
    r = pair_correlations(block.values, block.numeric[0], block.numeric[1], block.offsets, min_rows)
    sums = _absolute_sums(r)
    if mode == "mean":
        return sums
    if mode == "median":
        return np.concatenate([sums, abs(r)])
    return np.concatenate([sums, aggregate(abs(r), mode)[None]])


@compiled
def _absolute_sums(r: np.ndarray) -> np.ndarray:
    sums = np.zeros((2, r.shape[1]))
    for segment in range(len(r)):
        for pair in range(r.shape[1]):
            if not np.isnan(r[segment, pair]):
                sums[0, pair] += abs(r[segment, pair])
                sums[1, pair] += 1
    return sums
