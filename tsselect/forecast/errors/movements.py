"""How much a series has been moving, as seen from each row's origin."""

from dataclasses import dataclass

import numpy as np

from tsselect.features.rows import Rows
from tsselect.kernels.rolling import steps_since
from tsselect.panel.timeline import YEAR_DAYS, Frequency

_MONTHS = 12
_LONG = 4  # size windows


@dataclass
class Movements:
    """Each array ends with an axis of rows, and is NaN where the history does not tell."""

    usual: np.ndarray  # mean changes over the size window: from step to step, from season to season, and of both
    others: np.ndarray  # mean changes over other spans
    days: np.ndarray  # since 1970, of the row and of its origin
    levels: np.ndarray  # the last value, the recent mean, and the long one
    zeros: np.ndarray  # their share lately
    age: np.ndarray  # the values in the size window
    distance: np.ndarray  # the steps from the last value

    @classmethod
    def joined(cls, parts: list["Movements"]) -> "Movements":
        return cls(*(np.concatenate([vars(part)[name] for part in parts], axis=-1) for name in vars(parts[0])))


def natural_period(frequency: Frequency) -> int:
    """The steps in a day, a week, or a year of months or quarters; otherwise 1."""
    year = frequency.steps_in(YEAR_DAYS) or 1
    for steps in (frequency.steps_in(1), frequency.steps_in(7)):
        if steps is not None and steps > 1:
            return steps
    return year if year <= _MONTHS else 1


def measure_movements(rows: Rows, horizon: int) -> Movements:
    values, window = rows.column(), rows.size_window
    period = natural_period(rows.grid.timeline.frequency)
    recent = max(3, min(period, window // 8))
    seasons_ahead = -(-horizon // period) * period

    steps = values - rows.shifted(values, 1)
    by_step = abs(steps)
    by_season = abs(values - rows.shifted(values, period))
    by_both = abs(steps - rows.shifted(steps, period))
    by_horizon = abs(values - rows.shifted(values, seasons_ahead))
    usual = [rows.past(rows.rolling(changes, window)) for changes in (by_step, by_season, by_both)]
    others = [
        rows.past(rows.smoothed(by_step, recent)),
        rows.past(rows.smoothed(by_season, recent)),
        rows.past(rows.smoothed(by_season, 2)),
        rows.past(rows.rolling(by_season, _LONG * window)),
        rows.past(rows.rolling(by_both, _LONG * window)),
        rows.past(rows.rolling(by_horizon, max(window, _LONG * seasons_ahead))),
        rows.in_season(rows.smoothed(by_season, 3, period), period),
    ]

    has_value = ~np.isnan(values)
    cells = np.clip(rows.origin - rows.first + 1, 0, window)
    silence = rows.past(steps_since(has_value, rows.grid.offsets, window))
    return Movements(
        usual=np.array(usual),
        others=np.array(others),
        days=_days(rows),
        levels=np.array([rows.past(it) for it in (values, rows.smoothed(values, recent), rows.mean(window))]),
        zeros=rows.past(rows.smoothed(np.where(has_value, values == 0, np.nan), max(recent, window // 4))),
        age=np.nan_to_num(rows.past(rows.rolling(has_value.astype(float), window))) * cells,
        distance=rows.step + np.nan_to_num(silence),
    )


def _days(rows: Rows) -> np.ndarray:
    timeline = rows.grid.timeline
    if timeline.frequency.days is None:
        return np.full((2, len(rows.tick)), np.nan)
    return timeline.days[np.array([rows.tick, np.maximum(rows.tick - rows.step, 0)])]
