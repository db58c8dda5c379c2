"""A user's file as a long frame with known key columns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tsselect.files.cells import Cells, read_csv, read_sheet
from tsselect.files.dates import has_zones, looks_like_dates, parse_times, times_from_parts
from tsselect.files.keys import JOIN, first_repeat, joined_segments, key_columns, likely_segments, require_roles
from tsselect.files.numbers import parse_columns, unescaped
from tsselect.files.options import MAX_CELLS, USUAL_NAMES, ReadOptions
from tsselect.files.parquet import is_parquet, open_parquet, to_frame
from tsselect.files.rows import with_absent_rows, without_duplicates, without_totals
from tsselect.panel.frames import Keys
from tsselect.panel.targets import read_target
from tsselect.panel.timeline import Frequency


@dataclass
class FileTable:
    frame: pd.DataFrame  # indexed by line number
    keys: Keys  # where several columns make one key, `frame` has that too
    parts: dict[str, list[str]] = field(default_factory=dict)  # the file's own columns, by role
    zoned_times: pd.Series | None = None  # as written, where `frame` has them without their zones

    @property
    def data(self) -> pd.DataFrame:
        """Without the columns that the time was put together from."""
        spent = [name for name in self.parts.get("timestamp", ()) if name != self.keys.time]
        return self.frame.drop(columns=spent) if spent else self.frame


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a CSV, Parquet or xlsx file as the commands do: as people save it, and without guessing.

    Parameters
    ----------
    path : path
        A file, also compressed, or a folder of Parquet files.
    **options
        The commands' reading options with underscores, such as `target="sales"`, `segment=["store", "item"]`,
        `date_format="day-first"` or `absent="zero"`. An error names the one that would settle a doubt.

    Returns
    -------
    DataFrame
        Long, with the keys called `timestamp, segment, target`, unless the file has `ds, unique_id, y`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import tsselect
    >>> path = pathlib.Path(tempfile.mkdtemp(), "sales.csv")
    >>> _ = path.write_text("Day;Sold\\n30.01.2024;1.200,5\\n31.01.2024;980\\n")
    >>> tsselect.read_table(path, target="Sold")
       timestamp  target
    0 2024-01-30  1200.5
    1 2024-01-31   980.0
    """
    table = read_file(Path(path), ReadOptions(**options), required=())
    roles = dict(zip(vars(table.keys).values(), USUAL_NAMES.values(), strict=True))
    names = {name: usual[0] for name, usual in roles.items() if name is not None and name not in usual}
    if taken := [name for name in names.values() if name in table.data]:
        raise ValueError(f"{path}: a key would be called {taken[0]!r}, as another column is. Pass ignore={taken[0]!r}.")
    frame = table.data.copy()  # pyarrow's own arrays are read-only
    frame.columns, frame.index = pd.Index([names.get(name, name) for name in frame]), pd.RangeIndex(len(frame))
    return frame


def read_file(
    path: Path,
    options: ReadOptions,
    required: Sequence[str] = ("target",),
    frequency: Frequency | None = None,
    most_rows: int | None = None,
) -> FileTable:
    if not path.exists():
        raise ValueError(f"{path}: there is no such file.")
    try:
        if is_parquet(path):
            frame, parts = _from_parquet(path, options, most_rows)
        else:
            reader = read_sheet if path.suffix.lower() in (".xlsx", ".xlsm") else read_csv
            frame, parts = _from_cells(reader(path, options), options)
        table = _keyed(frame, parts, options, required)
        frame = without_duplicates(without_totals(table.frame, table.keys), table.keys, options.duplicates)
        table.frame = with_absent_rows(frame, table.keys, options.absent, frequency)
        return table
    except MemoryError:
        raise
    except Exception as error:  # each format's reader has its own kinds for a damaged file
        raise ValueError(f"{path}: {error}") from error


def _from_cells(cells: Cells, options: ReadOptions) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    header = unescaped(pa.array(cells.names, pa.string())).to_pylist()
    named = [
        (name or f"column {position + 1}", column)
        for position, (name, column) in enumerate(zip(header, cells.columns, strict=True))
        if not _is_filler(name, column, position)
    ]
    cells.columns.clear()
    parts = key_columns([name for name, _ in named], options)
    columns = {
        name: column for name, column in named if name not in options.ignore or any(name in it for it in parts.values())
    }
    del named
    order, labels = list(columns), {}
    for name in order:
        if name in (*parts["timestamp"], *parts["segment"]) or looks_like_dates(columns[name][:100].to_pandas()):
            labels[name] = unescaped(columns.pop(name)).dictionary_encode().to_pandas().array
    parsed = labels | parse_columns(columns, cells.lines, cells.delimiter, next(iter(parts["target"]), None), options)
    frame = pd.DataFrame({name: parsed[name] for name in order}, copy=False)
    frame.index = pd.Index(cells.lines)  # set_axis would copy the values, twice
    return frame, parts


def _is_filler(name: str, column: pa.Array, position: int) -> bool:
    """An unnamed column that is empty, or that holds the row numbers which pandas and R save."""
    if name not in ("", "Unnamed: 0"):
        return False
    return pc.all(pc.match_substring_regex(column, r"^\d*$" if position == 0 else "^$")).as_py()


def _from_parquet(path: Path, options: ReadOptions, most_rows: int | None) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    data = open_parquet(path)
    parts, rows = key_columns(data.schema.names, options), data.count_rows()
    names = [
        name for name in data.schema.names if name not in options.ignore or any(name in it for it in parts.values())
    ]
    if rows * len(names) > MAX_CELLS:
        raise ValueError(
            f"It has {rows * len(names):,} cells; the limit in memory is {MAX_CELLS:,}. select can take --scheduler."
        )
    if rows > (most_rows or rows):
        raise ValueError(
            f"It has {rows:,} rows; the limit is {most_rows:,}. Keep fewer segments, or a shorter history."
        )
    if not rows:
        raise ValueError("It has no rows.")
    frame = to_frame(data.to_table(columns=names, batch_readahead=2, fragment_readahead=1))
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    for name in options.categorical:
        frame[name] = frame[name].astype("category")
    return frame, parts


def _keyed(
    frame: pd.DataFrame, parts: dict[str, list[str]], options: ReadOptions, required: Sequence[str]
) -> FileTable:
    spoken_for = {*options.categorical, *(name for names in parts.values() for name in names)}
    dated = [name for name in frame if name not in spoken_for and looks_like_dates(frame[name].iloc[:100])]
    if (
        not parts["timestamp"]
        and len(dated) == 1
        and (options.wide or _could_be_time(frame, dated[0], parts, required))
    ):
        parts["timestamp"] = [dated.pop()]
    if options.wide:
        frame, parts = _melted(frame, parts)
    for name in set(dated) & set(frame):  # other dates, which are no labels
        frame[name] = pd.to_datetime(frame[name].astype(object), format="mixed", errors="coerce", utc=True)
    require_roles(
        parts,
        required,
        list(frame),
        not parts["target"] and frame.shape[1] > 2 and not (parts["timestamp"] and parts["segment"]),
    )
    keys, zoned = Keys(*(JOIN.join(names) or None for names in parts.values())), None
    if len(parts["timestamp"]) > 1:
        frame[keys.time] = times_from_parts(frame[parts["timestamp"]], options.date_format)
    elif keys.time is not None and frame[keys.time].dtype.kind != "M":
        zoned = frame[keys.time] if has_zones(frame[keys.time].iloc[:100].astype(str)) else None
        frame[keys.time] = parse_times(frame[keys.time], options.date_format)
    for name in (*parts["segment"], *filter(None, [keys.time])):
        _require_filled(frame[name])
    if len(parts["segment"]) > 1:
        frame[keys.segment] = joined_segments(frame[parts["segment"]])
    if keys.target is not None and frame[keys.target].dtype.kind not in "fiub":
        frame[keys.target] = read_target(frame[keys.target], len(frame))
    return FileTable(frame, keys, parts, zoned)


def _require_filled(column: pd.Series) -> None:
    empty = column.isna() | (column == "" if column.dtype.kind == "O" else False)
    if empty.any():
        raise ValueError(f"Line {empty.idxmax()}, column {column.name!r} is empty. Fill it in, or remove the line.")


def _could_be_time(frame: pd.DataFrame, name: str, parts: dict[str, list[str]], required: Sequence[str]) -> bool:
    """A column of dates that no choice of segments makes a key, such as a launch date, is just another column."""
    keys, target = [*parts["segment"], name], next(iter(parts["target"]), None)
    if "timestamp" in required or first_repeat([frame[key] for key in keys]) is None:
        return True
    return not parts["segment"] and bool(likely_segments(frame, keys, target))


def _melted(frame: pd.DataFrame, parts: dict[str, list[str]]) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """A column for each series or, if the header holds the dates, a row for each."""
    if parts["timestamp"]:
        kept, role = parts["timestamp"], "segment"
    else:
        kept, role = [name for name in frame if not looks_like_dates(pd.Series([name]))], "timestamp"
        parts = parts | {"segment": parts["segment"] or kept}
    spread = [name for name in frame if name not in kept]
    if not spread:
        raise ValueError("--wide needs a column of dates, which --timestamp can name, or dates in the header.")
    if text := [name for name in spread if frame[name].dtype.kind not in "fiub"]:
        raise ValueError(
            f"With --wide, the column {text[0]!r} would be a series, but it is not numbers. Pass --ignore."
        )
    long = frame[kept].iloc[np.tile(np.arange(len(frame)), len(spread))].copy()
    long[role] = pd.Categorical.from_codes(np.repeat(np.arange(len(spread)), len(frame)), spread)
    long["target"] = frame[spread].to_numpy(dtype=float).ravel("F")
    return long, parts | {role: [role], "target": ["target"]}
