"""Greedy minimum-redundancy maximum-relevance search that measures only the correlations that can matter."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tsselect._utils.jit import compiled
from tsselect.kernels.chance import is_copy

_FIRST_BATCH = 2
_KNOWN, _BATCH = range(2)  # in `progress`: the references so far, and the candidates to measure next
_REDUNDANCY, _SCORE = range(2)  # the rows of `path`

# (candidate, reference) pairs as a 2 x n array, and each candidate's best possible score
# -> the pairs' redundancy, and their mean |r| within segments. NaN where unknown.
Measure = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass
class Search:
    picks: np.ndarray
    redundancy: np.ndarray  # of each pick, when it was picked
    scores: np.ndarray
    duplicate_of: np.ndarray  # per candidate: the reference that it was found to copy, or -1


def search(
    relevance: np.ndarray,
    count: int,
    n_forced: int,
    measure: Measure,
    floor: float,
    product: bool,
    zeros_last: bool,
    target_r: np.ndarray,
    rows: float,
) -> Search:
    """Pick `count` candidates. References from `len(relevance)` on are the forced features, kept from the start.

    Redundancy only grows as references are added, so a score from fewer references is an upper bound, and a
    candidate is brought up to date only while that bound could still win. `target_r` is each feature's |r| with
    the target on so many `rows`, which tells a near copy from a feature that is only alike.
    """
    n = len(relevance)
    count = min(count, len(relevance))
    references = np.concatenate([n + np.arange(n_forced), np.zeros(count, dtype=np.int64)])
    total = np.zeros(n)
    bound = np.zeros(n)
    path = np.zeros((2, count))
    seen = np.zeros(n, dtype=np.int64)
    duplicate_of = np.full(n, -1)
    progress = np.array([n_forced, _FIRST_BATCH])
    pairs = np.empty((2, 0), dtype=np.int64)
    redundancy = np.empty(0)
    similarity = np.empty(0)
    while True:
        _absorb(pairs, redundancy, similarity, total, seen, duplicate_of, floor, product, target_r, rows)
        pairs = _advance(
            relevance, references, total, seen, duplicate_of, bound, path, progress, floor, product, zeros_last
        )
        if not pairs.size:
            return Search(references[n_forced:], path[_REDUNDANCY], path[_SCORE], duplicate_of)
        redundancy, similarity = measure(pairs, bound)


@compiled
def _absorb(
    pairs: np.ndarray,
    redundancy: np.ndarray,
    similarity: np.ndarray,
    total: np.ndarray,
    seen: np.ndarray,
    duplicate_of: np.ndarray,
    floor: float,
    product: bool,
    target_r: np.ndarray,
    rows: float,
) -> None:
    for pair in range(pairs.shape[1]):
        candidate = pairs[0, pair]
        value = redundancy[pair] if redundancy[pair] > floor else floor
        total[candidate] = max(total[candidate], value) if product else total[candidate] + value
        seen[candidate] += 1
        if duplicate_of[candidate] < 0 and is_copy(
            similarity[pair], target_r[candidate], target_r[pairs[1, pair]], rows
        ):
            duplicate_of[candidate] = pairs[1, pair]


@compiled
def _advance(
    relevance: np.ndarray,
    references: np.ndarray,
    total: np.ndarray,
    seen: np.ndarray,
    duplicate_of: np.ndarray,
    bound: np.ndarray,
    path: np.ndarray,
    progress: np.ndarray,
    floor: float,
    product: bool,
    zeros_last: bool,
) -> np.ndarray:
    """Pick for as long as the leader's score is exact; then return the pairs to measure next, if any."""
    n_forced = len(references) - path.shape[1]
    while progress[_KNOWN] < len(references):
        known = progress[_KNOWN]
        leader, best_exact = 0, -np.inf
        for candidate in range(len(relevance)):
            if bound[candidate] == -np.inf:
                continue
            if zeros_last and relevance[candidate] == 0:
                bound[candidate] = -2.0
            elif duplicate_of[candidate] >= 0:
                bound[candidate] = -1 / (1 + relevance[candidate])  # below every score, in order of relevance
            elif product:
                bound[candidate] = relevance[candidate] * (1 - total[candidate])
            elif known:
                bound[candidate] = relevance[candidate] * known / (total[candidate] + (known - seen[candidate]) * floor)
            else:
                bound[candidate] = relevance[candidate]
            if bound[candidate] > bound[leader]:
                leader = candidate
            if seen[candidate] == known:
                best_exact = max(best_exact, bound[candidate])
        if seen[leader] < known:
            return _stale_pairs(references[:known], seen, bound, best_exact, progress)
        path[_REDUNDANCY, known - n_forced] = total[leader] if product or not known else total[leader] / known
        path[_SCORE, known - n_forced] = max(bound[leader], 0.0)
        references[known], bound[leader] = leader, -np.inf
        progress[_KNOWN] = known + 1
        progress[_BATCH] = _FIRST_BATCH
    return np.empty((2, 0), dtype=np.int64)


@compiled
def _stale_pairs(
    references: np.ndarray, seen: np.ndarray, bound: np.ndarray, best_exact: float, progress: np.ndarray
) -> np.ndarray:
    """The unmeasured pairs of the most promising candidates, in a batch that grows until the round is decided."""
    highest = np.empty(min(progress[_BATCH], len(bound)))  # the batch's bounds, descending
    size = 0
    for candidate in range(len(bound)):
        value = bound[candidate]
        is_contender = seen[candidate] < len(references) and value >= best_exact and value > -np.inf
        if is_contender and (size < len(highest) or value > highest[-1]):
            size = min(size + 1, len(highest))
            at = size - 1
            while at and highest[at - 1] < value:
                highest[at] = highest[at - 1]
                at -= 1
            highest[at] = value
    progress[_BATCH] *= 8
    count = 0
    for candidate in range(len(bound)):
        if bound[candidate] >= highest[size - 1]:
            count += len(references) - seen[candidate]
    pairs = np.empty((2, count), dtype=np.int64)
    pair = 0
    for candidate in range(len(bound)):
        if bound[candidate] >= highest[size - 1]:
            for reference in references[seen[candidate] :]:
                pairs[0, pair], pairs[1, pair] = candidate, reference
                pair += 1
    return pairs
