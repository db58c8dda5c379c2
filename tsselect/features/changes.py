"""How much a series usually moves, and whether it has lately left its level."""

from dataclasses import dataclass

import numpy as np

from tsselect.features.base import Feature, Steps
from tsselect.features.rows import Rows
from tsselect.panel.timeline import Frequency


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
class Shift(Feature):
    reads_size = True

    window: Steps

    @property
    def name(self) -> str:
        return f"shift_{self.window}"

    def sentence(self, frequency: Frequency) -> str:
        return (
            f"By how many of its usual changes the target has stayed above or below its long mean, for two times "
            f"{frequency.span(self.window, '1 ')}."
        )

    def history(self, horizon: int) -> int:
        return 2 * self.window

    def values(self, rows: Rows) -> np.ndarray:
        long_mean = rows.past(rows.mean(rows.size_window))
        last, previous = (rows.past(rows.mean(self.window), back) - long_mean for back in (0, self.window))
        lasting = np.minimum(abs(last), abs(previous))
        return np.where(last * previous > 0, lasting / _usual_change(rows, 1), 0)


def _usual_change(rows: Rows, lag: int) -> np.ndarray:
    def compute() -> np.ndarray:
        target = rows.column()
        roots = np.sqrt(abs(target - rows.shifted(target, lag)))  # so that a few jumps do not set it
        return rows.past(rows.rolling(roots, rows.size_window)) ** 2

    return rows.cached(("usual change", lag), compute)
