"""Where a panel's values live: in the caller's own arrays, copied out one block at a time."""

from typing import Protocol

import numpy as np

from tsselect._utils.jit import compiled
from tsselect._utils.threads import even_slices, thread_map

_TILE_ROWS = 256  # rows of a row-major table stay in cache while each of their columns is copied
CELLS_PER_THREAD = 200_000  # below this, waking a thread costs more than it saves


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that cannot change the caller's data, and that numba compiles for only once."""
    view = array.view()
    view.flags.writeable = False
    return view


class Store(Protocol):
    def fill(self, out: np.ndarray, features: np.ndarray, start: int, threads: int) -> None:
        """Copy the panel's rows from `start` on into `out`, a row of it per feature."""

    def in_place(self) -> tuple[np.ndarray, np.ndarray] | None:
        """A float64 matrix that needs no copy, with each feature's row in it, if there is one."""


class LongStore:
    """Matrices of columns x rows. Feature i is row `row[i]` of `matrices[matrix[i]]`; `order` sorts the rows."""

    def __init__(self, matrices: list[np.ndarray], matrix: np.ndarray, row: np.ndarray, order: np.ndarray | None):
        self.matrices = [read_only(values) for values in matrices]
        self.matrix = matrix
        self.row = row
        self.order = order

    def fill(self, out: np.ndarray, features: np.ndarray, start: int, threads: int) -> None:
        stop = start + out.shape[1]
        order = np.arange(start, stop) if self.order is None else self.order[start:stop]
        homes = self.matrix[features]
        by_home = np.argsort(homes, kind="stable")
        groups = np.split(by_home, np.flatnonzero(np.diff(homes[by_home])) + 1) if len(homes) else []
        sources = [(self.matrices[homes[group[0]]], self.row[features[group]], group) for group in groups]

        def copy(part: slice) -> None:
            for values, rows, group in sources:
                tile = _TILE_ROWS if values.strides[0] < values.strides[1] else len(order)
                _gather(values, rows, order, out, group, part.start, part.stop, tile, self.order is None)

        thread_map(copy, even_slices(len(order), min(threads, out.size // CELLS_PER_THREAD)), threads)

    def in_place(self) -> tuple[np.ndarray, np.ndarray] | None:
        if self.order is None and len(self.matrices) == 1:
            values = self.matrices[0]
            if values.dtype == np.float64 and values.flags.c_contiguous:
                return values, self.row
        return None


class WideStore:
    """One array per feature and segment, all of the same length."""

    def __init__(self, cells: list[list[np.ndarray]], length: int):
        self.cells, self.length = cells, length

    def fill(self, out: np.ndarray, features: np.ndarray, start: int, threads: int) -> None:
        segments = slice(start // self.length, (start + out.shape[1]) // self.length)

        def copy(part: slice) -> None:
            for row in range(part.start, part.stop):
                np.concatenate(self.cells[features[row]][segments], out=out[row])

        thread_map(copy, even_slices(len(features), min(threads, out.size // CELLS_PER_THREAD)), threads)

    def in_place(self) -> None:
        return None


@compiled
def _gather(
    source: np.ndarray,
    source_rows: np.ndarray,
    order: np.ndarray,
    out: np.ndarray,
    out_rows: np.ndarray,
    start: int,
    stop: int,
    tile: int,
    consecutive: bool,
) -> None:
    for first in range(start, stop, tile):
        last = min(first + tile, stop)
        for j in range(len(source_rows)):
            into = out[out_rows[j], first:last]
            if consecutive:
                values = source[source_rows[j], order[first] :]
                for i in range(len(into)):
                    into[i] = values[i]
            else:
                for i in range(len(into)):
                    into[i] = source[source_rows[j], order[first + i]]
