"""A user's file as a long frame with known key columns."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tsselect._utils.names import listed, require_names
from tsselect.files.cells import Cells, read_csv, read_sheet
from tsselect.files.dates import has_zones, parse_times
from tsselect.files.numbers import parse_columns, unescaped
from tsselect.files.options import MAX_CELLS, USUAL_NAMES, ReadOptions


@dataclass
class Keys:
    """The file's own names for the columns with a role."""

    timestamp: str | None
    segment: str | None
    target: str | None

    @property
    def names(self) -> list[str]:
        return [name for name in (self.timestamp, self.segment, self.target) if name is not None]


@dataclass
class FileTable:
    frame: pd.DataFrame  # indexed by line number
    keys: Keys
    zoned_times: pd.Series | None = None  # as written, where `frame` has them without their zones


def is_parquet(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (".parquet", ".pq")


def read_table(path: Path, options: ReadOptions, required: tuple[str, ...] = ("target",)) -> FileTable:
    if not path.exists():
        raise ValueError(f"{path}: there is no such file.")
    try:
        if is_parquet(path):
            table = _from_parquet(path, options, required)
        else:
            reader = read_sheet if path.suffix.lower() in (".xlsx", ".xlsm") else read_csv
            table = _from_cells(reader(path, options), options, required)
        return _without_duplicates(table, options.duplicates)
    except Exception as error:  # each format's reader has its own kinds for a damaged file
        raise ValueError(f"{path}: {error}") from error


def find_keys(names: list[str], options: ReadOptions, required: tuple[str, ...]) -> Keys:
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(f"The header has {listed(repeated)} twice. Rename one.")
    require_names(options.ignore, names, "--ignore")
    require_names(options.categorical, names, "--categorical")
    found = {}
    for role, usual in USUAL_NAMES.items():
        named = getattr(options, role)
        matches = [name for name in names if name.casefold() in options.names_for(role) and name not in options.ignore]
        matches = [named] if named in names else matches
        if len(matches) > 1:
            raise ValueError(f"{listed(matches)} could each be the {role}. Choose one with --{role}.")
        if not matches and named is not None:
            require_names([named], names, f"--{role}")
        if not matches and role in required:
            raise ValueError(f"No column is called {' or '.join(usual)}. Name one of {listed(names)} with --{role}.")
        found[role] = matches[0] if matches else None
    keys = Keys(**found)
    if len(set(keys.names)) < len(keys.names):
        raise ValueError(f"The timestamp, segment and target must be different columns; got {listed(keys.names)}.")
    return keys


def _from_cells(cells: Cells, options: ReadOptions, required: tuple[str, ...]) -> FileTable:
    header = unescaped(pa.array(cells.names, pa.string())).to_pylist()
    named = [
        (name or f"column {position + 1}", column)
        for position, (name, column) in enumerate(zip(header, cells.columns, strict=True))
        if not _is_filler(name, column, position)
    ]
    keys = find_keys([name for name, _ in named], options, required)
    columns = {name: column for name, column in named if name not in options.ignore or name in keys.names}
    others = {name: column for name, column in columns.items() if name not in (keys.timestamp, keys.segment)}
    parsed = parse_columns(others, cells.lines, cells.delimiter, keys.target, options)
    if keys.segment is not None:
        parsed[keys.segment] = unescaped(columns[keys.segment]).dictionary_encode().to_pandas().array
    zoned = None
    if keys.timestamp is not None:
        text = columns[keys.timestamp].to_pandas().set_axis(cells.lines)
        zoned = text if has_zones(text) else None
        parsed[keys.timestamp] = parse_times(text, cells.lines, keys.timestamp, options.date_format)
    return FileTable(pd.DataFrame({name: parsed[name] for name in columns}).set_axis(cells.lines), keys, zoned)


def _is_filler(name: str, column: pa.Array, position: int) -> bool:
    """An unnamed column that is empty, or that holds the row numbers which pandas and R save."""
    if name not in ("", "Unnamed: 0"):
        return False
    return pc.all(pc.match_substring_regex(column, r"^\d*$" if position == 0 else "^$")).as_py()


def _from_parquet(path: Path, options: ReadOptions, required: tuple[str, ...]) -> FileTable:
    from pyarrow import dataset

    data = dataset.dataset(path, format="parquet", partitioning="hive")
    cells = data.count_rows() * len(data.schema)
    if cells > MAX_CELLS:
        raise ValueError(f"It has {cells:,} cells; the limit in memory is {MAX_CELLS:,}. select can take --scheduler.")
    if not cells:
        raise ValueError("It has no rows.")
    names = [name for name in data.schema.names if not name.startswith(("__index_level_", "__null_dask_index"))]
    keys = find_keys(names, options, required)
    table = data.to_table(columns=[name for name in names if name not in options.ignore or name in keys.names])
    frame = table.to_pandas(ignore_metadata=True, date_as_object=False, split_blocks=True, self_destruct=True)
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    for name in options.categorical:
        frame[name] = frame[name].astype("category")
    zoned = None
    if keys.timestamp is not None and frame[keys.timestamp].dtype.kind != "M":
        text = frame[keys.timestamp].astype(str)
        zoned = text if has_zones(text) else None
        frame[keys.timestamp] = parse_times(text, frame.index.to_numpy(), keys.timestamp, options.date_format)
    return FileTable(frame, keys, zoned)


def _without_duplicates(table: FileTable, how: str | None) -> FileTable:
    frame, keys = table.frame, table.keys
    by = [name for name in (keys.segment, keys.timestamp) if name is not None]
    for name in by:
        empty = frame[name].isna() | (frame[name] == "" if name == keys.segment else False)
        if empty.any():
            raise ValueError(f"Line {empty.idxmax()}, column {name!r} is empty. Fill it in, or remove the line.")
    if keys.timestamp is None or not (repeats := frame.duplicated(by)).any():
        return table
    if how is None:
        line = repeats.idxmax()
        earlier = (frame[by] == frame.loc[line, by]).all(axis=1).idxmax()
        where = "" if keys.segment is None else f" in segment {frame.at[line, keys.segment]!r}"
        advice = (
            "If the file holds several series, name their column with --segment; otherwise pass"
            if not where
            else "Pass"
        )
        raise ValueError(
            f"Lines {earlier} and {line} have the duplicate timestamp {frame.at[line, keys.timestamp]}{where}. "
            f"{advice} --duplicates first, last, mean or sum."
        )
    kept = frame.drop_duplicates(by, keep="first" if how == "first" else "last").copy()
    if how in ("mean", "sum") and keys.target is not None:
        groups = frame.groupby(by, observed=True)[keys.target]
        kept[keys.target] = groups.transform("mean") if how == "mean" else groups.transform("sum", min_count=1)
    return replace(table, frame=kept)
