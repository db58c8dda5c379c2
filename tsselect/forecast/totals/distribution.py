"""A total's distribution, from those of its rows."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from tsselect.features.origins import RowIndex
from tsselect.features.plan import FeaturePlan
from tsselect.forecast.blend import Forecast
from tsselect.forecast.errors.shapes import widening
from tsselect.forecast.totals.groups import Totals
from tsselect.forecast.totals.shocks import total_deviations
from tsselect.panel.grid import Grid

_SCORES = np.linspace(-3.6, 3.6, 37)  # the normal scores over which a row's distribution is summed
_WEIGHTS = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()
_NODES = ndtr(_SCORES).tolist()
_MEDIAN = 0.5


def forecast_totals(
    plan: FeaturePlan,
    grid: Grid,
    index: RowIndex,
    totals: Totals,
    shares: Sequence[float],
    forecast: Forecast,
    held_out: Forecast,
) -> tuple[np.ndarray, np.ndarray]:
    """The totals' forecasts, and shares x totals.

    Means add up. Medians do not: a sum of skewed things is less skewed, so its median lies nearer to its mean.
    """
    if not len(index):
        return np.empty(0), np.empty((len(shares), 0))
    if plan.metric == "RMSE" and not len(shares):
        return totals.add_up(forecast(index, [])[0]), np.empty((0, len(totals.segment)))
    wanted = np.array([*shares, _MEDIAN])
    point, found = forecast(index, [*_NODES, *wanted])
    nodes, quantiles = np.split(found, [len(_NODES)])
    mean, deviation = _moments(plan, point, nodes)

    def replayed(rows: RowIndex) -> tuple[np.ndarray, np.ndarray]:
        return _moments(plan, *held_out(rows, _NODES))

    spread, origins = total_deviations(plan, grid, index, totals, deviation, replayed)
    # If all errors moved as one, quantiles would add up. The more they cancel, the nearer the total is to normal.
    as_one = totals.add_up(deviation)
    kept = np.divide(spread, as_one, out=np.ones(len(spread)), where=as_one > 0)
    centre = totals.add_up(mean)
    added = np.array([totals.add_up(row) for row in quantiles]) - centre
    normal = np.outer(ndtri(wanted) * widening(wanted, 2 * origins), spread)
    found = centre + kept**2 * added + (1 - kept) * normal
    least, most = (totals.add_up(ends[index.segment]) for ends in plan.bounds.of_segments(grid))
    found = np.clip(found, least, most)
    return totals.add_up(point) if plan.metric == "RMSE" else found[-1], found[:-1]


def _moments(plan: FeaturePlan, point: np.ndarray, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's mean and deviation."""
    distances = nodes - point
    shift = _WEIGHTS @ distances
    deviation = np.sqrt(_WEIGHTS @ (distances - shift) ** 2)
    return point if plan.metric == "RMSE" else point + shift, deviation
