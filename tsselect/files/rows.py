"""Rows that a file has too many or too few of: repeated timestamps, totals, and days that were left out."""

import numpy as np
import pandas as pd

from tsselect._utils.warn import warn
from tsselect.files.keys import first_repeat, likely_segments
from tsselect.panel.frames import Keys, LongFrame
from tsselect.panel.grid import read_grid
from tsselect.panel.timeline import Frequency

_MANY_ABSENT = 0.15
_LEAST_SUMMED = 3


def without_duplicates(frame: pd.DataFrame, keys: Keys, how: str | None) -> pd.DataFrame:
    by = [name for name in (keys.segment, keys.time) if name is not None]
    if keys.time is None or (at := first_repeat([frame[name] for name in by])) is None:
        return frame
    if how is None:
        line = frame.index[at]
        earlier = (frame[by] == frame[by].iloc[at]).all(axis=1).idxmax()
        where = "" if keys.segment is None else f" in segment {frame[keys.segment].iloc[at]!r}"
        likely = " ".join(f"--segment {name!r}" for name in likely_segments(frame, by, keys.target))
        several = (
            "name the column that tells them apart with --segment"
            if not likely
            else f"{'add' if where else 'pass'} {likely}"
        )
        raise ValueError(
            f"Lines {earlier} and {line} have the duplicate timestamp {frame[keys.time].iloc[at]}{where}. "
            f"If they belong to different series, {several}. "
            "To merge them, pass --duplicates first, last, mean or sum."
        )
    kept = frame.drop_duplicates(by, keep="first" if how == "first" else "last").copy()
    if how in ("mean", "sum") and keys.target is not None:
        groups = frame.groupby(by, observed=True)[keys.target]
        merged = groups.transform("mean") if how == "mean" else groups.transform("sum", min_count=1)
        kept[keys.target] = merged[~frame.duplicated(by, keep="last")].to_numpy()
    return kept


def without_totals(frame: pd.DataFrame, keys: Keys) -> pd.DataFrame:
    """Where there are timestamps, a row of totals gives itself away by having none."""
    numbers = [name for name in frame if frame[name].dtype.kind in "iuf" and name != keys.segment]
    if keys.time is not None or not numbers or len(frame) <= _LEAST_SUMMED:
        return frame
    values = frame[keys.target if keys.target in numbers else numbers[0]].astype(float).reset_index(drop=True)
    is_total = np.zeros(len(frame), dtype=bool)
    groupings = [np.zeros(len(frame)), *([] if keys.segment is None else [pd.factorize(frame[keys.segment])[0]])]
    for grouping in groupings:
        groups = values[~is_total].groupby(grouping[~is_total])
        for ends in (groups.tail(1), groups.head(1)):
            own = grouping[ends.index]
            rest, count = groups.sum()[own].to_numpy() - ends, groups.nunique()[own].to_numpy()
            if (np.isclose(ends, rest, rtol=1e-3) & (count > _LEAST_SUMMED) & (ends != 0)).all():
                is_total[ends.index] = True
    if is_total.any():
        warn(
            f"Leaving out line {', '.join(map(str, frame.index[is_total][:5]))}: it holds the totals of the other rows."
        )
    return frame[~is_total] if is_total.any() else frame


def with_absent_rows(frame: pd.DataFrame, keys: Keys, absent: str | None, frequency: Frequency | None) -> pd.DataFrame:
    """Sales systems write no row for a day without sales, and a sensor none for a day that it was down."""
    if absent == "gap" or keys.time is None or keys.target is None:
        return frame
    if absent is None and not frame[keys.target].min() > 0:
        return frame
    long = LongFrame(frame[keys.names], keys)
    try:
        grid = read_grid(long, 0, frequency, (), needs_adjacent=False)
    except ValueError:
        if absent is None:  # with no regular frequency, no date is absent; whoever needs one will say so
            return frame
        raise
    if absent is None:
        if (share := 1 - grid.has_row.mean()) >= _MANY_ABSENT:
            raise ValueError(
                f"{share:.0%} of the dates have no row, and no {keys.target} is zero. Pass --absent zero if a date "
                "without a row means zero, or --absent gap if its value is unknown."
            )
        return frame
    first, last = grid.extent(grid.has_row)
    lengths = np.maximum(last, grid.end) + 1 - first
    ticks = np.arange(lengths.sum()) + np.repeat(first - (np.cumsum(lengths) - lengths), lengths)
    row = np.full(len(ticks), -1)
    (segment, _), (time, times) = long.segment_codes(), long.time_codes()
    row[(np.cumsum(lengths) - lengths - first)[segment] + grid.timeline.stamps.get_indexer(times)[time]] = np.arange(
        len(frame)
    )
    # The inputs of an absent day are the last ones seen: left blank, they would tell a model that nothing was sold.
    whole = frame.iloc[row[np.maximum.accumulate(np.where(row < 0, 0, np.arange(len(row))))]].copy()
    whole[keys.time] = grid.timeline.stamps[ticks]
    whole[keys.target] = np.where(row >= 0, whole[keys.target], np.where(ticks <= grid.end, 0, np.nan))
    return whole.set_axis(pd.RangeIndex(1, len(whole) + 1))
