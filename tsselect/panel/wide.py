"""ETNA's wide frames, whose columns are (segment, feature), to a panel and back."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.names import listed
from tsselect._utils.threads import thread_count
from tsselect.panel.columns import is_plain, to_column
from tsselect.panel.grid import Grid, label_text, without_infinities
from tsselect.panel.panel import Panel
from tsselect.panel.stores import WideStore
from tsselect.panel.timeline import Frequency, place_times

TARGET = "target"


def is_dataset(data: Any) -> bool:
    return hasattr(data, "regressors") and hasattr(data, "to_pandas")


def dataset_frame(ts: Any) -> pd.DataFrame:
    """The dataset's own frame, to be read only: `to_pandas` would copy it."""
    if not is_dataset(ts):
        raise TypeError(f"Expected an ETNA TSDataset; got {type(ts).__name__}.")
    return ts._df


def dataset_features(ts: Any) -> list[str]:
    """Every column but the target and its intervals and components, sorted."""
    present = _names(dataset_frame(ts), "feature")
    return sorted(set(present) - {TARGET, *ts.prediction_intervals_names, *ts.target_components_names})


def from_dataset(ts: Any, features: Sequence[str], threads: int, segments: Sequence[str] | None = None) -> Panel:
    frame = dataset_frame(ts)
    return from_wide(frame, frame, threads, features, segments)


def from_wide(
    targets: pd.DataFrame,
    frame: pd.DataFrame,
    threads: int,
    features: Sequence[str] | None = None,
    segments: Sequence[str] | None = None,
) -> Panel:
    for name, wide in (("df", targets), ("df_exog", frame)):
        if not isinstance(wide, pd.DataFrame) or list(wide.columns.names) != ["segment", "feature"]:
            raise TypeError(f"{name} must be a wide pandas frame whose column levels are 'segment' and 'feature'.")
    if not targets.index.is_monotonic_increasing:
        targets = targets.sort_index()
    if not frame.index.equals(targets.index):
        frame = frame.reindex(targets.index)
    names = sorted(_names(frame, "feature") if features is None else features)
    segment_names = pd.Index(sorted(_names(targets, "segment") if segments is None else segments), name="segment")
    length = len(targets)
    if not length:
        raise ValueError("The dataset has no timestamps.")

    target = _join(_column_arrays(targets, _locate(targets, [TARGET], segment_names))[0])
    cells = _column_arrays(frame, _locate(frame, names, segment_names))
    panel = Panel(
        names,
        segment_names,
        np.arange(len(segment_names) + 1) * length,
        to_column(target, TARGET).values,
        WideStore(cells, length),
        targets.index,
        threads=threads,
        has_levels=True,
    )
    for feature, name in enumerate(names):
        if not all(map(is_plain, {array.dtype for array in cells[feature]})):
            column = to_column(_join(cells[feature]), name)
            cells[feature] = list(column.values.reshape(-1, length))
            if column.dtype is not None:
                panel.category_dtypes[feature] = column.dtype
            if column.is_time:
                panel.time_features.append(name)
    return panel


def to_wide(panel: Panel, features: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The target and the features as a relevance table of ETNA's kind expects them."""
    n_segments = len(panel.segments)
    n_times = panel.n_times
    index = pd.RangeIndex(n_times) if panel.timestamps is None else panel.timestamps
    block = panel.block(features)

    def spread(values: np.ndarray, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        out = np.empty((n_segments, len(rows), n_times))
        for segment in range(n_segments):
            span = slice(*panel.offsets[segment : segment + 2])
            if span.stop - span.start == n_times:
                out[segment] = values[rows, span]
            else:
                out[segment] = np.nan
                out[segment][:, panel.times[span]] = values[rows, span]
            np.putmask(out[segment], np.isinf(out[segment]), np.nan)
        return out

    def frame(values: np.ndarray, names: list[str]) -> pd.DataFrame:
        columns = pd.MultiIndex.from_product([panel.segments, names], names=["segment", "feature"])
        return pd.DataFrame(values.reshape(-1, n_times).T, index.rename("timestamp"), columns, copy=False)

    values = spread(block.values, block.raw)
    exog = frame(values, [panel.features[feature] for feature in features])
    coded = [
        (segment, at, panel.category_dtypes[feature])
        for at, feature in enumerate(features.tolist())
        if feature in panel.category_dtypes
        for segment in range(n_segments)
    ]
    # From the right, because pandas re-slices only what lies left of a replaced column.
    for segment, at, dtype in sorted(coded, key=lambda cell: cell[:2], reverse=True):
        codes = np.where(np.isnan(values[segment, at]), -1, values[segment, at]).astype(np.int64)
        exog.isetitem(segment * len(features) + at, pd.Categorical.from_codes(codes, dtype=dtype, validate=False))
    return frame(spread(panel.target[None], [0]), [TARGET]), exog


def incomplete_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Time x segments: whether any column has a gap, for which ETNA's models drop the row."""
    return frame.isna().T.groupby(level="segment").any().T


def missing_cells(frame: pd.DataFrame, features: Sequence[str], rows: slice = slice(None)) -> np.ndarray:
    """Features x sorted segments x time."""
    positions = _locate(frame, features, pd.Index(sorted(_names(frame, "segment"))))
    return np.array([_are_missing([array[rows] for array in row]) for row in _column_arrays(frame, positions)])


def _are_missing(arrays: list[Any]) -> np.ndarray:
    if all(map(is_plain, {array.dtype for array in arrays})):
        return np.isnan(arrays)
    return np.array([pd.isna(array) for array in arrays])


def future_steps(ts: Any) -> int:
    """The last timestamps at which no segment has a target, in the data as it was before an imputer filled it."""
    is_blank = missing_cells(ts._raw_df, [TARGET])[0].all(axis=0)
    return 0 if is_blank.all() else int(is_blank[::-1].argmin())


def dataset_grid(ts: Any, features: Sequence[str], segments: Sequence[str] | None = None) -> Grid:
    panel = from_dataset(ts, features, thread_count(), segments)
    frequency = Frequency.named(ts.freq or 1)
    grid = Grid(
        place_times(panel.timestamps, frequency, 0)[0],
        panel.segments,
        panel.offsets,
        np.zeros(len(panel.segments), dtype=np.int64),
        np.ones(len(panel.target), dtype=bool),
        panel.target.copy(),
    )
    values = np.empty((len(panel.features), len(panel.target)))
    panel.store.fill(values, np.arange(len(values)), 0, panel.threads)
    grid.inputs = {
        name: row for name, row in zip(panel.features, values, strict=True) if name not in panel.time_features
    }
    grid.labels = {panel.features[at]: list(map(label_text, it.categories)) for at, it in panel.category_dtypes.items()}
    return without_infinities(grid)


def _names(frame: pd.DataFrame, level: str) -> list[str]:
    return frame.columns.unique(level).tolist()


def _column_arrays(frame: pd.DataFrame, positions: np.ndarray) -> list[list[Any]]:
    """Views of these columns. pandas' public routes build a Series for each, which costs more than a selection."""
    manager = frame._mgr
    # By block, something that gives its columns by their places in it.
    blocks = [block.values if block.values.ndim == 2 else [block.values] for block in manager.blocks]
    numbers, places = manager.blknos[positions].tolist(), manager.blklocs[positions].tolist()
    return [
        [blocks[number][place] for number, place in zip(*row, strict=True)] for row in zip(numbers, places, strict=True)
    ]


def _locate(frame: pd.DataFrame, features: Sequence[str], segments: pd.Index) -> np.ndarray:
    """Column positions, features x segments."""
    columns = frame.columns
    segment = segments.get_indexer(columns.levels[0])[columns.codes[0]]
    feature = pd.Index(features, dtype=object).get_indexer(columns.levels[1])[columns.codes[1]]
    wanted = np.flatnonzero((segment >= 0) & (feature >= 0))
    positions = np.full((len(features), len(segments)), -1)
    positions[feature[wanted], segment[wanted]] = wanted
    absent = [(segments[s], features[f]) for f, s in np.argwhere(positions < 0)]
    if absent:
        raise ValueError(f"Every segment needs every column, but these are absent: {listed(absent)}.")
    if len(wanted) > positions.size:
        raise ValueError(f"These columns appear twice: {listed(columns[columns.duplicated()])}.")
    return positions


def _join(arrays: list[Any]) -> Any:
    dtypes = {array.dtype for array in arrays}
    if all(map(is_plain, dtypes)):
        return np.concatenate(arrays, dtype=float)
    if all(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
        kinds = {dtype.categories.dtype for dtype in dtypes}
        if len(kinds) == 1:
            return pd.api.types.union_categoricals(arrays, ignore_order=len(dtypes) > 1)
        return pd.Categorical(np.concatenate([np.asarray(array, dtype=object) for array in arrays]))
    return np.concatenate([np.asarray(array, dtype=object) for array in arrays])
