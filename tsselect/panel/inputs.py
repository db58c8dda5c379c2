"""The one door for long data, wherever it lives."""

from collections.abc import Hashable
from typing import Any

from tsselect.panel.long import from_long, read_row_keys
from tsselect.panel.panel import Blocks
from tsselect.panel.tables import NamedColumns


def read_long(
    X: Any, y: Any, segment_col: Hashable | None, time_col: Hashable | None, threads: int, sample_weight: Any = None
) -> tuple[Blocks, NamedColumns, list[int]]:
    """The panel, the table's columns, and the positions of those that hold segment and time."""
    table = NamedColumns(X)
    if table.is_dask:
        if sample_weight is not None:
            raise TypeError("sample_weight needs the data in memory. Call .compute() on it.")
        from tsselect.panel.distributed import DaskPanel

        positions = [table.labels.index(name) for name in (segment_col, time_col) if name in table.labels]
        return DaskPanel(X, y, segment_col, time_col), table, positions
    keys = read_row_keys(table, segment_col, time_col)
    return from_long(table, y, keys, threads, sample_weight), table, keys.positions
