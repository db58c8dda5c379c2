"""How far errors cancel in a sum. Those that share a cause do not, and forecasts of the history show how many do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tsselect.features.origins import RowIndex
from tsselect.features.plan import FeaturePlan
from tsselect.forecast.totals.groups import Totals
from tsselect.panel.grid import Grid

_ROWS, _LEAST_ORIGINS, _MOST_ORIGINS = 60_000, 16, 100
_LEAST_SEGMENTS, _LEAST_OF_GROUP = 20, 8
_LARGEST = 5  # deviations, that one error counts for
_PRIOR_ORIGINS = 20  # with the correlation of all groups, that a group's own are mixed with

# From rows of the history to their means and deviations, by models that have not seen them.
Moments = Callable[[RowIndex], tuple[np.ndarray, np.ndarray]]


@dataclass
class Terms:
    """Things to be added up: their deviations, and the errors that some of them had from earlier origins."""

    deviation: np.ndarray
    errors: np.ndarray  # replayed terms x origins, NaN where there was no value
    replayed: np.ndarray  # which terms those are


def total_deviations(
    plan: FeaturePlan, grid: Grid, index: RowIndex, totals: Totals, deviation: np.ndarray, moments: Moments
) -> tuple[np.ndarray, float]:
    """Of each total, from those of its rows; and the number of independent origins that this rests on."""
    if len(totals.segment) == len(index):
        return totals.add_up(deviation), _MOST_ORIGINS
    group = totals.groups.of_segment
    rows = _replayed_rows(index, group, plan.horizon)
    scores, origins = _replayed_scores(plan, grid, index[rows], moments)
    terms = Terms(deviation, scores * deviation[rows, None], rows)
    # First over the steps of each segment, and then over the segments: the two correlations differ.
    pairs, of_row = np.unique(totals.of_row * len(group) + index.segment, return_inverse=True)
    total, segment = np.divmod(pairs, len(group))
    terms = _added(terms, of_row, group[segment], origins)
    return _added(terms, total, group[totals.segment], origins).deviation, origins


def _replayed_rows(index: RowIndex, group: np.ndarray, horizon: int) -> np.ndarray:
    """Those of a seeded choice of segments, with several from each group that has any."""
    most = max(_LEAST_SEGMENTS, _ROWS // (_LEAST_ORIGINS * horizon))
    random = np.random.default_rng(0)
    segments = random.permutation(np.unique(index.segment))
    if len(segments) > most:
        turn = random.permutation(group.max() + 1)[group[segments]]
        segments, turn = segments[np.argsort(turn, kind="stable")], np.sort(turn)
        place = np.arange(len(segments)) - turn.searchsorted(turn)
        segments = segments[place < max(_LEAST_OF_GROUP, most // len(np.unique(turn)))][:most]
    return np.flatnonzero(np.isin(index.segment, segments))


def _replayed_scores(plan: FeaturePlan, grid: Grid, index: RowIndex, moments: Moments) -> tuple[np.ndarray, float]:
    """Rows x origins: the errors of the same steps from earlier origins, in deviations."""
    horizon = int(index.step.max())
    first, last = grid.observed[:, index.segment]
    count = int(np.clip(_ROWS // len(index), _LEAST_ORIGINS, _MOST_ORIGINS))
    room = int(np.max(last - first)) - plan.warm_up - horizon
    span = int(np.clip(room, 0, max(count * horizon, 4 * plan.size_window)))
    back = horizon + np.unique(np.linspace(0, span, count).astype(np.int64))
    origin = (index.tick - index.step)[:, None] - back
    row, column = np.nonzero((origin >= first[:, None] + plan.warm_up - 1) & (first >= 0)[:, None])
    earlier = RowIndex(index.segment[row], origin[row, column] + index.step[row], index.step[row])
    mean, deviation = moments(earlier)
    scores = np.full(origin.shape, np.nan)
    scores[row, column] = (earlier.targets(grid) - mean) / np.where(deviation > 0, deviation, np.nan)
    return np.clip(scores, -_LARGEST, _LARGEST), min(len(back), 1 + span / horizon)


def _added(terms: Terms, total: np.ndarray, group: np.ndarray, origins: float) -> Terms:
    """`total` says where each term goes, and `group` which group each total is of."""
    replayed, place = np.unique(total[terms.replayed], return_inverse=True)
    adding = csr_array((np.ones(len(place)), (place, np.arange(len(place)))), shape=(len(replayed), len(place)))
    errors = np.nan_to_num(terms.errors)
    deviations = np.where(np.isnan(terms.errors), 0, terms.deviation[terms.replayed, None])
    sums, squares, variances = adding @ errors, adding @ errors**2, adding @ deviations**2

    def by_group(values: np.ndarray) -> np.ndarray:
        """With the same say for every total and origin."""
        shares = np.divide(values, variances, out=np.zeros_like(values), where=variances > 0)
        return np.bincount(group[replayed], shares.sum(axis=1), group.max() + 1)

    usual_square = by_group(squares).sum() / max(1, np.count_nonzero(variances))
    shared = by_group(sums**2 - squares)
    possible = by_group((adding @ deviations) ** 2 - variances) * usual_square
    correlation = _correlations(shared, possible, origins)[group]

    apart, together = np.bincount(total, terms.deviation**2), np.bincount(total, terms.deviation) ** 2
    deviation = np.sqrt(apart + correlation * (together - apart))
    return Terms(deviation, np.where(variances > 0, sums, np.nan), replayed)


def _correlations(shared: np.ndarray, possible: np.ndarray, origins: float) -> np.ndarray:
    """By group. Where nothing tells, errors are taken not to cancel at all."""
    has_pairs = possible > 1e-9
    if not has_pairs.any():
        return np.ones(len(shared))
    pooled = shared.sum() / possible.sum()
    own = np.divide(shared, possible, out=np.full(len(shared), pooled), where=has_pairs)
    return np.clip(pooled + (own - pooled) * origins / (origins + _PRIOR_ORIGINS), 0, 1)
