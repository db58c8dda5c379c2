"""A numpy, pandas, polars or Dask table seen as named columns, without copying it."""

from collections import Counter
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from tsselect._utils.names import listed, require_names
from tsselect.panel.columns import plain_array
from tsselect.panel.panel import RESIDENT_CELLS


class NamedColumns:
    """`native` is the caller's frame, or a 2-D array. Columns without text names are called x0, x1, ..."""

    def __init__(self, data: Any):
        self.is_dask = bool(nw.dependencies.is_dask_dataframe(data))
        self.original = data
        data = data._meta if self.is_dask else data
        is_frame = isinstance(data, pd.DataFrame) or nw.dependencies.is_into_dataframe(data)
        if nw.dependencies.is_polars_lazyframe(data):
            raise TypeError("X is a lazy frame. Call .collect() on it first.")
        if not is_frame:
            from sklearn.utils import check_array

            data = check_array(data, dtype=None, ensure_all_finite=False, input_name="X")
        self.native = data
        self.frame = nw.from_native(data) if is_frame and not isinstance(data, pd.DataFrame) else None
        source = data if self.frame is None else self.frame
        self.n_rows, width = source.shape
        self.labels: list[Any] = list(source.columns) if self.frame is not None else _labels(data)
        self.has_names = width > 0 and set(map(type, self.labels)) <= {str, np.str_}
        self.names: list[str] = self.labels if self.has_names else _default_names(self.labels)
        if len(set(self.names)) < width:
            repeated = [name for name, count in Counter(self.names).items() if count > 1]
            raise ValueError(f"These columns of X appear twice: {listed(repeated)}.")

    @property
    def index(self) -> pd.Index | None:
        return self.native.index if isinstance(self.native, pd.DataFrame) else None

    def position(self, label: Any, argument: str) -> int:
        """Where a column is, given its label or, failing that, its position."""
        if label not in self.labels and isinstance(label, int | np.integer) and 0 <= label < len(self.labels):
            return int(label)
        known = self.labels if label in self.labels else self.names
        require_names([label], known, argument)
        return known.index(label)

    def column(self, position: int) -> Any:
        """A numpy or pandas array."""
        if isinstance(self.native, pd.DataFrame):
            return plain_array(self.native.iloc[:, position])
        if self.frame is None:
            return self.native[:, position]
        series = self.frame.get_column(self.labels[position])
        if isinstance(series.dtype, nw.Enum):
            return pd.Categorical(series.to_numpy(), categories=series.dtype.categories)
        if series.dtype.is_nested():
            raise TypeError(f"Column {self.labels[position]!r} is a {series.dtype}; a cell must hold one value.")
        if series.dtype == nw.Int128:
            series = series.cast(nw.Float64)
        return series.to_numpy()

    def matrices(self) -> list[tuple[Any, np.ndarray]]:
        """The arrays that hold the columns, 2-D as columns x rows where they are shared, with their positions."""
        if isinstance(self.native, pd.DataFrame):
            # No public pandas call gives its 2-D blocks without a copy.
            return [(block.values, block.mgr_locs.as_array) for block in self.native._mgr.blocks]
        if self.frame is None:
            return [(self.native.T, np.arange(len(self.names)))]
        # One call per column is the greater cost in a small or wide frame, and a copy in a large one.
        is_small = self.n_rows * len(self.names) <= RESIDENT_CELLS
        floats = np.array([is_small and isinstance(dtype, nw.Float64) for dtype in self.frame.schema.dtypes()], bool)
        found = [(self.column(position), np.array([position])) for position in np.flatnonzero(~floats).tolist()]
        if floats.any():
            together = self.frame if floats.all() else self.frame[:, np.flatnonzero(floats).tolist()]
            found.append((together.to_numpy().T, np.flatnonzero(floats)))
        return found

    def take(self, positions: np.ndarray) -> Any:
        """Some columns, in the kind of table that came in."""
        if self.is_dask:
            return self.original[[self.labels[position] for position in positions]]
        if isinstance(self.native, pd.DataFrame):
            return self.native.take(positions, axis=1)
        if self.frame is None:
            return self.native[:, positions]
        return self.frame[:, positions.tolist()].to_native()


def _labels(data: Any) -> list[Any]:
    return data.columns.tolist() if isinstance(data, pd.DataFrame) else list(range(data.shape[1]))


def _default_names(labels: list[Any]) -> list[str]:
    if str in set(map(type, labels)):
        odd = [label for label in labels if not isinstance(label, str)]
        raise TypeError(f"Column names of X must all be text, or none of them; these are not: {listed(odd)}.")
    return [f"x{position}" for position in range(len(labels))]
