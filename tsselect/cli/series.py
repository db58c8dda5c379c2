"""A file as series to forecast, for the commands that do."""

from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tsselect._utils.names import listed, require_names
from tsselect._utils.warn import warn
from tsselect.backtest.data import Data
from tsselect.cli.leaks import Leaks
from tsselect.cli.shared import read_options, split_names
from tsselect.features.plan import FeaturePlan
from tsselect.files.keys import JOIN
from tsselect.files.reading import FileTable, read_file
from tsselect.panel.frames import Keys, LongFrame
from tsselect.panel.grid import MAX_CELLS, Grid, read_grid, span_of
from tsselect.panel.timeline import Frequency, place_times
from tsselect.search.search import TOP_K, FeatureSearch


@dataclass
class SeriesFile:
    table: FileTable  # only a row of each segment and the last are kept, since `grid` holds the values
    long: LongFrame
    grid: Grid
    known: list[str]
    leaks: Leaks

    def data(self, most_cells: int) -> tuple[Data, list[str]]:
        """For a backtest, with a note if that is on a sample."""
        grid = self.grid.sample(most_cells)
        note = f"The backtest used a sample of {len(grid.segments):,} of the {len(self.grid.segments):,} segments."
        return Data(self.table.keys, self.known, whole=grid), [note] * (grid is not self.grid)

    def search(self, arguments: Namespace, **options: Any) -> FeatureSearch:
        metric = "RMSE" if (arguments.metric or "").upper() in ("RMSE", "BIAS") else "MAE"
        options = {"top_k": getattr(arguments, "top_k", None) or TOP_K, "metric": metric} | options
        return FeatureSearch(
            arguments.horizon, known_future=self.known, holidays=split_names(arguments.holidays), **options
        )


def read_series(arguments: Namespace, plan: FeaturePlan | None = None) -> SeriesFile:
    options, horizon = read_options(arguments), arguments.horizon
    frequency = (
        Frequency.named(int(arguments.freq) if arguments.freq.isdecimal() else arguments.freq)
        if arguments.freq
        else None
    )
    if plan is not None:
        frequency = plan.frequency
        for role, name in zip(("timestamp", "segment", "target"), vars(plan.keys).values(), strict=True):
            if not getattr(options, role) and not options.wide and name not in (None, role, "ds", "unique_id", "y"):
                setattr(options, role, str(name) if role == "target" else str(name).split(JOIN))
    table = read_file(arguments.file, options, ("target", "timestamp"), frequency, MAX_CELLS)
    frame, keys = table.data, table.keys
    others = [name for name in frame if name not in keys.names]
    known = split_names(arguments.known_future, others) if plan is None else plan.inputs["known_future"]
    require_names(known, others, "--known-future" if plan is None else "The plan")
    if dated := [name for name in others if frame[name].dtype.kind in "mM"]:
        warn(f"Leaving out {listed(dated)}: dates or durations.")
    if horizon is None:
        arguments.horizon = horizon = _future_steps(frame, keys, frequency)
    leaks = Leaks(frame, keys, horizon, known, known)
    inputs = (
        [name for name in others if name not in (*dated, *leaks.left_out)]
        if plan is None
        else [it.name for it in plan.encodings]
    )
    require_names(inputs, others, "The plan")
    long = LongFrame(frame, keys)
    grid = read_grid(long, horizon, frequency, inputs, plan.zone if plan else None)
    is_kept = ~frame[keys.segment].duplicated() if len(table.parts["segment"]) > 1 else pd.RangeIndex(len(frame)) == 0
    table.frame, long.frame = table.frame[is_kept].copy(), frame.iloc[:1].copy()
    return SeriesFile(table, long, grid, [name for name in known if name in inputs], leaks)


def _future_steps(frame: pd.DataFrame, keys: Keys, frequency: Frequency | None) -> int:
    """To the last row, closed days included."""
    span = span_of(LongFrame(frame, keys))
    ticks = place_times(span.times, frequency, 0)[1]
    steps = 0 if span.last_target is None else int(ticks[-1] - ticks[span.times.get_loc(span.last_target)])
    if not steps:
        raise ValueError(
            "Name the steps to forecast with --horizon, or give a --plan, or future rows with a blank target."
        )
    return steps
