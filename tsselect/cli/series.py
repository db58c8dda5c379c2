"""A file as series to forecast, for the commands that do."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.cli.leaks import Leaks
from tsselect.cli.shared import named_columns, read_options, split_names
from tsselect.features.plan import FeaturePlan
from tsselect.files.doubts import Doubt
from tsselect.files.keys import JOIN
from tsselect.files.options import matching, own_spelling
from tsselect.files.reading import FileTable, read_file
from tsselect.panel.frames import Keys, LongFrame
from tsselect.panel.grid import MAX_CELLS, Grid, read_grid, span_of
from tsselect.panel.timeline import Frequency, find_frequency, place_times

if TYPE_CHECKING:
    from tsselect.backtest.data import Data
    from tsselect.search.search import FeatureSearch

_OFFERED_HORIZON = 12
_ALL = "all"  # as --total-by, unless a column has that name


@dataclass
class SeriesFile:
    table: FileTable  # only a row of each segment is kept, since `grid` holds the values
    long: LongFrame  # likewise, but with every value that a column of `groups` has in a segment
    grid: Grid
    known: list[str]  # the grid's inputs that are known in advance
    declared: list[str]  # the columns that --known-future names
    groups: list[str]  # the columns that --total-by names
    leaks: Leaks

    def data(self, most_cells: int) -> tuple["Data", list[str]]:
        """For a backtest, with a note if that is on a sample."""
        from tsselect.backtest.data import Data

        grid = self.grid.sample(most_cells)
        notes = []
        if grid is not self.grid:
            share = f"{len(grid.segments):,} of the {len(self.grid.segments):,}"
            notes.append(f"The backtest used a sample of {share} segments.")
        return Data(self.table.keys, self.known, whole=grid), notes

    def search(self, arguments: Namespace, **options: Any) -> "FeatureSearch":
        from tsselect.search.search import FeatureSearch

        search = FeatureSearch(arguments.horizon, known_future=self.known, holidays=split_names(arguments.holidays))
        if arguments.metric:
            search.metric = aim_of(arguments.metric)
        if getattr(arguments, "top_k", None):
            search.top_k = arguments.top_k
        if getattr(arguments, "signs", None):
            search.signs = self._signs(arguments.signs)
        return search.set_params(**options)

    def _signs(self, given: Sequence[tuple[str, int]]) -> dict[str, int]:
        signs: dict[str, int] = {}
        for name, sign in given:
            matches = matching(name, self.known)
            if len(matches) != 1:
                raise ValueError(f"--signs names {name!r}, so --known-future must name that input too.")
            if signs.setdefault(matches[0], sign) != sign:
                raise ValueError(f"--signs gives {name!r} both signs.")
        return signs


def aim_of(metric: str) -> str:
    """The search's metric for one that scores forecasts: means serve some, and medians the rest."""
    return "RMSE" if metric.upper() in ("RMSE", "BIAS") else "MAE"


def named_frequency(freq: str | None) -> Frequency | None:
    if not freq:
        return None
    return Frequency.named(int(freq) if freq.isdecimal() else freq)


def read_series(arguments: Namespace, plan: FeaturePlan | None = None, watched: Sequence[str] = ()) -> SeriesFile:
    """Sets `arguments.horizon`, if it is not given, to the plan's or to the steps of the future rows.

    With a plan, the grid has the plan's inputs, and those of `watched` that the file has.
    """
    frequency = named_frequency(arguments.freq) if plan is None else plan.frequency
    if plan is not None:
        arguments.horizon = getattr(arguments, "horizon", None) or plan.horizon
    table = _read_table(arguments, plan, frequency)
    frame, keys = table.data, table.keys
    if plan is not None:
        frame = _in_plans_spelling(frame, [name for name in frame if name not in keys.names], plan)
    others = [name for name in frame if name not in keys.names]
    declared = named_columns(getattr(arguments, "known_future", ()), others, "--known-future")
    groups = _groups(getattr(arguments, "total_by", ()), frame, keys)
    dated = [name for name in others if frame[name].dtype.kind in "mM"]
    if dated:
        warn(f"Leaving out {listed(dated)}: dates or durations.")
    if arguments.horizon is None:
        arguments.horizon = _future_steps(table, frequency)

    known = declared if plan is None else plan.inputs["known_future"]
    leaks = Leaks(frame, keys, arguments.horizon, known, [*known, *declared], table.is_added)
    long = LongFrame(frame, keys)
    if plan is None:
        inputs = [name for name in others if name not in (*dated, *leaks.left_out)]
        is_for_etna = bool(getattr(arguments, "pipeline", None))  # which needs every step of the clock
        grid = read_grid(long, arguments.horizon, frequency, inputs, finds_closed=not is_for_etna)
    else:
        inputs = [column.name for column in plan.encodings]
        inputs += [name for name in watched if name in others and name not in inputs]
        grid = read_grid(long, plan.horizon, frequency, inputs, plan.zone)

    has_segment_parts = len(table.parts["segment"]) > 1
    table.frame = _distinct_rows(table.frame, [keys.segment] if has_segment_parts else [])
    is_totalled = keys.segment is not None and bool(groups or getattr(arguments, "per", None))
    long.frame = _distinct_rows(frame, [keys.segment, *groups] if is_totalled else groups)
    return SeriesFile(table, long, grid, [name for name in known if name in inputs], declared, groups, leaks)


def _in_plans_spelling(frame: pd.DataFrame, others: list[str], plan: FeaturePlan) -> pd.DataFrame:
    inputs = [column.name for column in plan.encodings]
    as_in_plan = dict(zip(own_spelling(inputs, others, "The plan"), inputs, strict=True))
    frame = frame.copy(deep=False)
    frame.columns = pd.Index([as_in_plan.get(name, name) for name in frame])
    return frame


def _groups(given: Sequence[str], frame: pd.DataFrame, keys: Keys) -> list[str]:
    columns = list(frame)
    if [name.lower() for name in given] == [_ALL] and not matching(given[0], columns):
        return []
    groups = list(dict.fromkeys(named_columns(given, columns, "--total-by")))
    if changing := [name for name in groups if name in (keys.time, keys.target)]:
        raise ValueError(f"--total-by needs a column that groups series, not {listed(changing)}. For time, use --per.")
    return groups


def _distinct_rows(frame: pd.DataFrame, columns: Sequence[Any]) -> pd.DataFrame:
    """A small copy, so that the whole frame can be freed."""
    if not columns:
        return frame.iloc[:1].copy()
    return frame[~frame.duplicated(list(dict.fromkeys(columns))).to_numpy()].copy()


def _read_table(arguments: Namespace, plan: FeaturePlan | None, frequency: Frequency | None) -> FileTable:
    options = read_options(arguments)
    if plan is not None and not options.wide:
        keys = {"timestamp": plan.keys.time, "segment": plan.keys.segment}
        parts = {role: str(name).split(JOIN) for role, name in keys.items() if name is not None}
        options.remembered = parts | {"target": [str(plan.keys.target)]}
    check = partial(_future_steps, frequency=frequency) if arguments.horizon is None else None
    return read_file(arguments.file, options, ("target", "timestamp"), frequency, MAX_CELLS, check)


def _future_steps(table: FileTable, frequency: Frequency | None) -> int:
    """The open steps up to the last row."""
    span = span_of(LongFrame(table.frame, table.keys))
    if span.last_target is None or span.last_target == span.times[-1]:
        ticks = place_times(span.times, frequency, 0)[1]
        raise Doubt(
            "Name the steps to forecast with --horizon, or give a --plan, or future rows with a blank target.",
            horizon=min(_OFFERED_HORIZON, max(1, len(ticks) // 10)),
        )
    ticks = place_times(span.times, find_frequency(span.times, frequency, span.last_target), 0)[1]
    return max(1, int(ticks.max() - ticks[span.times <= span.last_target].max()))
