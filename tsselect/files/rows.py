"""Rows that a file has too many of: repeated timestamps, and totals."""

import numpy as np
import pandas as pd

from tsselect._utils.warn import warn
from tsselect.files.doubts import Doubt
from tsselect.files.keys import Parts, all_parts, is_nearly_unique, likely_segments, repeated_rows
from tsselect.files.options import ReadOptions
from tsselect.files.roles import time_of_day
from tsselect.panel.frames import Keys

_LEAST_SUMMED = 3


def without_duplicates(frame: pd.DataFrame, keys: Keys, parts: Parts, options: ReadOptions) -> pd.DataFrame:
    if keys.time is None:
        return frame
    by = [name for name in (keys.segment, keys.time) if name is not None]
    repeats = repeated_rows([frame[name] for name in by])
    if not len(repeats):
        return frame
    how = options.duplicates
    if how is None:
        raise _duplicate_doubt(frame, by, int(repeats[0]), parts, options)
    kept = frame.drop_duplicates(by, keep="first" if how == "first" else "last").copy()
    if how in ("mean", "sum") and keys.target is not None:
        groups = frame.groupby(by, observed=True)[keys.target]
        merged = groups.transform("mean") if how == "mean" else groups.transform("sum", min_count=1)
        kept[keys.target] = merged[~frame.duplicated(by, keep="last")].to_numpy()
    return kept


def _duplicate_doubt(frame: pd.DataFrame, by: list, row: int, parts: Parts, options: ReadOptions) -> Doubt:
    earlier = (frame[by] == frame[by].iloc[row]).all(axis=1).idxmax()
    finding = f"Lines {earlier} and {frame.index[row]} have the duplicate timestamp {frame[by[-1]].iloc[row]}"
    if parts["segment"]:
        finding += f" in segment {frame[by[0]].iloc[row]!r}"

    def to_add(role: str, more: list[str]) -> list[str]:
        return more if options.named(role) else [*parts[role], *more]

    is_stray = is_nearly_unique(frame, by)
    is_date = len(parts["timestamp"]) == 1 and frame[by[-1]].dtype.kind == "M"
    clock = time_of_day(frame, by[-1], all_parts(parts)) if is_date and not is_stray else []
    if clock:
        names = to_add("timestamp", clock)
        flags = " ".join(f"--timestamp {name!r}" for name in names)
        return Doubt(f"{finding}. If {clock[0]!r} holds the time of day, add {flags}.", timestamp=names)
    merging = "To merge them, pass --duplicates first, last, mean or sum."
    if segments := likely_segments(frame, by, all_parts(parts)):
        names = to_add("segment", segments)
        flags = " ".join(f"--segment {name!r}" for name in names)
        verb = "add" if parts["segment"] else "pass"
        return Doubt(f"{finding}. If they belong to different series, {verb} {flags}. {merging}", segment=names)
    return Doubt(
        f"{finding}. If they belong to different series, name the column that tells them apart with --segment. "
        f"{merging}",
        duplicates="last" if is_stray else "sum",  # a correction, or else a list of transactions
    )


def without_totals(frame: pd.DataFrame, keys: Keys) -> pd.DataFrame:
    """Where there are timestamps, a row of totals gives itself away by having none."""
    numbers = [name for name in frame if frame[name].dtype.kind in "iuf" and name != keys.segment]
    if keys.time is not None or not numbers or len(frame) <= _LEAST_SUMMED:
        return frame
    values = frame[keys.target if keys.target in numbers else numbers[0]].astype(float).reset_index(drop=True)
    is_total = np.zeros(len(frame), dtype=bool)
    groupings = [np.zeros(len(frame))]
    if keys.segment is not None:
        groupings.append(pd.factorize(frame[keys.segment])[0])
    for grouping in groupings:
        groups = values[~is_total].groupby(grouping[~is_total])
        for ends in (groups.tail(1), groups.head(1)):
            own = grouping[ends.index]
            rest = groups.sum()[own].to_numpy() - ends
            count = groups.nunique()[own].to_numpy()
            if (np.isclose(ends, rest, rtol=1e-3) & (count > _LEAST_SUMMED) & (ends != 0)).all():
                is_total[ends.index] = True
    if not is_total.any():
        return frame
    lines = ", ".join(map(str, frame.index[is_total][:5]))
    warn(f"Leaving out line {lines}: it holds the totals of the other rows.")
    return frame[~is_total]
