"""Stable matching of segments to features."""

import numpy as np

from tsselect._utils.jit import compiled


def matching_rounds(scores: np.ndarray, count: int, use_rank: bool = False) -> np.ndarray:
    """Up to `count` rows of (feature, segment, round), from a segments x features table; NaN cells never match.

    Segments and features both take their preferences from this one table. The stable matching is then unique,
    and the one that Gale and Shapley's proposals reach: the best cell must be in it, then the best cell of what
    is left, and so on. Taking cells in that order also puts each round's most relevant matches first.
    With `use_rank`, a feature prefers the segment that ranks it highest, and scores only settles ties.
    """
    preferences = np.argsort(-scores, axis=1, kind="stable")  # NaN goes last
    return _match(np.ascontiguousarray(scores), np.ascontiguousarray(preferences), count, use_rank)


@compiled
def _match(scores: np.ndarray, preferences: np.ndarray, count: int, use_rank: bool) -> np.ndarray:
    n_segments, n_features = scores.shape
    matches = np.empty((min(count, n_features), 3), dtype=np.int64)
    taken = np.zeros(n_features, dtype=np.bool_)
    choice = np.zeros(n_segments, dtype=np.int64)  # how far down its list each segment has come
    matched_in = np.full(n_segments, -1)
    found = this_round = round_start = 0
    while found < len(matches):
        best_segment = -1
        best = (0, 0.0, 0)
        for segment in range(n_segments):
            while taken[preferences[segment, choice[segment]]]:
                choice[segment] += 1
            feature = preferences[segment, choice[segment]]
            if matched_in[segment] < this_round and not np.isnan(scores[segment, feature]):
                cell = (choice[segment] if use_rank else 0, -scores[segment, feature], feature)
                if best_segment < 0 or cell < best:
                    best_segment, best = segment, cell
        if best_segment >= 0:
            matches[found, 0] = best[2]
            matches[found, 1] = best_segment
            matches[found, 2] = this_round
            taken[best[2]], matched_in[best_segment] = True, this_round
            found += 1
        elif found == round_start:
            break
        else:
            this_round = this_round + 1
            round_start = found
    return matches[:found]
