"""Whether a Sunday ends its week, as in pandas, or starts it, as in American calendars. Holidays show which."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tsselect.panel.grid import Grid
from tsselect.panel.occasions import holiday_table, step_days

_USUAL_WEEKS = 5  # whose median a week is set against
_EVIDENCE = 50.0  # the chi-square that a start must gain over an end; chance gives either about one per occasion
_MOST_CELLS = 200_000


def with_week_stamps(grid: Grid, countries: Sequence[str]) -> Grid:
    """With Sundays as the starts of their weeks, if the holidays then explain the target clearly better."""
    frequency = grid.timeline.frequency
    if not countries or frequency.alias != "W-SUN" or not frequency.stamps_end:
        return grid
    target = pd.DataFrame(grid.sample(_MOST_CELLS).window(0, grid.end + 1))
    usual = target.rolling(_USUAL_WEEKS, center=True).median()
    departures = ((target - usual) / target.abs().mean()).mean(axis=1).dropna()
    as_starts = stamped_at(grid, is_end=False)
    left_by_ends, left_by_starts = (_unexplained(it, countries, departures) for it in (grid, as_starts))
    if len(departures) * (left_by_ends - left_by_starts) > _EVIDENCE * left_by_ends:
        return as_starts
    return grid


def stamped_at(grid: Grid, is_end: bool) -> Grid:
    """With its weeks taken to be stamped at their ends, or at their starts."""
    timeline = grid.timeline
    if timeline.frequency.stamps_end == is_end:
        return grid
    return replace(grid, timeline=replace(timeline, frequency=replace(timeline.frequency, stamps_end=is_end)))


def _unexplained(grid: Grid, countries: Sequence[str], departures: pd.Series) -> float:
    """The squares that are left of the departures, by tick, when each occasion has an effect in its own week."""
    if departures.empty:
        return 0.0
    holidays = holiday_table(grid.timeline, countries)
    first, last = (days[departures.index, None] for days in step_days(grid.timeline))
    day = holidays["day"].to_numpy()
    x = ((first <= day) & (day <= last)) @ pd.get_dummies(holidays["occasion"]).to_numpy(dtype=float)
    y = departures.to_numpy()
    return float(np.sum((y - x @ np.linalg.lstsq(x, y, rcond=None)[0]) ** 2))
