"""The intervals and quantiles that a caller asks for, and the columns that hold them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

Numbers = float | Sequence[float] | None
FORECAST = "forecast"


@dataclass(frozen=True)
class Asked:
    """Each column's name, and the share of the actual values that should lie below it."""

    intervals: dict[str, float]
    quantiles: dict[str, float]

    @classmethod
    def of(cls, level: Numbers = None, quantiles: Numbers = None) -> "Asked":
        intervals = {}
        for percent in _numbers(level, "level must be a percentage from 1 to below 100, such as 80", 1, 100):
            suffix = "" if isinstance(level, Real) else f"_{_written(percent)}"
            intervals[f"lower{suffix}"] = (100 - percent) / 200
            intervals[f"upper{suffix}"] = (100 + percent) / 200
        shares = _numbers(quantiles, "quantiles must lie between 0 and 1, such as [0.1, 0.9]", np.nextafter(0, 1), 1)
        return cls(intervals, {f"q{_written(share)}": share for share in shares})

    @property
    def names(self) -> list[str]:
        return [FORECAST, *self.intervals, *self.quantiles]

    @property
    def shares(self) -> list[float]:
        return [*self.intervals.values(), *self.quantiles.values()]

    def columns(self, forecast: np.ndarray, found: np.ndarray) -> dict[str, np.ndarray]:
        """`found` is `shares` x rows. An interval always holds the forecast, even a mean that lies far out."""
        columns = dict(zip(self.names, [forecast, *found], strict=True))
        for name, share in self.intervals.items():
            widen = np.minimum if share < 0.5 else np.maximum
            columns[name] = widen(columns[name], forecast)
        return columns


def _numbers(given: Any, rule: str, least: float, limit: float) -> list[float]:
    if given is None:
        return []
    numbers = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for number in numbers:
        if isinstance(number, bool) or not isinstance(number, Real) or not least <= float(number) < limit:
            raise ValueError(f"{rule}; got {number!r}.")
    return [float(number) for number in numbers]


def _written(number: float) -> str:
    """Without the dust that arithmetic leaves: 0.1 + 0.2 is "0.3"."""
    return f"{number:.12g}"
