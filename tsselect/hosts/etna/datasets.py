"""From a long frame to a TSDataset, and from a TSDataset to a backtest's data."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from etna.datasets import TSDataset

from tsselect._utils.docs import documented
from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.backtest.data import Data, Expected, read_data
from tsselect.files.samples import flights
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid, label_text
from tsselect.panel.timeline import Frequency, place_times
from tsselect.panel.wide import TARGET, dataset_features, dataset_grid

_MISSING_LABEL = "(missing)"
_MOST_STEPS_AHEAD = 1_000


@dataclass(eq=False)
class DatasetData(Data):
    """`whole` has only the target, since an ETNA pipeline takes the dataset itself."""

    dataset: Any = None

    @cached_property
    def grid(self) -> Grid:
        return dataset_grid(self.dataset, dataset_features(self.dataset))

    @property
    def end(self) -> int:
        """As in ETNA's backtest, the last fold ends at the last timestamp."""
        return len(self.dataset.timestamps) - 1

    def sample(self, most_cells: int, least_segments: int = 1) -> Grid:
        segments = list(self.targets.sample(most_cells, least_segments).segments)
        return dataset_grid(self.dataset, dataset_features(self.dataset), segments)


def read_dataset(ts: Any, known_future: Iterable[str] | None) -> DatasetData:
    if not isinstance(ts, TSDataset):
        raise TypeError(f"data must be a TSDataset, or a long pandas or polars DataFrame; got {type(ts).__name__}.")
    if known_future is not None:
        raise ValueError("A TSDataset says itself what is known in advance; leave out known_future.")
    keys = Keys("timestamp", "segment", TARGET)
    return DatasetData(keys, sorted(ts.regressors, key=str), dataset_grid(ts, []), dataset=ts)


@documented
def to_tsdataset(
    data: Any,
    freq: str | None = None,
    known_future: Iterable[str] = (),
    *,
    time_col: Hashable | None = None,
    segment_col: Hashable | None = None,
    target_col: Hashable | None = None,
) -> TSDataset:
    """Turn a long frame into an ETNA dataset. Missing dates become gaps, and segment names text.

    ETNA counts integer time in ones, so times that go in larger steps are divided by the step, with a warning.

    Parameters
    ----------
    data : DataFrame
        Long, pandas or polars. Trailing rows with a blank target give the known inputs of the future.
    freq : str, optional
        A pandas frequency. By default it is told from the timestamps.
    known_future : list of str, default ()
        The regressors. Columns that never change within a segment are regressors too. ETNA lets only those that
        start with the target, and end after it, into the dataset's own `known_future`.
    {key_columns}

    Returns
    -------
    TSDataset

    Examples
    --------
    >>> import tsselect
    >>> sales = tsselect.make_sales()
    >>> tsselect.to_tsdataset(sales, known_future=["promotion"]).regressors
    ['promotion']
    """
    frequency = None if freq is None else Frequency.named(freq)
    found = read_data(data, 0, Expected(Keys(time_col, segment_col, target_col), frequency), known_future)
    if isinstance(step := found.grid.timeline.frequency.alias, int) and step > 1:
        warn(f"ETNA counts time in ones, so each time is divided by {step} and rounded down.")
    grid = found.grid
    static = found.static(grid.end)
    ts = grid_dataset(grid, grid.end, found.known or [], static)
    ts._known_future = [name for name in ts.regressors if name in static or _spans_the_target(grid, name)]
    return ts


def grid_dataset(grid: Grid, end: int, known: Sequence[str], static: Sequence[str]) -> TSDataset:
    """With the target up to the tick `end`, and the inputs as far as they go."""
    if clashes := [name for name in grid.inputs if name in (TARGET, "timestamp", "segment")]:
        raise ValueError(f"ETNA needs the names {listed(clashes)} for itself. Rename those columns, or leave them out.")
    frequency, stamps = grid.timeline.frequency, grid.timeline.stamps
    segments, first = [label_text(name) for name in grid.segments], int(grid.observed[0][grid.observed[0] >= 0].min())
    if static:  # they hold for any horizon
        stamps = place_times(stamps, frequency, min(len(stamps), _MOST_STEPS_AHEAD))[0].stamps
    if frequency.days is None:
        stamps = pd.Index(stamps // frequency.alias)
    elif not pd.tseries.frequencies.to_offset(frequency.alias).is_on_offset(stamps[0]):
        stamps = stamps.to_period("M").to_timestamp()  # ETNA cannot follow months that are stamped in their middle

    def wide(name: str | None, stop: int) -> pd.DataFrame:
        columns = pd.MultiIndex.from_product([segments, [name or TARGET]], names=["segment", "feature"])
        frame = pd.DataFrame(grid.window(first, stop, name), stamps[first:stop].rename("timestamp"), columns)
        frame = frame.ffill().bfill() if name in static else frame
        if name not in grid.labels:
            return frame
        labels = pd.CategoricalDtype([*grid.labels[name], *([_MISSING_LABEL] if frame.isna().any(axis=None) else [])])
        return frame.fillna(len(grid.labels[name])).apply(
            lambda codes: pd.Categorical.from_codes(codes.astype(int), dtype=labels)
        )

    exog = (
        pd.concat([wide(name, len(stamps)) for name in grid.inputs], axis=1).sort_index(axis=1) if grid.inputs else None
    )
    ts = TSDataset(wide(None, end + 1), None if frequency.days is None else str(frequency.alias), exog)
    # ETNA's constructor refuses a regressor that starts late, or that ends with the target.
    ts.regressors[:] = sorted({*known, *static} & set(grid.inputs))
    return ts


def _spans_the_target(grid: Grid, name: str) -> bool:
    """ETNA's `make_future` refuses any other column in `known_future`."""
    has_target = grid.observed[0] >= 0
    first, last = grid.extent(~np.isnan(grid.inputs[name]))
    return bool(((first <= grid.observed[0]) & (last > grid.observed[1]))[has_target].all())


def load_flights() -> TSDataset:
    """Daily departures of New York's eight busiest airport-carrier pairs in 2013, from the CC0 nycflights13 data.

    `scheduled` flights are known in advance; `temperature`, `wind`, `rain` and `visibility` only afterwards.

    Returns
    -------
    TSDataset

    Examples
    --------
    >>> import tsselect
    >>> tsselect.load_flights().size()
    (364, 8, 6)
    """
    return to_tsdataset(flights(), "D", ["scheduled"])
