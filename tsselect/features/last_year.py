"""Last year as a forecast, for a history of under two years, in which too few rows have it for a model to learn."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tsselect.features.base import Feature, Steps
from tsselect.features.profile import Profile
from tsselect.features.rows import Rows, departure, on_shared_cells, with_departure
from tsselect.features.seasons import Seasonal
from tsselect.panel.timeline import Frequency

_PRIOR_STEPS = 3  # without growth, that the steps seen twice are mixed with


@dataclass(frozen=True)
class LastYear(Seasonal):
    """Unlike other forecasts that allow for growth, it has a value as soon as there is one a year before."""

    reads_size = True

    window: Steps
    multiplicative: bool = True

    @property
    def name(self) -> str:
        return "last_year"

    def sentence(self, frequency: Frequency) -> str:
        return f"The target a year earlier, adjusted for how the last {frequency.span(self.window)} compare with then."

    def history(self, horizon: int) -> int:
        return self.period + self.window + self.target_history

    def values(self, rows: Rows) -> np.ndarray:
        now, then = on_shared_cells(rows.column(), rows.shifted(rows.column(), self.period))
        count = self.window * rows.past(rows.rolling(np.isfinite(now).astype(float), self.window))
        cushion = rows.past(rows.cushion()) if self.multiplicative else None
        mean_now, mean_then = (rows.past(rows.rolling(it, self.window)) for it in (now, then))
        growth = np.nan_to_num(departure(mean_now, mean_then, cushion)) * count / (count + _PRIOR_STEPS)
        return with_departure(rows.in_season(self.target(rows), self.period), growth, cushion)


def propose(profile: Profile) -> Iterator[Feature]:
    year = profile.seasons.year
    if year is not None and profile.length < 2 * year:
        yield LastYear(year, max(1, year // 4), profile.multiplicative)
