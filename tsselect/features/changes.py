"""How much a series usually moves, and whether it has lately left its level."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tsselect.features.adjustment import OfAdjusted
from tsselect.features.base import Feature, Steps, values_of
from tsselect.features.rows import Rows
from tsselect.panel.timeline import Frequency

_USUAL_SHARE, _UNUSUAL = 0.9, 3  # of the rows; and how many times the largest shift among those is too much


@dataclass(frozen=True)
class RelativeChange(Feature):
    reads_size = True

    period: Steps

    @property
    def name(self) -> str:
        return "relative_change"

    def sentence(self, frequency: Frequency) -> str:
        seasonal = f" or, if less, from one {frequency.season(self.period)} to the next" if self.period > 1 else ""
        return f"How much the target usually moves from step to step{seasonal}, as a share of its size."

    def history(self, horizon: int) -> int:
        return self.period

    def values(self, rows: Rows) -> np.ndarray:
        return np.fmin(_usual_change(rows, 1), _usual_change(rows, self.period)) / rows.past(rows.size())


@dataclass(frozen=True)
class Shift(OfAdjusted):
    """The smaller distance from the long mean, of the last `span` steps and of those before them."""

    span: Steps
    largest: float = 0.0  # that still counts as settled; 0 for no limit

    @property
    def name(self) -> str:
        return self.named(f"shift_{self.span}")

    def sentence(self, frequency: Frequency) -> str:
        return (
            f"By how many of its usual changes the target has stayed above or below its long mean over the last "
            f"{frequency.span(2 * self.span)}{self.season_words(frequency)}."
        )

    def history(self, horizon: int) -> int:
        return self.adjustment_history + max(2 * self.span, self.window // 2)

    def values(self, rows: Rows) -> np.ndarray:
        series = self.adjusted(rows).series
        means, long_mean = rows.rolling(series, self.span), rows.past(rows.rolling(series, max(1, self.window // 2)))
        last, previous = (rows.past(means, back) - long_mean for back in (0, self.span))
        shifts = np.minimum(abs(last), abs(previous)) / _usual_change(rows, 1)
        return np.where((last * previous > 0) & np.isfinite(shifts), shifts, 0)

    def fit(self, sample: Any) -> "Shift":
        usual = np.quantile(sample.values(replace(self, largest=0.0)), _USUAL_SHARE)
        return replace(self, largest=_UNUSUAL * float(usual))

    def settled(self, rows: Rows) -> np.ndarray | float:
        """1 up to the largest shift, falling to 0 at twice that."""
        if not self.largest > 0:
            return 1.0
        return np.clip(2 - values_of(replace(self, largest=0.0), rows) / self.largest, 0, 1)


def _usual_change(rows: Rows, lag: int) -> np.ndarray:
    def compute() -> np.ndarray:
        target = rows.column()
        roots = np.sqrt(abs(target - rows.shifted(target, lag)))  # so that a few jumps do not set it
        return rows.past(rows.rolling(roots, rows.size_window)) ** 2

    return rows.cached(("usual change", lag), compute)
