"""A file as series to forecast, for the commands that do."""

from argparse import Namespace
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.backtest.data import Data
from tsselect.cli.leaks import Leaks
from tsselect.cli.shared import named_columns, read_options, split_names
from tsselect.features.plan import FeaturePlan
from tsselect.files.doubts import Doubt
from tsselect.files.keys import JOIN
from tsselect.files.options import own_spelling
from tsselect.files.reading import FileTable, read_file
from tsselect.panel.frames import LongFrame
from tsselect.panel.grid import MAX_CELLS, Grid, read_grid, span_of
from tsselect.panel.timeline import Frequency, place_times
from tsselect.search.search import TOP_K, FeatureSearch

_OFFERED_HORIZON = 12


@dataclass
class SeriesFile:
    table: FileTable  # only a row of each segment is kept, since `grid` holds the values
    long: LongFrame
    grid: Grid
    known: list[str]
    leaks: Leaks

    def data(self, most_cells: int) -> tuple[Data, list[str]]:
        """For a backtest, with a note if that is on a sample."""
        grid = self.grid.sample(most_cells)
        notes = []
        if grid is not self.grid:
            share = f"{len(grid.segments):,} of the {len(self.grid.segments):,}"
            notes.append(f"The backtest used a sample of {share} segments.")
        return Data(self.table.keys, self.known, whole=grid), notes

    def search(self, arguments: Namespace, **options: Any) -> FeatureSearch:
        metric = "RMSE" if (arguments.metric or "").upper() in ("RMSE", "BIAS") else "MAE"
        options = {"top_k": getattr(arguments, "top_k", None) or TOP_K, "metric": metric} | options
        return FeatureSearch(
            arguments.horizon, known_future=self.known, holidays=split_names(arguments.holidays), **options
        )


def read_series(arguments: Namespace, plan: FeaturePlan | None = None) -> SeriesFile:
    """Sets `arguments.horizon`, if it is not given, to the steps of the future rows."""
    frequency = _frequency(arguments.freq) if plan is None else plan.frequency
    table = _read_table(arguments, plan, frequency)
    frame, keys = table.data, table.keys
    others = [name for name in frame if name not in keys.names]
    if plan is None:
        known = named_columns(arguments.known_future, others, "--known-future")
    else:
        inputs = [encoding.name for encoding in plan.encodings]
        as_in_plan = dict(zip(own_spelling(inputs, others, "The plan"), inputs, strict=True))
        frame = frame.copy(deep=False)
        frame.columns = pd.Index([as_in_plan.get(name, name) for name in frame])
        known = plan.inputs["known_future"]
    dated = [name for name in frame if name not in keys.names and frame[name].dtype.kind in "mM"]
    if dated:
        warn(f"Leaving out {listed(dated)}: dates or durations.")
    if arguments.horizon is None:
        arguments.horizon = _future_steps(table, frequency)
    leaks = Leaks(frame, keys, arguments.horizon, known, known, table.is_added)
    if plan is None:
        inputs = [name for name in others if name not in (*dated, *leaks.left_out)]
    long = LongFrame(frame, keys)
    grid = read_grid(long, arguments.horizon, frequency, inputs, plan.zone if plan else None)
    if len(table.parts["segment"]) > 1:
        table.frame = table.frame[~frame[keys.segment].duplicated().to_numpy()].copy()
    else:
        table.frame = table.frame.iloc[:1].copy()
    long.frame = frame.iloc[:1].copy()
    return SeriesFile(table, long, grid, [name for name in known if name in inputs], leaks)


def _frequency(freq: str | None) -> Frequency | None:
    if not freq:
        return None
    return Frequency.named(int(freq) if freq.isdecimal() else freq)


def _read_table(arguments: Namespace, plan: FeaturePlan | None, frequency: Frequency | None) -> FileTable:
    options = read_options(arguments)
    if plan is not None and not options.wide:
        keys = {"timestamp": plan.keys.time, "segment": plan.keys.segment}
        parts = {role: str(name).split(JOIN) for role, name in keys.items() if name is not None}
        options.remembered = parts | {"target": [str(plan.keys.target)]}
    check = partial(_future_steps, frequency=frequency) if arguments.horizon is None else None
    return read_file(arguments.file, options, ("target", "timestamp"), frequency, MAX_CELLS, check)


def _future_steps(table: FileTable, frequency: Frequency | None) -> int:
    """To the last row, closed days included."""
    span = span_of(LongFrame(table.frame, table.keys))
    ticks = place_times(span.times, frequency, 0)[1]
    if span.last_target is None or span.last_target == span.times[-1]:
        raise Doubt(
            "Name the steps to forecast with --horizon, or give a --plan, or future rows with a blank target.",
            horizon=min(_OFFERED_HORIZON, max(1, len(ticks) // 10)),
        )
    return int(ticks[-1] - ticks[span.times.get_loc(span.last_target)])
