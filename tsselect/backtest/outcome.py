"""A forecast beside what happened, as metrics read it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from tsselect.backtest.naive import naive_errors
from tsselect.panel.grid import Grid


@dataclass(eq=False)
class TrainingData:
    """What a fold was trained on, by which some metrics are scaled."""

    grid: Grid
    season: int

    @cached_property
    def naive_error(self) -> np.ndarray:
        return naive_errors(self.grid, self.season)


@dataclass
class Outcome:
    """Arrays of time x the training data's segments. A missing actual is not scored."""

    actual: np.ndarray
    forecast: np.ndarray
    training: TrainingData
    quantiles: dict[float, np.ndarray] = field(default_factory=dict)

    def at(self, steps: np.ndarray) -> "Outcome":
        quantiles = {q: values[steps] for q, values in self.quantiles.items()}
        return replace(self, actual=self.actual[steps], forecast=self.forecast[steps], quantiles=quantiles)


class Metric(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def greater_is_better(self) -> bool | None: ...  # None where zero is best

    @property
    def needs_quantiles(self) -> bool: ...

    def score(self, outcome: Outcome) -> np.ndarray:
        """A number for each segment."""
