"""A user's file as a long frame with known key columns."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.names import as_names
from tsselect.files.absent import check_absent_rows, with_zero_rows
from tsselect.files.cells import read_csv
from tsselect.files.codes import blank_codes
from tsselect.files.dates import has_zones, parse_times
from tsselect.files.doubts import Doubt, NeedsOptions
from tsselect.files.keys import (
    JOIN,
    LOOKED_AT,
    Parts,
    all_parts,
    joined_segments,
    key_columns,
    repeated_rows,
    wanted_columns,
)
from tsselect.files.options import MAX_CELLS, USUAL_NAMES, ReadOptions, own_spelling
from tsselect.files.parquet import column_names, counted_index, is_parquet, open_parquet, to_frame
from tsselect.files.roles import dated_columns, find_target, find_time, time_doubt
from tsselect.files.rows import without_duplicates, without_totals
from tsselect.files.sheets import read_sheet
from tsselect.files.tidying import frame_of
from tsselect.files.time_parts import TimeParts, read_parts
from tsselect.files.wide import melt_periods, melt_series, periods_in_header
from tsselect.panel.frames import Keys
from tsselect.panel.targets import read_target
from tsselect.panel.timeline import Frequency

_MOST_DOUBTS = 12
_OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".feather", ".pdf")


@dataclass
class FileTable:
    frame: pd.DataFrame  # indexed by line number
    keys: Keys  # where several columns make one key, `frame` has that too
    parts: Parts = field(default_factory=dict)
    zoned_times: pd.Series | None = None  # as written, where `frame` has them without their zones
    time_parts: TimeParts | None = None  # where several columns make the time
    is_added: np.ndarray | None = None  # the rows that the file does not have, with --absent zero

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
        `date_format="day-first"` or `absent="zero"`. An error names all that the file needs.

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
    frame.columns = pd.Index([names.get(name, name) for name in frame])
    frame.index = pd.RangeIndex(len(frame))
    return frame


def read_file(
    path: Path,
    options: ReadOptions,
    required: Sequence[str] = ("target",),
    frequency: Frequency | None = None,
    most_rows: int | None = None,
    check: Callable[[FileTable], object] | None = None,
) -> FileTable:
    """A file in doubt is read on with the likeliest answers, so that one error can ask for all that it needs.

    `check` may raise one more doubt about the table that those answers give.
    """
    if not path.exists():
        raise ValueError(f"{path}: there is no such file.")
    try:
        return _read(path, options, required, frequency, most_rows)
    except Doubt as doubt:
        reasons, needed = [str(doubt)], doubt.likely
    except MemoryError:
        raise
    except Exception as error:  # each format's reader has its own kinds for a damaged file
        raise ValueError(f"{path}: {error}") from error
    while len(reasons) < _MOST_DOUBTS:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                table = _read(path, options.adding(needed), required, frequency, most_rows)
                if check is not None:
                    check(table)
            break
        except Doubt as doubt:
            if not _add_answer(needed, doubt.likely):
                break
            reasons.append(str(doubt))
            if not all(hasattr(options, name) for name in doubt.likely):  # it was the check's, which comes last
                break
        except Exception as error:
            reasons.append(f"After that: {error}")
            break
    raise NeedsOptions(f"{path}: {' '.join(reasons)}", needed)


def _add_answer(needed: dict[str, Any], likely: dict[str, Any]) -> bool:
    """False if it answers anew what was answered before."""
    for name, value in likely.items():
        if isinstance(value, list):
            earlier = as_names(needed.get(name))
            if set(value) <= set(earlier):
                return False
            needed[name] = list(dict.fromkeys([*earlier, *value]))
        elif name in needed:
            return False
        else:
            needed[name] = value
    return True


def _read(
    path: Path, options: ReadOptions, required: Sequence[str], frequency: Frequency | None, most_rows: int | None
) -> FileTable:
    ending = path.suffix.lower()
    if is_parquet(path):
        frame, parts = _from_parquet(path, options, most_rows)
    elif ending in (".xlsx", ".xlsm"):
        frame, parts = frame_of(read_sheet(path, options), options)
    elif ending in _OTHER_FORMATS:
        raise ValueError(f"A {ending} file cannot be read. Save it as CSV, xlsx or Parquet.")
    else:
        frame, parts = frame_of(read_csv(path, options), options)
    frame, parts = _long(frame, parts, options, required)
    table = _keyed(frame, parts, options)
    keys = table.keys
    blank_codes(frame, [*parts["timestamp"], *parts["segment"], str(keys.time)], keys.segment, options)
    frame = without_totals(frame, keys)
    table.frame = without_duplicates(frame, keys, parts, options)
    if keys.time is None or keys.target is None:
        return table
    if options.absent is None:
        check_absent_rows(table.frame, keys, frequency)
    elif options.absent == "zero":
        table.frame, table.is_added = with_zero_rows(table.data, keys, parts["segment"], frequency)
        if table.time_parts is not None:
            table.frame = table.frame.join(table.time_parts.write(table.frame[keys.time]))[list(frame)]
    return table


def _from_parquet(path: Path, options: ReadOptions, most_rows: int | None) -> tuple[pd.DataFrame, Parts]:
    data = open_parquet(path)
    stored = column_names(data)
    index = counted_index(data)
    options = options.spelt_as([*index, *stored])
    parts = key_columns([*index, *stored], options)
    names = wanted_columns(list(stored), parts, options)
    rows = data.count_rows()
    if rows * len(names) > MAX_CELLS:
        raise ValueError(
            f"It has {rows * len(names):,} cells; the limit in memory is {MAX_CELLS:,}. select can take --scheduler."
        )
    if most_rows is not None and rows > most_rows:
        raise ValueError(
            f"It has {rows:,} rows; the limit is {most_rows:,}. Keep fewer segments, or a shorter history."
        )
    if not rows:
        raise ValueError("It has no rows.")
    frame = to_frame(data.to_table(columns=[stored[name] for name in names], batch_readahead=2, fragment_readahead=1))
    frame.columns = pd.Index(names)
    for name in wanted_columns(list(index), parts, options):
        frame.insert(0, name, index[name])
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    for name in options.categorical:
        frame[name] = frame[name].astype("category")
    return frame, parts


def _long(
    frame: pd.DataFrame, parts: Parts, options: ReadOptions, required: Sequence[str]
) -> tuple[pd.DataFrame, Parts]:
    """With a row for each series and time, and with the roles that the names did not give."""
    labels = own_spelling(options.categorical, [*frame, *options.ignore], "--categorical")
    dated = dated_columns(frame, [*labels, *all_parts(parts)])
    lacks_target = "target" in required and not parts["target"]
    periods = periods_in_header(frame, parts, dated) if options.wide or lacks_target else None
    if periods is not None:
        return melt_periods(frame, parts, periods)
    needs_time = options.wide or "timestamp" in required
    if not parts["timestamp"]:
        parts["timestamp"] = find_time(frame, parts, dated, needs_time)
    if needs_time and not parts["timestamp"]:
        raise time_doubt(frame, parts, dated)
    if options.wide:
        return melt_series(frame, parts)
    for name in dated:
        if name not in parts["timestamp"]:  # other dates, which are no labels
            frame[name] = pd.to_datetime(frame[name].astype(object), format="mixed", errors="coerce", utc=True)
    if lacks_target:
        parts["target"] = [find_target(frame, parts)]
    return frame, parts


def _keyed(frame: pd.DataFrame, parts: Parts, options: ReadOptions) -> FileTable:
    """Adds to `frame` one column for each role, of the right type."""
    keys = Keys(*(JOIN.join(names) or None for names in parts.values()))
    table = FileTable(frame, keys, parts)
    if len(parts["timestamp"]) > 1:
        frame[keys.time], table.time_parts = read_parts(frame[parts["timestamp"]], options.date_format)
    elif keys.time is not None and frame[keys.time].dtype.kind != "M":
        if has_zones(frame[keys.time].iloc[:LOOKED_AT].astype(str)):
            table.zoned_times = frame[keys.time]
        frame[keys.time] = parse_times(frame[keys.time], options.date_format)
    if keys.time is not None:
        _require_filled(frame[keys.time])
    if len(parts["segment"]) > 1:
        frame[keys.segment] = joined_segments(frame[parts["segment"]])
    for name in parts["segment"]:
        if _blanks(frame[name]).any() and not _others_tell_rows_apart(table):
            _require_filled(frame[name])
    if keys.target is not None and frame[keys.target].dtype.kind not in "fiub":
        frame[keys.target] = read_target(frame[keys.target], len(frame))
    return table


def _others_tell_rows_apart(table: FileTable) -> bool:
    """Not every country has provinces. But blanks below a merged cell make rows of different segments alike."""
    if len(table.parts["segment"]) == 1 or table.keys.time is None:
        return False
    return not len(repeated_rows([table.frame[table.keys.segment], table.frame[table.keys.time]]))


def _blanks(column: pd.Series) -> pd.Series:
    return column.isna() | (column == "") if column.dtype.kind == "O" else column.isna()


def _require_filled(column: pd.Series) -> None:
    is_blank = _blanks(column)
    if is_blank.any():
        raise ValueError(f"Line {is_blank.idxmax()}, column {column.name!r} is empty. Fill it in, or remove the line.")
