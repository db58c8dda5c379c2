"""From a long frame to a TSDataset."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import pandas as pd
from etna.datasets import TSDataset

from tsselect._utils.docs import documented
from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.backtest.data import read_data
from tsselect.files.samples import flights
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid, label_text
from tsselect.panel.timeline import Frequency, place_times
from tsselect.panel.wide import TARGET

_MISSING_LABEL = "(missing)"
_MOST_STEPS_AHEAD = 1_000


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
        The regressors. Columns that never change within a segment are regressors too.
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
    found = read_data(data, 0, Keys(time_col, segment_col, target_col), known_future, frequency)
    if isinstance(step := found.grid.timeline.frequency.alias, int) and step > 1:
        warn(f"ETNA counts time in ones, so each time is divided by {step} and rounded down.")
    return grid_dataset(found.grid, found.grid.end, found.known or [], found.static(found.grid.end))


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
    for names in (ts.known_future, ts.regressors):
        names[:] = sorted({*known, *static} & set(grid.inputs))
    return ts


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
