"""The latest values at the origin, and the distance from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tsselect.features.base import Feature, Steps, StepsBack, Unit, prefixed, subject
from tsselect.features.profile import Profile
from tsselect.features.rows import Rows
from tsselect.panel.timeline import Frequency

_LATEST_VALUES = 3


@dataclass(frozen=True)
class OfColumn(Feature):
    """A statistic in the units of its `column`: the target if that is None, else an input."""

    @property
    def unit(self) -> Unit:  # type: ignore[override]
        return Unit.OWN if self.columns else Unit.LEVEL


@dataclass(frozen=True)
class Lag(OfColumn):
    back: StepsBack
    column: str | None = None

    @property
    def name(self) -> str:
        return prefixed(self.column, f"last_{self.back + 1}")

    def sentence(self, frequency: Frequency) -> str:
        if not self.back:
            return f"The latest known value of {subject(self.column)}."
        return f"The value of {subject(self.column)} {frequency.span(self.back, '1 ')} before the latest known one."

    def history(self, horizon: int) -> int:
        return self.back + 1

    def values(self, rows: Rows) -> np.ndarray:
        return rows.past(rows.column(self.column), self.back)


@dataclass(frozen=True)
class DelayedInput(Feature):
    """An input known only afterwards, at a fixed distance from the row's own time, if the origin has reached it."""

    column: str
    delay: Steps

    @property
    def name(self) -> str:
        return f"{self.column}_delayed_{self.delay}"

    def sentence(self, frequency: Frequency) -> str:
        return f"The value of {self.column} {frequency.span(self.delay, '1 ')} before the time of the forecast."

    def history(self, horizon: int) -> int:
        return self.delay

    def values(self, rows: Rows) -> np.ndarray:
        return np.where(rows.step <= self.delay, rows.known(rows.column(self.column), self.delay), np.nan)


@dataclass(frozen=True)
class Step(Feature):
    @property
    def name(self) -> str:
        return "steps_ahead"

    def sentence(self, frequency: Frequency) -> str:
        return "How many steps ahead the forecast looks."

    def values(self, rows: Rows) -> np.ndarray:
        return rows.step


def propose(profile: Profile) -> Iterator[Feature]:
    for back in range(_LATEST_VALUES):
        yield Lag(back)
    if profile.horizon > 1:
        yield Step()
