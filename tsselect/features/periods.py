"""The seasons of a panel: those of its frequency, and those that only the data shows."""

from dataclasses import dataclass

import numpy as np

from tsselect.kernels.periods import remove_phase_means
from tsselect.kernels.rolling import shifted
from tsselect.panel.grid import Grid
from tsselect.panel.timeline import YEAR_DAYS, Frequency

_LONGEST_PERIOD = 400
_SEARCHED_CELLS = 20_000
_LEAST_CYCLES = 3
_EVIDENCE = 30.0  # the chi-square beyond twice its degrees of freedom, which noise does not reach


@dataclass(frozen=True)
class Seasons:
    """Periods in steps. `short` are those that the history holds several times, shortest first."""

    short: tuple[int, ...]
    found: tuple[int, ...]  # those of them that the calendar does not name
    day: int | None
    week: int | None
    year: int | None

    @property
    def base(self) -> int:
        """The unit of window lengths."""
        return self.short[0] if self.short and self.short[0] > 2 else 4

    @property
    def naive(self) -> int:
        """The period of the seasonal naive forecast."""
        named = [period for period in self.short if period not in self.found]
        return named[-1] if named else self.year or (self.short[-1] if self.short else 1)


def find_seasons(grid: Grid) -> Seasons:
    frequency = grid.timeline.frequency
    length = grid.longest_history
    day, week, year = frequency.steps_in(1), frequency.steps_in(7), _year(frequency)
    named = [period for period in (day, week, None if week else year) if period and 1 < period <= length / 2]
    found = _hidden_periods(grid, named, length)
    found = [period for period in found if not (year and abs(period / year - 1) < 0.03)]
    year = year if year and 1 < year < length else None
    return Seasons(tuple(sorted({*named, *found})), tuple(found), day, week, year)


def _year(frequency: Frequency) -> int | None:
    """52 weeks where there are weeks, so that a year ago is the same weekday."""
    return frequency.steps_in(364) or frequency.steps_in(YEAR_DAYS)


def _hidden_periods(grid: Grid, named: list[int], length: int) -> list[int]:
    """Periods whose means explain the changes from step to step by far more than their number would by chance."""
    longest = np.argsort(grid.observed[0] - grid.observed[1], kind="stable")
    sample = grid.take(np.sort(longest[: max(1, _SEARCHED_CELLS // length)]), grid.end + 1)
    changes, offsets = sample.target - shifted(sample.target, sample.offsets, 1), sample.offsets
    for span in np.split(changes, offsets[1:-1]):
        moves = abs(span[abs(span) > 0])
        span[:] = np.tanh(span / (4 * np.median(moves))) if len(moves) else np.nan  # a spike is not a season
    if len(changes) > 2 * _SEARCHED_CELLS:
        changes, offsets = changes[-_SEARCHED_CELLS:], np.array([0, _SEARCHED_CELLS])
    rows = np.count_nonzero(~np.isnan(changes)) / (len(offsets) - 1)  # segments share shocks, so they count as one
    periods = np.arange(2, min(_LONGEST_PERIOD, int(rows) // _LEAST_CYCLES) + 1)
    if len(named) > 1:  # beyond a week, all but whole days would only fit the daily pattern's drift over the year
        periods = periods[(periods <= max(named)) | (periods % min(named) == 0)]
    found: list[int] = []
    for period in (1, *named):
        changes = remove_phase_means(changes, offsets, period)
    while len(periods) and len(found) + len(named) < 3 and (total := np.nansum(changes**2)) > 1e-12:
        left = np.array([np.nansum(remove_phase_means(changes, offsets, period) ** 2) for period in periods])
        evidence = (rows - periods) * np.log(total / np.maximum(left, 1e-12 * total)) - 2 * (periods - 1)
        if evidence.max() < _EVIDENCE or not _recurs(changes, offsets, int(periods[evidence.argmax()])):
            break
        found.append(int(periods[evidence.argmax()]))
        changes = remove_phase_means(changes, offsets, found[-1])
    return found


def _recurs(changes: np.ndarray, offsets: np.ndarray, period: int) -> bool:
    """Whether the pattern of the first half of each series is also that of its second half."""
    halves: list[list[np.ndarray]] = [[], []]
    for series in np.split(np.nan_to_num(changes), offsets[1:-1]):
        cycles = series[len(series) % period :].reshape(-1, period)
        for half, part in zip(halves, np.array_split(cycles, 2), strict=True):
            half.append(part.sum(axis=0))
    first, second = map(np.concatenate, halves)
    return bool(first @ second > 0.4 * np.linalg.norm(first) * np.linalg.norm(second))
