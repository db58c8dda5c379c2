"""What the backtest asks of a forecasting library, and the one table that finds each library's adapter."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from tsselect.features.plan import FeaturePlan
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.panel.grid import Grid
from tsselect.selectors.selection import Selection

if TYPE_CHECKING:
    from tsselect.backtest.data import Data

# By the package that an object's class, or a class above it, comes from.
_ADAPTERS = {"etna": "tsselect.hosts.etna", "mlforecast": "tsselect.hosts.mlforecast"}


def host_module(thing: Any, job: str) -> Any:
    """The adapter's module for a job, such as "arms" or "prune"; None if no host claims the object."""
    packages = (kind.__module__.partition(".")[0] for kind in type(thing).__mro__)
    adapter = next((_ADAPTERS[package] for package in packages if package in _ADAPTERS), None)
    return adapter and import_module(f"{adapter}.{job}")


@dataclass
class ArmResult:
    """One arm on one fold."""

    forecast: pd.DataFrame = field(default_factory=pd.DataFrame)  # time x segments
    seconds: float = np.nan
    selection_seconds: float = 0.0
    features: list[str] = field(default_factory=list)
    training_rows: int = 0
    selection: Selection | None = None
    plan: FeaturePlan | None = None
    profile: pd.DataFrame | None = None  # of the features before selection, where asked for
    notes: list[str] = field(default_factory=list)
    error: str = ""
    metrics: pd.DataFrame = field(default_factory=pd.DataFrame)  # segments x metrics; the backtest fills in the rest
    missing_targets: int = 0


@dataclass
class Host:
    """A forecaster, and the ways to vary it. An arm is what `arm` makes of a value; None is the forecaster itself."""

    forecaster: Any
    horizon: int
    after: Sequence[Any] = ()
    takes_transforms: ClassVar[bool] = False

    def __post_init__(self) -> None:
        """Check the forecaster."""

    def with_features(self, features: Any) -> Any:
        """A forecaster with this one's model and the features of a search or a plan; None if `arm` takes those."""
        return DirectForecaster(features)

    def scrambled(self) -> Any:
        raise ValueError("scrambled needs an ETNA pipeline.")

    def versions(self) -> dict[str, str]:
        return {}

    def arm(self, value: Any) -> Any:
        """From a selector, a search, or a list to chain."""
        raise NotImplementedError

    def actuals(self, data: "Data") -> Grid:
        """The series that the forecasts are of."""
        return data.targets

    def cut(self, data: "Data", origin: int) -> Any:
        """All that an arm may see of a fold."""
        raise NotImplementedError

    def prepare(self, fold: Any, arms: Sequence[Any], is_last: bool) -> Any:
        """The fold, with the work that its arms share."""
        return fold

    def run(self, prepared: Any, arm: Any) -> ArmResult:
        raise NotImplementedError
