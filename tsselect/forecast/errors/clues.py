"""What tells how large a forecast's error will be. No clue depends on the target's units."""

from dataclasses import dataclass, field

import numpy as np

from tsselect.features.base import Feature, Unit
from tsselect.features.blends import Combination
from tsselect.features.inputs import KnownInput
from tsselect.features.plan import FeaturePlan
from tsselect.features.sample import Sample
from tsselect.forecast.errors.movements import Movements, measure_movements
from tsselect.forecast.errors.time_of_year import YearProfile
from tsselect.panel.timeline import YEAR_DAYS

_CUSHION = 0.1  # units, added before a logarithm is taken
_FINEST = 1e-4  # of a series' size, the least change that counts
_PRIOR_VALUES = 3  # with the usual change, that a series' own are mixed with
_USUAL_CHANGE = 0.2  # of the size, where nothing tells
_MOST_FORECASTS, _MOST_INPUTS = 8, 8
_WEEK, _MONTH = 7, 29  # days
_INPUT_SCALE = 0.3  # inputs seldom tell much, so they are shrunk harder
# What is believed before any error is seen: the powers to which a clue enters the error's size.
_BELIEFS = {"distance": 0.2, "forecast": 0.3, "size": -0.3, "effects": 1.0}


@dataclass
class Clues:
    unit: np.ndarray  # the series' usual change, in the target's units
    named: dict[str, np.ndarray]  # NaN where unknown
    age: np.ndarray

    @property
    def x(self) -> np.ndarray:
        return np.column_stack(list(self.named.values()))

    @property
    def beliefs(self) -> np.ndarray:
        return np.array([_BELIEFS.get(name, 0.0) for name in self.named])


@dataclass
class ClueReader:
    usual_change: float = _USUAL_CHANGE  # as a share of the size, for a segment whose own is not yet known
    inputs: dict[str, tuple[float, float]] = field(default_factory=dict)  # the mean and deviation of each known one
    year: YearProfile | None = None

    @classmethod
    def fit(cls, plan: FeaturePlan, sample: Sample, movements: Movements, errors: np.ndarray) -> "ClueReader":
        shares = _own_change(movements, sample.size) / sample.size
        shares = shares[np.isfinite(shares)]
        inputs = {}
        for column in plan.known_inputs[:_MOST_INPUTS]:
            values = sample.values(KnownInput(column.name))
            values = values[np.isfinite(values)]
            if len(values) and values.std() > 0 and column.name not in dict(plan.signs):
                inputs[column.name] = (float(values.mean()), float(values.std()))
        year = None
        if (plan.frequency.days or np.inf) < YEAR_DAYS / 2:
            sizes = np.nan_to_num(abs(errors) / sample.size, posinf=0)
            year = YearProfile.fit(movements.days[0], sample.index.segment, sizes)
        return cls(float(np.median(shares)) if len(shares) else _USUAL_CHANGE, inputs, year)

    def read(self, plan: FeaturePlan, sample: Sample, movements: Movements, forecast: np.ndarray) -> Clues:
        factor, shift = np.ones(len(sample)), np.zeros(len(sample))
        if sample.adjustment is not None:
            factor, shift = sample.adjustment.factor, sample.adjustment.shift
        factor = np.where(factor > 0, factor, 1)
        plain = (forecast - shift) / factor  # as the history is, without the effects
        size = np.where(sample.size > 0, sample.size, abs(plain))
        unit = self._unit(movements, size)

        def distance(values: np.ndarray) -> np.ndarray:
            return np.log(abs(values) / unit + _CUSHION)

        def direction(values: np.ndarray) -> np.ndarray:
            return np.arcsinh(values / unit)

        last, recent, long = movements.levels
        gaps = np.array([sample.values(it) - plain for it in simple_forecasts(plan)[:_MOST_FORECASTS]])
        named = {f"change {at}": distance(it) for at, it in enumerate([*movements.usual, *movements.others])}
        named |= {
            "distance": np.log(movements.distance),
            "forecast": distance(plain),
            "size": distance(size),
            "effects": np.log(factor),
            "added effects": direction(abs(shift)),
            "youth": 1 / np.sqrt(1 + movements.age),
            "zeros": np.log(movements.zeros + _CUSHION / 5),
            "disagreement": distance(_mean(abs(gaps))),
            "others above": direction(_mean(gaps)),
            "from the last value": distance(plain - last),
            "from the long mean": distance(plain - long),
            "above the recent mean": direction(plain - recent),
            "above the long mean": direction(plain - long),
            "last surprise": direction(last - recent),
        }
        if self.year is not None:
            day, origin_day = movements.days
            named["week of the year"] = self.year.at(day, _WEEK)
            named["month of the year"] = self.year.at(day, _MONTH)
            named["month before the origin"] = self.year.at(origin_day - _MONTH // 2, _MONTH)
        for name, (mean, deviation) in self.inputs.items():
            scores = _INPUT_SCALE * np.arcsinh((sample.values(KnownInput(name)) - mean) / deviation)
            named |= {f"high {name}": scores, f"unusual {name}": abs(scores)}
        return Clues(unit, named, movements.age)

    def _unit(self, movements: Movements, size: np.ndarray) -> np.ndarray:
        usual, own = self.usual_change * size, _own_change(movements, size)
        trust = movements.age / (movements.age + _PRIOR_VALUES)
        return np.where(own > 0, own**trust * usual ** (1 - trust), usual)


def movements_of(plan: FeaturePlan, sample: Sample) -> Movements:
    """Of a whole sample, not of a part that was chosen from one."""
    return Movements.joined([measure_movements(rows, plan.horizon) for rows in sample.chunks])


def simple_forecasts(plan: FeaturePlan) -> list[Feature]:
    """The plan's features in the target's units, the references first, with each weighted mean as its parts."""
    found: list[Feature] = []
    for feature in [*(it.level for it in plan.references), *(it.feature for it in plan.columns)]:
        found += [feature.base, *feature.parts] if isinstance(feature, Combination) else [feature]
    return [feature for feature in dict.fromkeys(found) if feature.unit is Unit.LEVEL]


def _own_change(movements: Movements, size: np.ndarray) -> np.ndarray:
    return np.exp(_mean(np.log(movements.usual + _FINEST * size)))


def _mean(values: np.ndarray) -> np.ndarray:
    """Over the first axis, of the finite values."""
    is_finite = np.isfinite(values)
    return values.sum(axis=0, where=is_finite) / is_finite.sum(axis=0)
