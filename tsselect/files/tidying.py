"""Cells to a frame, without what publishers put around a table: blank rows, units, footnotes and flags."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tsselect._utils.warn import warn
from tsselect.files.cells import Cells
from tsselect.files.dates import is_date, looks_like_clock, looks_like_dates, looks_like_years
from tsselect.files.headers import is_footnote, is_value
from tsselect.files.keys import LOOKED_AT, Parts, key_columns, wanted_columns
from tsselect.files.numbers import TextColumn, as_labels, parse_columns, unescaped
from tsselect.files.options import ReadOptions

_MOST_YEARS = 500  # in a longer table, numbers such as 1990 may well be those of its rows
_EUROSTAT_KEY = re.compile(r".*\\time(_period)?", re.IGNORECASE)
_EUROSTAT_FLAGS = r" [a-z@]+$"  # such as the p of a provisional value


def frame_of(cells: Cells, options: ReadOptions) -> tuple[pd.DataFrame, Parts]:
    """Indexed by line. `cells` is emptied on the way, so that a large file is never held twice."""
    _trim(cells)
    names = [_name(name, position) for position, name in enumerate(cells.names)]
    kept = [at for at, column in enumerate(cells.columns) if not _is_filler(cells.names[at].strip(), column, at)]
    options = options.spelt_as([names[at] for at in kept])
    parts = key_columns([names[at] for at in kept], options)
    columns = {names[at]: TextColumn(names[at], cells.columns[at], cells.lines, cells.typed.get(at)) for at in kept}
    cells.columns.clear()
    order = wanted_columns(list(columns), parts, options)
    columns = {name: columns[name] for name in order}
    parsed = {}
    n_dated = min(LOOKED_AT, max(1, len(cells.lines) - 1))  # the last row may hold totals
    for name in order:
        head = columns[name].text[:n_dated].to_pandas()
        if name in (*parts["timestamp"], *parts["segment"]) or looks_like_dates(head) or looks_like_clock(head):
            parsed[name] = as_labels(columns.pop(name).text)
    parsed |= parse_columns(columns, cells.delimiter, parts["target"], options)
    frame = pd.DataFrame({name: parsed[name] for name in order}, copy=False)
    frame.index = pd.Index(cells.lines)  # set_axis would copy the values, twice
    return _without_last_totals(frame), parts


def _without_last_totals(frame: pd.DataFrame) -> pd.DataFrame:
    """Without a last row that has a word such as Total below the dates, and the sums of the rows above."""
    head, last = frame.iloc[:-1].iloc[:LOOKED_AT], frame.iloc[-1]
    labelled = [name for name in frame if frame[name].dtype.kind == "O" and not is_value(str(last[name]))]
    if len(head) < 2 or not any(looks_like_dates(head[name]) or looks_like_years(head[name]) for name in labelled):
        return frame
    for name in frame:
        values = frame[name].to_numpy()
        if values.dtype.kind in "fi" and values[-1] and np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3):
            warn(f"Leaving out line {frame.index[-1]}: it holds the totals of the other rows.")
            return frame.iloc[:-1].copy()
    return frame


def _name(written: str, position: int) -> str:
    name = re.sub(r"\s*[\r\n]\s*", " ", written.strip())
    return unescaped(pa.array([name]))[0].as_py() or f"column {position + 1}"


def _trim(cells: Cells) -> None:
    """Trim the cells, and keep only the rows of the table."""
    columns = cells.columns
    has_flags = bool(_EUROSTAT_KEY.fullmatch(cells.names[0].strip()))
    filled = np.zeros(len(cells.lines), dtype=np.int32)
    for at in range(len(columns)):
        columns[at] = pc.utf8_trim_whitespace(columns[at].combine_chunks())
        if has_flags and at > 0:
            columns[at] = pc.replace_substring_regex(columns[at], _EUROSTAT_FLAGS, "")
        filled += pc.binary_length(columns[at]).to_numpy() > 0
    is_kept = filled > 0
    rows = np.flatnonzero(is_kept)
    if len(rows) > 1 and _holds_units(_row(cells, rows[0]), _row(cells, rows[1])):
        warn(f"Leaving out line {cells.lines[rows[0]]}: it holds units or more names, and no values.")
        is_kept[rows[0]] = False
    if filled.max(initial=0) > 1:
        for row in rows[::-1]:
            if filled[row] > 1 or not is_footnote(_row(cells, row)[0]):
                break
            is_kept[row] = False
    if not is_kept.any():
        raise ValueError("There are no rows below the header.")
    if not is_kept.all():
        for at in range(len(columns)):
            columns[at] = columns[at].filter(pa.array(is_kept))
        cells.lines = cells.lines[is_kept]
        cells.typed = {at: mask[is_kept] for at, mask in cells.typed.items()}


def _row(cells: Cells, row: int) -> list[str]:
    """Its cells that are not blank."""
    return [text for column in cells.columns if (text := column[int(row)].as_py())]


def _holds_units(first: list[str], second: list[str]) -> bool:
    """Nothing starts with a digit, above a row of values."""
    has_number = any(re.match(r"\W*\d", cell) or is_date(cell) for cell in first)
    return not has_number and sum(map(is_value, second)) >= 2


def _is_filler(name: str, column: pa.Array, position: int) -> bool:
    """An unnamed column that is empty, or that holds the row numbers which pandas and R save."""
    if name not in ("", "Unnamed: 0"):
        return False
    if position == 0 and pc.all(pc.match_substring_regex(column, r"^\d+$")).as_py():
        return not looks_like_years(column[:LOOKED_AT].to_pandas()) or len(column) > _MOST_YEARS
    return pc.all(pc.equal(column, "")).as_py()
