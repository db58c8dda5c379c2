"""Long pandas and polars frames with key columns, and results in the kind of frame that came in."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from tsselect._utils.names import listed, require_names
from tsselect.panel.inference import infer_step
from tsselect.panel.long import SINGLE_SEGMENT, sorted_codes
from tsselect.panel.timeline import Frequency

USUAL_KEYS = {"time": ("timestamp", "ds"), "segment": ("segment", "unique_id"), "target": ("target", "y")}


@dataclass(frozen=True)
class Keys:
    """The names of the columns with a role. One series needs no segment."""

    time: Hashable = None
    segment: Hashable = None
    target: Hashable = None

    def __post_init__(self) -> None:
        for role, name in vars(self).items():
            if not isinstance(name, Hashable):
                raise TypeError(f"{role}_col must name one column; got {name!r}. Join several into one first.")

    @property
    def names(self) -> list[Hashable]:
        return [name for name in (self.time, self.segment, self.target) if name is not None]


class LongFrame:
    """The caller's frame, read as pandas. With `is_hint`, the usual names stand in for `keys` that it lacks."""

    def __init__(self, data: Any, keys: Keys, is_hint: bool = False):
        self.schema = None
        if isinstance(data, pd.DataFrame):
            levels = [name for name in data.index.names if name is not None and name not in data.columns]
            wanted = {*keys.names, *(name for names in USUAL_KEYS.values() for name in names)}
            self.frame = data.reset_index(levels) if wanted.intersection(levels) else data
        elif nw.dependencies.is_polars_dataframe(data):
            self.schema = data.schema
            self.frame = data.to_arrow().to_pandas(strings_to_categorical=True, date_as_object=False, split_blocks=True)
        else:
            raise TypeError(f"data must be a long pandas or polars DataFrame; got {type(data).__name__}.")
        if not self.frame.columns.is_unique:
            raise ValueError(
                f"These columns appear twice: {listed(self.frame.columns[self.frame.columns.duplicated()])}."
            )
        if self.frame.empty:
            raise ValueError("The data has no rows.")
        self.keys = find_keys(list(self.frame.columns), keys, is_hint)

    @property
    def inputs(self) -> dict[str, pd.Series]:
        return {str(name): column for name, column in self.frame.items() if name not in self.keys.names}

    def segment_codes(self) -> tuple[np.ndarray, pd.Index]:
        if self.keys.segment is None:
            return np.zeros(len(self.frame), dtype=np.int32), pd.Index([SINGLE_SEGMENT])
        return sorted_codes(self.frame[self.keys.segment], "segment")

    def time_codes(self) -> tuple[np.ndarray, pd.Index]:
        """The distinct times are dates or whole numbers."""
        codes, times = sorted_codes(self.frame[self.keys.time], "time")
        if isinstance(times, pd.PeriodIndex):
            return codes, times.to_timestamp()
        if times.inferred_type in ("date", "datetime", "datetime64") or times.dtype.kind == "M":
            return codes, pd.DatetimeIndex(times)
        if times.dtype.kind not in "iuf" or (np.asarray(times) % 1).any():
            raise ValueError(f"The time column must hold dates or whole numbers; it has values such as {times[-1]!r}.")
        return codes, times.astype(np.int64)

    def frequency(self, named: Frequency | None) -> Frequency | None:
        """That of the times as they are read. A period is read as its start, whereas its frequency names its end."""
        dtype = self.frame[self.keys.time].dtype
        if not isinstance(dtype, pd.PeriodDtype) or isinstance(dtype.freq, pd.offsets.Tick | pd.offsets.Day):
            return named
        starts = pd.period_range("2001", periods=12, freq=dtype.freq).to_timestamp()
        own = replace(Frequency.named(infer_step(starts)), stamps_end=False)
        if named is None:
            return own if isinstance(dtype.freq, pd.offsets.Week) else None
        return own if named.alias in (dtype.freq.freqstr, "1W") and own.steps_in(named.days or 0) == 1 else named

    def result(self, segments: pd.Index, times: pd.Index, columns: Mapping[Any, Any]) -> Any:
        """The keys, with the caller's names and types, and then `columns`."""
        found = {self.keys.time: times, self.keys.segment: segments}
        keys = {name: self._like(name, found[name]) for name in self.frame.columns if name in found}
        return self.like_input(pd.DataFrame(keys | dict(columns), copy=False))

    def like_input(self, frame: pd.DataFrame) -> Any:
        if self.schema is None:
            return frame
        import polars

        keys = [name for name in (self.keys.time, self.keys.segment) if name in frame]
        return polars.from_pandas(frame).cast({name: self.schema[name] for name in keys})

    def _like(self, name: Hashable, values: pd.Index) -> Any:
        column = self.frame[name]
        if getattr(column.dtype, "tz", None) is not None:
            values = values.tz_convert(column.dtype.tz)
        if isinstance(values, pd.DatetimeIndex) and column.dtype.kind != "M":
            if isinstance(column.dtype, pd.PeriodDtype):
                return values.to_period(column.dtype.freq)
            return values.date if pd.api.types.infer_dtype(column.iloc[:1]) == "date" else values
        if "string_view" in str(column.dtype):
            return values
        is_category = isinstance(column.dtype, pd.CategoricalDtype)
        return values if is_category and (name == self.keys.time or self.schema) else values.astype(column.dtype)


def find_keys(columns: list[Hashable], keys: Keys, is_hint: bool) -> Keys:
    is_nixtla = "ds" in columns and "timestamp" not in columns
    found = {}
    for role, names in USUAL_KEYS.items():
        named = getattr(keys, role)
        usual = [name for name in (names[::-1] if is_nixtla else names) if name in columns and name not in keys.names]
        if named is not None and not (is_hint and usual and named not in columns):
            require_names([named], columns, f"{role}_col")
        elif not usual and role != "segment":
            raise ValueError(f"No column is called {' or '.join(names)}. Name one of {listed(columns)} as {role}_col.")
        else:
            named = usual[0] if usual else None
        found[role] = named
    keys = Keys(**found)
    if len(set(keys.names)) < len(keys.names):
        raise ValueError(f"The time, segment and target must be different columns; got {listed(keys.names)}.")
    return keys
