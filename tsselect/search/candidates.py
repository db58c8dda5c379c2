"""The features and reference levels worth trying on a panel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tsselect.features.anniversaries import Anniversary
from tsselect.features.base import Feature
from tsselect.features.blends import Blend
from tsselect.features.calendar import Calendar, DayOff, Holiday, Phase, YearWave
from tsselect.features.encoding import Input
from tsselect.features.inputs import InputChange, KnownInput, Regression, SameInput, ScaledInput
from tsselect.features.lags import DelayedInput, Lag, Step
from tsselect.features.peers import Peers, PeersInput
from tsselect.features.reference import Kind, Reference
from tsselect.features.seasons import SameKindOfDay, SeasonalGrowth, SeasonalLag, SeasonalWindow
from tsselect.features.smoothing import LevelAndSeason, SeasonalSmoothed, Smoothed, Surprise
from tsselect.features.static import SegmentNumber, Static
from tsselect.features.windows import SinceNonZero, Size, Volatility, Window, ZeroShare
from tsselect.panel.grid import Grid, label_text
from tsselect.search.relations import relations
from tsselect.search.seasons import Seasons

_LONGEST_SORTED_WINDOW = 200  # a median's cost grows with its window
_DETAILED_INPUTS = 8  # the most related ones get features derived from them; the others compete as they are
_FEW_VALUES = 8
_CLEAR = 6.0
_NUMBERED_SEGMENTS = 200


@dataclass
class Menu:
    """Writes the candidates for one panel. `grid` holds its inputs as numbers."""

    grid: Grid
    horizon: int
    seasons: Seasons
    inputs: Sequence[Input]
    countries: tuple[str, ...]
    n_segments: int  # in the whole data, of which the grid may be a sample

    def __post_init__(self) -> None:
        first, last = self.grid.observed
        self.length = int((last - first).max()) + 1
        self.days = self.grid.timeline.frequency.days
        self.multiplicative = not (self.grid.target < 0).any()
        self.base = min(self.seasons.base, max(2, self.length // 4))
        self.period = self.seasons.short[0] if self.seasons.short else 1
        self.size_window = max(12, min(28 * self.base, 3 * (self.grid.timeline.frequency.steps_in(365.25) or 10**6)))
        self.is_past = self.grid.ticks <= self.grid.end
        changing = {column.name: column.role for column in self.inputs if column.role != "static"}
        found = relations(self.grid, changing, self.period, min(2 * self.horizon + self.base, self.length // 4))
        self.relations = {name: float(by_delay[0]) for name, by_delay in found.items()}
        self.leads = {
            name: [by_delay[1:].max(initial=0), 1 + int(np.append(by_delay[1:], -np.inf).argmax())]
            for name, by_delay in found.items()
        }
        ranked = sorted(self.inputs, key=lambda column: -found[column.name].max() if column.name in found else 0)
        by_role = ([column.name for column in ranked if column.role == role] for role in ("known_future", "past_only"))
        self.related = [name for names in by_role for name in names[:_DETAILED_INPUTS]]

    def features(self) -> list[Feature]:
        families = (self._recent, self._seasonal, self._yearly, self._calendar, self._inputs, self._segments)
        return list(dict.fromkeys([*(feature for family in families for feature in family()), *self._blends()]))

    def references(self, metric: str) -> list[Reference]:
        """A forecast made on a log scale is a median, and medians do not add up: RMSE gets only linear ones."""
        relative: Kind = "log" if metric == "MAE" else "ratio"
        recent, plans = next(self._blends()), list(self._plans())[:1]
        found: list[tuple[Feature, Kind]] = [(recent, relative), (recent, "difference"), (Window(self.base), relative)]
        found += [(Window(self.size_window), "difference"), *((feature, relative) for feature in plans)]
        return [Reference(level, kind, is_damped=metric == "MAE") for level, kind in found]

    def _recent(self) -> Iterator[Feature]:
        base = self.base
        yield from (Lag(back) for back in range(3))
        yield from (Window(size) for size in (3, base, 2 * base, 4 * base, 8 * base, self.size_window))
        for size in (base, 4 * base):
            if size <= _LONGEST_SORTED_WINDOW:
                yield from (Window(size, statistic) for statistic in ("median", "minimum", "maximum"))
            yield Volatility(size)
        if 12 * base <= _LONGEST_SORTED_WINDOW:
            yield Window(12 * base, "median")
        yield from (Smoothed(halflife) for halflife in (2, base, 4 * base))
        if np.count_nonzero(self.grid.target == 0) > 0.02 * np.count_nonzero(~np.isnan(self.grid.target)):
            yield from (ZeroShare(base), ZeroShare(4 * base), SinceNonZero(8 * base))
        if self.horizon > 1:
            yield Step()

    def _seasonal(self) -> Iterator[Feature]:
        base, multiplicative = self.base, self.multiplicative
        for period in self.seasons.short:
            cycles = self.length // period
            yield from (SeasonalLag(period, back) for back in range(min(2, cycles - 1)))
            for count in (4, 12)[: 1 + (cycles > 8)]:
                yield from (SeasonalWindow(period, count, statistic) for statistic in ("mean", "median"))
            yield SeasonalSmoothed(period, 2)
            yield from (LevelAndSeason(period, halflife, 5, multiplicative) for halflife in (1, 4, 2 * base))
            yield LevelAndSeason(period, base // 2 + 1, 2, multiplicative)
            yield from (SeasonalGrowth(period, window, 4, 1, multiplicative) for window in (1, base))
            yield from (Surprise(period, window) for window in (1, base))
        if self.seasons.day and self.seasons.week:
            yield from (SameKindOfDay(self.seasons.day, halflife, self.countries) for halflife in (1, 5))
            yield SameKindOfDay(self.seasons.week, 4, self.countries)

    def _yearly(self) -> Iterator[Feature]:
        year, week = self.seasons.year, self.seasons.week
        if year is None or year + self.base > 0.8 * self.length:
            return
        base, multiplicative, years = self.base, self.multiplicative, min(4, self.length // year)
        yield SeasonalLag(year)
        if week is None:
            yield from (SeasonalGrowth(year, window, 1, 1, multiplicative) for window in (3, year))
            return
        for count in {1, years}:
            for window in (base, 4 * base):
                yield from (SeasonalGrowth(year, window, count, width, multiplicative) for width in (1, max(3, week)))
            if self.seasons.day:
                yield Anniversary(week, count, self.countries, multiplicative)

    def _calendar(self) -> Iterator[Feature]:
        days = self.days
        yield from (Phase(period) for period in self.seasons.found)
        if days is None or days > 200:
            return
        if days < 1:
            yield Calendar("time_of_day")
        if days < 7:
            yield from (Calendar("weekday"), DayOff(self.countries))
        if days < 28 and self.length * days > (90 if days >= 1 else 400):
            yield from (Calendar("day_of_month"), Calendar("days_to_month_end"))
        if self.length * days > 400:  # within one year the date tells only which rows these are
            yield Calendar("day_of_year" if days < 28 else "month")
            yield from (YearWave(order, shape) for order in (1, 2)[: 1 + (days < 28)] for shape in ("sin", "cos"))
        for country in self.countries:
            yield Holiday(country)
            yield from (Holiday(country, "until"), Holiday(country, "since")) if days < 28 else ()

    def _inputs(self) -> Iterator[Feature]:
        base, period = self.base, self.period
        for column in self.inputs:
            name = column.name
            yield {"known_future": KnownInput(name), "past_only": Lag(0, name), "static": Static(name)}[column.role]
            if name not in self.related:
                continue
            if column.role == "past_only":
                yield Window(base, "mean", name)
                yield from (DelayedInput(name, delay) for delay in self._delays(name))
                continue
            values = self.grid.inputs[name][self.is_past]
            values = np.unique(values[~np.isnan(values)])
            yield from (*(KnownInput(name, delay) for delay in (1, *self._delays(name))), InputChange(name, base))
            if period > 1:
                yield InputChange(name, 1, period)
            if len(values) <= _FEW_VALUES or column.labels:
                yield SameInput(period, 4, name)
            else:
                yield InputChange(name, 8 * base, 1, bool(values[0] > 0))
            if self.n_segments > 2 and name in self.related[:2]:
                yield PeersInput(name)
        yield from (*self._regressions(), *self._plans())

    def _regressions(self) -> Iterator[Feature]:
        known = {column.name for column in self.inputs if column.role == "known_future"}
        if names := tuple(name for name in self.related if name in known and self.relations[name] > _CLEAR):
            size = 2 * self.size_window
            for period in self.seasons.short[:2] or (1,):
                halflife = 3 if period > 1 else 2 * self.base
                yield from (Regression(period, halflife, size, names, self.multiplicative, memory) for memory in (0, 3))

    def _plans(self) -> Iterator[Feature]:
        """Known inputs that the target follows in proportion."""
        for column in self.inputs:
            if column.role == "known_future" and column.name in self.related and not column.labels:
                x, y = self.grid.inputs[column.name], self.grid.target
                is_pair = ~np.isnan(x + y)
                x, y, segment = x[is_pair], y[is_pair], self.grid.segment_of[is_pair]
                count, x_total, y_total = (np.bincount(segment, terms) for terms in (None, x, y))
                if len(x) and x.min() >= 0 and (x_total[count > 0] > 0).all():
                    errors = (y - x * y_total[segment] / x_total[segment], y - y_total[segment] / count[segment])
                    if abs(errors[0]).sum() < 0.9 * abs(errors[1]).sum():
                        yield from (ScaledInput(column.name, halflife) for halflife in (self.base, 4 * self.base))

    def _blends(self) -> Iterator[Feature]:
        parts: list[Feature] = [Smoothed(2), Smoothed(self.base)]
        if self.seasons.short:
            period = self.seasons.short[-1]
            parts = [LevelAndSeason(period, halflife, 5, self.multiplicative) for halflife in (4, 2 * self.base)]
            parts += [SeasonalWindow(period, 4, "median")]
        yield Blend("recent", tuple(parts))
        yearly = list(self._yearly())[-2:] if self.length >= 2 * (self.seasons.year or 0) else []
        if wider := [*yearly, *list(self._regressions())[:2]]:
            yield Blend("wide", (*parts[:2], *wider))

    def _segments(self) -> Iterator[Feature]:
        grid, base = self.grid, self.base
        if self.n_segments > 1:
            yield Size()
        if 1 < self.n_segments == len(grid.segments) <= _NUMBERED_SEGMENTS:
            sizes = np.add.reduceat(np.nan_to_num(abs(grid.target)), grid.offsets[:-1])
            yield SegmentNumber(tuple(label_text(name) for name in grid.segments[np.argsort(sizes, kind="stable")]))
        if self.n_segments > 2:
            yield from (Peers(Window(3), 4 * base), Peers(Lag(0), base), Peers(Window(base), 8 * base))
            yield from (Peers(SeasonalWindow(period, 4), base) for period in self.seasons.short)
            yield from (Peers(feature, base) for feature in list(self._yearly())[-3:])

    def _delays(self, name: str) -> list[int]:
        """The delay at which an input clearly leads the target most, if there is one."""
        return self.leads[name][1:] if self.leads[name][0] > 2 * _CLEAR else []
