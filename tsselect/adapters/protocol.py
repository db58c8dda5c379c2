"""The contract with another library's forecaster: histories and inputs go in, and means and quantiles come out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


class NoForecastError(ValueError):
    """The forecaster refused every one of the histories."""


@dataclass
class SeriesHistory:
    """One segment as it was known at one origin, not to be changed. Gaps are NaN; the target starts with a value."""

    target: np.ndarray
    past: dict[str, np.ndarray]  # every input, over the same steps as the target
    future: dict[str, np.ndarray]  # those that are known in advance, over the horizon


@dataclass
class Forecasts:
    """NaN wherever the forecaster has no answer, such as the quantiles of one that gives only points."""

    mean: np.ndarray  # histories x steps
    quantiles: np.ndarray  # quantiles x histories x steps


class Adapter(ABC):
    """A forecaster that keeps nothing from one call to the next, and so needs no fit."""

    @property
    @abstractmethod
    def name(self) -> str:
        """For tables and messages."""

    @property
    def reads_inputs(self) -> bool:
        """Whether it makes use of the inputs that are known in advance."""
        return False

    @abstractmethod
    def forecast(self, histories: Sequence[SeriesHistory], horizon: int, quantiles: Sequence[float]) -> Forecasts:
        """Each history's forecast must follow from that history alone, since another may reach into its future."""

    def check_ready(self) -> None:  # noqa: B027
        """Raise, before any slow work is done, if something that it needs is missing."""

    def versions(self) -> dict[str, str]:
        """Of the libraries behind it."""
        return {}

    def to_dict(self) -> dict[str, Any] | None:
        """Plain data for `adapter_from`; None if only a pickle can keep it."""
        return None
