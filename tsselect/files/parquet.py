"""Parquet files and folders, with each column in the type that it stands for."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import dataset

from tsselect.files.numbers import EXACT_INTEGERS

_LABELS = pa.dictionary(pa.int32(), pa.string())
_PIECE_BYTES = 2**28


def is_parquet(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (".parquet", ".pq")


def open_parquet(path: Path) -> Any:
    """With the columns of all its files, and text held once for each label."""
    pa.array(pd.array([], "period[D]"))  # teaches pyarrow pandas' periods
    found = dataset.dataset(path, format="parquet", partitioning="hive")
    schemas = [fragment.physical_schema for fragment in found.get_fragments()]
    if not schemas:
        raise ValueError("It holds no Parquet file.")
    stored = pa.unify_schemas([pa.schema(map(_as_labels, schema)) for schema in schemas], promote_options="permissive")
    # A folder's name is text: segment=001 is not segment=1.
    folders = pa.schema([(name, pa.string()) for name in found.schema.names if name not in stored.names])
    is_text = [field.name for field in stored if field.type == _LABELS]
    fields = [
        field for field in (*stored, *folders) if not field.name.startswith(("__index_level_", "__null_dask_index"))
    ]
    form = dataset.ParquetFileFormat(dictionary_columns=is_text)
    partitioning = dataset.partitioning(folders, flavor="hive") if len(folders) else None
    return dataset.dataset(path, pa.schema(fields), format=form, partitioning=partitioning)


def to_frame(table: pa.Table) -> pd.DataFrame:
    """The table is emptied as it is read."""
    names, columns, found = table.column_names, table.columns, {}
    del table
    for name in names:
        found[name] = _to_column(columns.pop(0))
        pa.default_memory_pool().release_unused()
    return pd.DataFrame(found, copy=False)


def pieces_of(fragment: Any) -> list[Any]:
    """A file, or its row groups if it is too large for one of a cluster's partitions."""
    return (
        fragment.split_by_row_group()
        if sum(group.total_byte_size for group in fragment.row_groups) > _PIECE_BYTES
        else [fragment]
    )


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
