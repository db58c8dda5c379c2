"""Statistics of the window that ends at the origin."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tsselect.features.base import Feature, Steps, Unit, prefixed, subject
from tsselect.features.changes import RelativeChange
from tsselect.features.lags import OfColumn
from tsselect.features.profile import Profile
from tsselect.features.rows import Rows
from tsselect.features.trends import main_season
from tsselect.kernels.rolling import rolling_quantile, steps_since
from tsselect.panel.timeline import Frequency

Statistic = Literal["mean", "median", "minimum", "maximum"]
_SHARES = {"minimum": 0.0, "median": 0.5, "maximum": 1.0}
_SHORTEST = 3  # steps
_LONGEST_SORTED = 200  # steps; a median's cost grows with its window
_LONG_MEDIAN_CYCLES = 12
_NOTABLE_ZERO_SHARE = 0.02


def window_series(rows: Rows, statistic: Statistic, size: int, column: str | None, stride: int = 1) -> np.ndarray:
    if statistic == "mean":
        return rows.mean(size, column, stride)
    return rows.cached(
        (statistic, size, column, stride),
        lambda: rolling_quantile(rows.column(column), rows.grid.offsets, size, stride, _SHARES[statistic]),
    )


@dataclass(frozen=True)
class Trailing(Feature):
    size: Steps

    def history(self, horizon: int) -> int:
        return self.size


@dataclass(frozen=True)
class Window(Trailing, OfColumn):
    statistic: Statistic = "mean"
    column: str | None = None

    @property
    def name(self) -> str:
        return prefixed(self.column, f"{self.statistic}_{self.size}")

    def sentence(self, frequency: Frequency) -> str:
        return f"The {self.statistic} of {subject(self.column)} over the last {frequency.span(self.size)}."

    def values(self, rows: Rows) -> np.ndarray:
        return rows.past(window_series(rows, self.statistic, self.size, self.column))


@dataclass(frozen=True)
class Volatility(Trailing):
    unit = Unit.CHANGE

    @property
    def name(self) -> str:
        return f"volatility_{self.size}"

    def sentence(self, frequency: Frequency) -> str:
        return f"How much the target moved from step to step, on average over the last {frequency.span(self.size)}."

    def history(self, horizon: int) -> int:
        return self.size + 1

    def values(self, rows: Rows) -> np.ndarray:
        return rows.past(rows.rolling(abs(rows.column() - rows.shifted(rows.column(), 1)), self.size))


@dataclass(frozen=True)
class Size(Feature):
    reads_size = True

    @property
    def name(self) -> str:
        return "size"

    def sentence(self, frequency: Frequency) -> str:
        return "How large the series has lately been, as the logarithm of its mean absolute value."

    def values(self, rows: Rows) -> np.ndarray:
        return np.log(rows.past(rows.size()))


@dataclass(frozen=True)
class ZeroShare(Trailing):
    @property
    def name(self) -> str:
        return f"zeros_{self.size}"

    def sentence(self, frequency: Frequency) -> str:
        return f"The share of the last {frequency.span(self.size)} in which the target was zero."

    def values(self, rows: Rows) -> np.ndarray:
        return rows.past(rows.rolling(1 - abs(np.sign(rows.column())), self.size))


@dataclass(frozen=True)
class SinceNonZero(Trailing):
    @property
    def name(self) -> str:
        return "since_non_zero"

    def sentence(self, frequency: Frequency) -> str:
        return f"How long ago the target was last not zero, up to {frequency.span(self.size, '1 ')}."

    def values(self, rows: Rows) -> np.ndarray:
        return rows.past(steps_since(abs(rows.column()) > 0, rows.grid.offsets, self.size))


def propose(profile: Profile) -> Iterator[Feature]:
    cycle = profile.cycle
    for size in (_SHORTEST, cycle, 2 * cycle, 4 * cycle, 8 * cycle, profile.size_window):
        yield Window(size)
    for size in (cycle, 4 * cycle):
        if size <= _LONGEST_SORTED:
            yield Window(size, "median")
            yield Window(size, "minimum")
            yield Window(size, "maximum")
        yield Volatility(size)
    if _LONG_MEDIAN_CYCLES * cycle <= _LONGEST_SORTED:
        yield Window(_LONG_MEDIAN_CYCLES * cycle, "median")
    if profile.zero_share > _NOTABLE_ZERO_SHARE:
        yield ZeroShare(cycle)
        yield ZeroShare(4 * cycle)
        yield SinceNonZero(8 * cycle)
    if profile.n_segments > 1:
        yield Size()
        yield RelativeChange(main_season(profile))
