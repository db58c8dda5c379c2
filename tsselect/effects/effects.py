"""All of a plan's effects: taken out of the history, and put back into the forecast."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from tsselect.effects.causes import CLOSED, BySegment, Closure, Effect, InputCause, Labels, Number, Occasions, looked_up
from tsselect.effects.occasions import Dates
from tsselect.panel.grid import Grid
from tsselect.panel.occasions import check_countries

_CAUSES = {kind.__name__: kind for kind in (Closure, Labels, Number)}
_FAINT = 0.25  # of an ordinary day; what an event leaves less of says little about the series
_NOTHING = 1e-3


@dataclass
class Adjustment:
    """For some cells, the way from the target without its effects to the target: times `factor`, plus `shift`."""

    factor: np.ndarray
    shift: np.ndarray
    is_masked: np.ndarray  # whether the effects leave too little of the series to see it by

    @classmethod
    def none(cls, shape: Any) -> "Adjustment":
        return cls(np.ones(shape), np.zeros(shape), np.zeros(shape, dtype=bool))

    @classmethod
    def joined(cls, parts: Sequence["Adjustment"]) -> "Adjustment":
        parts = [cls.none(0), *parts]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])))

    def __getitem__(self, cells: Any) -> "Adjustment":
        return Adjustment(self.factor[cells], self.shift[cells], self.is_masked[cells])

    def add(self, change: np.ndarray, unit: np.ndarray | None, is_event: bool, cells: Any = ...) -> None:
        """With no `unit`, the change is a share."""
        if unit is not None:
            self.shift[cells] += change * unit
            return
        factor = 1 + np.maximum(change, CLOSED)
        self.factor[cells] *= factor
        self.is_masked[cells] |= factor < (_FAINT if is_event else _NOTHING)

    def take_out(self, target: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.where(self.is_masked, np.nan, (target - self.shift) / self.factor)

    def put_back(self, values: np.ndarray) -> np.ndarray:
        return values * self.factor + self.shift


@dataclass(frozen=True)
class Effects:
    """Effects multiply a target that is never negative. They are added to any other, in a unit of each segment's."""

    inputs: tuple[InputCause, ...] = ()
    occasions: tuple[Occasions, ...] = ()
    countries: tuple[str, ...] = ()
    unit: float | None = None
    unit_by_segment: BySegment = field(default_factory=dict, hash=False)

    def __bool__(self) -> bool:
        return bool(self.inputs or self.occasions)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(cause.column for cause in self.inputs))

    @property
    def can_mask(self) -> bool:
        """Whether some effect may leave too little of the target to see the series by."""
        if self.unit is not None:
            return any(isinstance(cause, Closure) for cause in self.inputs)
        if any(isinstance(cause, Number) for cause in self.inputs):
            return True
        effects = [effect for cause in (*self.inputs, *self.occasions) for effect in cause.effects]
        return any(1 + min([it.size, *it.by_segment.values()]) < _FAINT for it in effects)

    def on(self, grid: Grid, shared: dict[Any, Any]) -> Adjustment:
        """For every cell of a grid whose inputs are numbers. `shared` serves the other grids on its timeline."""
        found, segment = Adjustment.none(len(grid.target)), grid.segment_of
        units = self._units(grid)
        for cause in self.inputs:
            change = cause.change(grid.inputs[cause.column], segment, grid.segments)
            is_share = units is None or isinstance(cause, Closure)
            found.add(change, None if is_share else units[segment], not isinstance(cause, Number))  # type: ignore[index]
        for occasions, dates, codes, cells, place in self._occasions(grid, shared):
            steps = np.flatnonzero(codes >= 0)
            change = occasions.changes(codes[steps], dates.is_weekend[steps], grid.segments)
            change = change[steps.searchsorted(place), segment[cells]]
            found.add(change, None if units is None else units[segment[cells]], True, cells)
        found.shift[found.factor == 0] = 0
        return found

    def deviation(self, grid: Grid, shared: dict[Any, Any]) -> np.ndarray:
        """For every cell, the standard error of its effects: a share, or if they are added, in the target's units."""
        variance, segment = np.zeros(len(grid.target)), grid.segment_of
        for cause in self.inputs:
            variance += cause.variance(grid.inputs[cause.column], segment, grid.segments)
        for occasions, _, codes, cells, place in self._occasions(grid, shared):
            variance[cells] += np.array([effect.error for effect in occasions.effects])[codes[place]] ** 2
        units = self._units(grid)
        return np.sqrt(variance) if units is None else np.sqrt(variance) * units[segment]

    def _units(self, grid: Grid) -> np.ndarray | None:
        return None if self.unit is None else looked_up(self.unit_by_segment, grid.segments, self.unit)

    def _occasions(
        self, grid: Grid, shared: dict[Any, Any]
    ) -> Iterator[tuple[Occasions, Dates, np.ndarray, np.ndarray, np.ndarray]]:
        """For each kind: the dates, their effects' numbers, the cells that have one, and those cells' dates."""
        if not self.occasions:
            return
        if "occasions" not in shared:
            dates = Dates(grid.timeline, self.countries)
            shared["occasions"] = dates, [occasions.codes(dates) for occasions in self.occasions]
        dates, all_codes = shared["occasions"]
        place = dates.of_tick[grid.ticks]
        for occasions, codes in zip(self.occasions, all_codes, strict=True):
            cells = np.flatnonzero((codes >= 0)[place])
            yield occasions, dates, codes, cells, place[cells]

    def to_dict(self) -> dict[str, Any]:
        inputs = [{"cause": type(cause).__name__, **asdict(cause)} for cause in self.inputs]
        return asdict(self) | {"inputs": inputs}

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> "Effects":
        fields = dict(document)
        fields["inputs"] = tuple(_CAUSES[it["cause"]](**_cause_fields(it)) for it in fields["inputs"])
        fields["occasions"] = tuple(Occasions(**_cause_fields(it)) for it in fields["occasions"])
        fields["countries"] = tuple(fields["countries"])
        check_countries(fields["countries"])
        return cls(**fields)


def _cause_fields(document: dict[str, Any]) -> dict[str, Any]:
    fields = {name: value for name, value in document.items() if name != "cause"}
    fields["effects"] = tuple(Effect(**effect) for effect in fields["effects"])
    if "values" in fields:
        fields["values"] = tuple(fields["values"])
    return fields
