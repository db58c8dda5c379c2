"""Parquet files and folders, with each column in the type that it stands for."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import dataset

from tsselect.files.numbers import EXACT_INTEGERS

_LABELS = pa.dictionary(pa.int32(), pa.string())
_PIECE_BYTES = 2**28
_INDEX_LEVEL = re.compile(r"__index_level_(\d+)__")


def is_parquet(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (".parquet", ".pq")


def open_parquet(path: Path) -> Any:
    """With the columns of all its files, and text held once for each label."""
    pa.array(pd.array([], "period[D]"))  # teaches pyarrow pandas' periods
    fragments = list(dataset.dataset(path, format="parquet").get_fragments())
    if not fragments:
        raise ValueError("It holds no Parquet file.")
    schemas = [pa.schema(map(_as_labels, fragment.physical_schema)) for fragment in fragments]
    stored = pa.unify_schemas(schemas, promote_options="permissive")
    # A folder's name is text: segment=001 is not segment=1. polars keeps such a column in the files as well.
    names = _folder_names(path, fragments) if path.is_dir() else []
    folders = pa.schema([(name, pa.string()) for name in names if name not in stored.names])
    fields = [field for field in (*stored, *folders) if not _is_row_number(field)]
    form = dataset.ParquetFileFormat(dictionary_columns=[field.name for field in stored if field.type == _LABELS])
    partitioning = dataset.partitioning(folders, flavor="hive") if len(folders) else None
    return dataset.dataset(path, pa.schema(fields), format=form, partitioning=partitioning)


def column_names(data: Any) -> dict[str, str]:
    """From the name that a column would have in a CSV file to its stored one. pandas' index may have no name."""
    names = {}
    for name in data.schema.names:
        level = _INDEX_LEVEL.fullmatch(name)
        names[f"column {int(level[1]) + 1}" if level else name] = name
    return names


def counted_index(data: Any) -> dict[str, np.ndarray]:
    """A named index of evenly spaced whole numbers, of which pandas stores only the start, the stop and the step."""
    counts: dict[str, list[np.ndarray]] = {}
    for fragment in data.get_fragments():
        for index in (fragment.physical_schema.pandas_metadata or {}).get("index_columns", ()):
            if isinstance(index, dict) and index["name"] not in (None, *data.schema.names):
                counts.setdefault(str(index["name"]), []).append(
                    np.arange(index["start"], index["stop"], index["step"])
                )
    whole = {name: np.concatenate(pieces) for name, pieces in counts.items()}
    return {name: values for name, values in whole.items() if len(values) == data.count_rows()}


def _folder_names(path: Path, fragments: list[Any]) -> list[str]:
    """The columns that folders such as store=7 stand for, below `path` only."""
    folders = [part for fragment in fragments for part in Path(fragment.path).relative_to(path).parent.parts]
    return list(dict.fromkeys(unquote(folder.partition("=")[0]) for folder in folders if "=" in folder))


def _is_row_number(field: pa.Field) -> bool:
    is_index = _INDEX_LEVEL.fullmatch(field.name) or field.name.startswith("__null_dask_index")
    return bool(is_index) and pa.types.is_integer(field.type)


def to_frame(table: pa.Table) -> pd.DataFrame:
    """The table is emptied as it is read."""
    names, columns = table.column_names, table.columns
    found = {}
    del table
    for name in names:
        found[name] = _to_column(columns.pop(0))
        pa.default_memory_pool().release_unused()
    return pd.DataFrame(found, copy=False)


def pieces_of(fragment: Any) -> list[Any]:
    """A file, or its row groups if it is too large for one of a cluster's partitions."""
    if sum(group.total_byte_size for group in fragment.row_groups) > _PIECE_BYTES:
        return fragment.split_by_row_group()
    return [fragment]


def read_piece(piece: Any, schema: pa.Schema, names: list[str]) -> pd.DataFrame:
    """Labels as text, since each piece knows only its own."""
    frame = to_frame(piece.to_table(schema, columns=names))
    return frame.astype({name: object for name in names if isinstance(frame[name].dtype, pd.CategoricalDtype)})


def _as_labels(field: pa.Field) -> pa.Field:
    kind = field.type.value_type if pa.types.is_dictionary(field.type) and not field.type.ordered else field.type
    return field.with_type(_LABELS) if str(kind) in ("string", "large_string", "string_view") else field


def _to_column(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_string(column.type):  # from the folders' names
        column = column.dictionary_encode()
    is_exact = (
        pa.types.is_integer(column.type)
        and column.null_count
        and (pc.max(pc.abs(column)).as_py() or 0) > EXACT_INTEGERS
    )
    mapper = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get if is_exact else None
    series = pa.table({"": column}).to_pandas(date_as_object=False, types_mapper=mapper, split_blocks=True)[""]
    return series.dt.to_timestamp() if isinstance(series.dtype, pd.PeriodDtype) else series
