"""What the backtest asks of a forecasting library."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from tsselect.backtest.data import Data, Expected
from tsselect.backtest.folds import Cutoff
from tsselect.backtest.results import ArmResult
from tsselect.features.plan import FeaturePlan
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.panel.grid import Grid
from tsselect.search.search import FeatureSearch
from tsselect.selectors.base import Selector


@dataclass
class Host:
    """A forecaster, and the ways to vary it. A host needs only `cut` and `run`."""

    forecaster: Any
    horizon: int
    quantiles: tuple[float, ...] = ()  # to forecast as well, if it can
    after: Sequence[Any] = ()
    takes_transforms: ClassVar[bool] = False
    needs_every_step: ClassVar[bool] = True  # of the clock, closed times too

    def __post_init__(self) -> None:
        """Check the forecaster."""

    def cut(self, data: Data, cutoff: Cutoff) -> Any:
        """The fold: all that an arm may see."""
        raise NotImplementedError

    def prepare(self, fold: Any, variations: Sequence[Any]) -> Any:
        """The fold, with the work that its arms share."""
        return fold

    def run(self, fold: Any, variation: Any) -> ArmResult:
        """Fit and forecast. The variation None is the forecaster itself."""
        raise NotImplementedError

    def run_with_any_quantiles(self, fold: Any, variation: Any) -> ArmResult:
        """Intervals take more history than a forecast does, and lacking it must not cost an arm its forecast."""
        try:
            return self.run(fold, variation)
        except (ValueError, KeyError) as error:
            if not self.quantiles:
                raise
            result = replace(self, quantiles=()).run(fold, variation)
            result.notes.append(f"The {type(self.forecaster).__name__} gave no quantiles in some folds. {error}")
            return result

    def variation(self, value: Any) -> Any:
        """From a selector, or a list to chain."""
        return selector_chain(value)

    def with_features(self, features: FeatureSearch | FeaturePlan) -> Any:
        """A forecaster with this one's model and those features."""
        return DirectForecaster(features)

    def scrambled(self) -> Any:
        """The variation that is trained on a shuffled target."""
        raise ValueError("scrambled needs an ETNA pipeline.")

    def actuals(self, data: Data) -> Grid:
        """The series that the forecasts are of."""
        return data.targets

    def expected_data(self) -> Expected:
        """What the forecaster itself says about its data."""
        return Expected()

    def versions(self) -> dict[str, str]:
        return {}


@dataclass
class Arm:
    host: Host
    variation: Any = None
    given: Any = None  # what the caller named
    kind: str = "The baseline, against which the others are judged"


def selector_chain(value: Any) -> list[Selector]:
    chain = list(value) if isinstance(value, list | tuple) else [value]
    if not chain or not all(isinstance(step, Selector) for step in chain):
        raise TypeError(f"must be a selector, a list of them, a search or a forecaster; got {value!r}.")
    return chain
