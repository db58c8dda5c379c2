"""The one door for long data, wherever it lives."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from tsselect.panel.long import find_keys, from_long
from tsselect.panel.panel import Blocks
from tsselect.panel.tables import Table


@contextmanager
def read_long(
    X: Any, y: Any, segment_col: Hashable | None, time_col: Hashable | None, threads: int
) -> Iterator[tuple[Blocks, Table, list[int]]]:
    """The panel, the table's columns, and the positions of those that hold segment and time."""
    table = Table(X)
    keys = find_keys(table, segment_col, time_col)
    yield from_long(table, y, keys, threads), table, keys.positions
