"""Pictures of the inputs: their worth, the lags at which they act, and the shape of their effect."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tsselect._utils.checks import check_choice
from tsselect._utils.docs import documented
from tsselect._utils.names import as_names, require_names
from tsselect.backtest.data import Expected, read_data
from tsselect.features.periods import find_seasons
from tsselect.features.rows import Rows
from tsselect.kernels.autoregression import innovations
from tsselect.kernels.correlation import pearson
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_INPUTS = 12
_CELLS = 200_000
_BINS = 10
_LONGEST_LAG = 48
_SEASONS_AROUND = 4


@documented
def plot_inputs(
    worth: pd.DataFrame,
    data: Any = None,
    kind: str = "worth",
    inputs: Sequence[str] | None = None,
    *,
    time_col: Hashable | None = None,
    segment_col: Hashable | None = None,
    target_col: Hashable | None = None,
) -> "Figure":
    """Draw what `input_value` found, or how the inputs act.

    Parameters
    ----------
    worth : DataFrame
        The result of `input_value`.
    data : DataFrame or TSDataset, optional
        What it was given. Only "worth" does without.
    kind : str, default "worth"
        "worth": the change in error, with its interval. "lags": the correlation of the target's surprises with each
        input's earlier ones. "effects": how far the target lies from its usual value, by the input's own.
    inputs : list of str, optional
        By default, the twelve most valuable.
    {key_columns}

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import tsselect
    >>> sales = tsselect.make_sales()
    >>> worth = tsselect.input_value(sales, tsselect.FeatureSearch(7, known_future=["promotion"]), n_folds=3)
    >>> len(tsselect.plot_inputs(worth, sales, "effects").axes)
    3
    """
    from tsselect.report import input_plots

    check_choice(kind, "kind", ("worth", "lags", "effects"))
    require_names(as_names(inputs), list(worth.index), "inputs")
    if kind == "worth":
        return input_plots.worth(worth if inputs is None else worth.loc[as_names(inputs)])
    if data is None:
        raise ValueError(f"kind={kind!r} needs the data.")
    grid = read_data(data, 0, Expected(Keys(time_col, segment_col, target_col))).sample(_CELLS)
    names = as_names(inputs) or list(worth.index[:_MOST_INPUTS])
    if kind == "lags":
        return input_plots.lags(*_lag_correlations(grid, names))
    departures = _departures(grid)
    return input_plots.effects({name: _effect(grid, name, departures) for name in names})


def _lag_correlations(grid: Grid, names: list[str]) -> tuple[pd.DataFrame, float]:
    """Lags x inputs, and the size that chance reaches."""

    def surprises(values: np.ndarray) -> np.ndarray:
        return np.concatenate([innovations(part.astype(float)) for part in np.split(values, grid.offsets[1:-1])])

    rows, target = _series_of(grid), surprises(grid.target)
    lags = range(min(2 * find_seasons(grid).base, _LONGEST_LAG) + 1)
    found = {}
    for name in names:
        own = surprises(grid.inputs[name])
        found[name] = [pearson(rows.shifted(own, lag), target)[0] for lag in lags]
    return pd.DataFrame(found), 2 / np.sqrt(grid.lengths.mean())  # segments share shocks, so they count as one


def _departures(grid: Grid) -> np.ndarray:
    """From the mean of the same point of the seasons before and after, as a share of the series' size."""
    rows, seasons = _series_of(grid), find_seasons(grid)
    period = seasons.short[0] if seasons.short else 1
    trailing = rows.mean(2 * _SEASONS_AROUND + 1, None, period)
    ahead = np.arange(len(grid.target)) + _SEASONS_AROUND * period
    is_inside = ahead < grid.offsets[1:][grid.segment_of]
    centred = np.where(is_inside, trailing[np.minimum(ahead, len(trailing) - 1)], trailing)
    return (grid.target - centred) / rows.size()


def _effect(grid: Grid, name: str, departures: np.ndarray) -> pd.DataFrame:
    """A row per label or bin, with the departure's `mean` and its `error`."""
    values = pd.Series(grid.column(name))
    if name not in grid.labels and values.nunique() > _BINS:
        values = values.groupby(pd.qcut(values.rank(), _BINS, duplicates="drop"), observed=True).transform("mean")
    by_time = pd.Series(departures).groupby([values, grid.ticks], observed=True).mean()
    return by_time.groupby(level=0, observed=True).agg(mean="mean", error="sem").iloc[: 3 * _BINS]


def _series_of(grid: Grid) -> Rows:
    nowhere = np.empty(0, dtype=np.int64)
    return Rows(grid, nowhere, nowhere, nowhere, int(grid.lengths.max()))
