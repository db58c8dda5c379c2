"""From what a caller names to arms, each with the host that runs it, and to the data that they share."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from tsselect._utils.checks import check_count
from tsselect.adapters.registry import find_adapter, host_module
from tsselect.backtest.adapted import AdaptedHost
from tsselect.backtest.contract import Arm, Host
from tsselect.backtest.data import Data, Expected, read_data
from tsselect.backtest.direct import DirectHost, expected_by, known_inputs, with_features
from tsselect.backtest.naive import NAIVE_ARMS
from tsselect.backtest.names import BASELINE, SCRAMBLED
from tsselect.features.plan import FeaturePlan
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.panel.frames import Keys
from tsselect.search.search import FeatureSearch

Features = FeatureSearch | FeaturePlan


def host_of(forecaster: Any, horizon: int | None, quantiles: tuple[float, ...] = (), after: Sequence[Any] = ()) -> Host:
    if isinstance(forecaster, Features):
        forecaster = DirectForecaster(forecaster)
    kind = _host_kind(forecaster)
    if kind is None:
        raise TypeError(
            "The forecaster must be an ETNA pipeline, a DirectForecaster, an MLForecast, Chronos() or a model of "
            f"statsforecast; got {type(forecaster).__name__}."
        )
    if horizon is None:
        raise ValueError(f"{type(forecaster).__name__} does not say how far to forecast. Pass horizon=.")
    check_count(horizon, "horizon", least=1)
    if getattr(forecaster, "horizon", horizon) != horizon:
        raise ValueError(f"Every arm must have the horizon {horizon}, but one has {forecaster.horizon}.")
    if after and not kind.takes_transforms:
        raise ValueError("after holds ETNA transforms, so it needs an ETNA pipeline.")
    return kind(forecaster, int(horizon), quantiles, list(after))


def shared_horizon(values: Iterable[Any]) -> int | None:
    """That of the first search or forecaster that has one."""
    whole = (value for value in values if isinstance(value, Features) or _host_kind(value))
    return next((value.horizon for value in whole if hasattr(value, "horizon")), None)


def own_level(values: Iterable[Any]) -> Any:
    """That of the first forecaster that has one."""
    levels = (value.level for value in values if isinstance(value, DirectForecaster))
    return next((level for level in levels if level is not None), None)


def data_for(host: Host, others: Sequence[Any], data: Any, known_future: Iterable[str] | None, keys: Keys) -> Data:
    """What the call leaves unsaid about the data, the forecaster may say, or else the first search among the arms."""
    own = host.expected_data()
    hints = [Expected(keys), own, *map(expected_by, features_in(others)[:1])]
    kinds = [kind for kind in map(_host_kind, others) if kind is not None]
    expected = Expected(
        Keys(**{role: _first(getattr(hint.keys, role) for hint in hints) for role in vars(keys)}),
        _first(hint.frequency for hint in hints),
        own.zone,
        own.skips_closed and not any(kind.needs_every_step for kind in kinds),
    )
    found = read_data(data, host.horizon, expected, known_future)
    if found.known is None and isinstance(host, DirectHost):
        return replace(found, known=known_inputs(host.forecaster.features))
    return found


def features_in(values: Iterable[Any]) -> list[Features]:
    sources = (value.features if isinstance(value, DirectForecaster) else value for value in values)
    return [source for source in sources if isinstance(source, Features)]


def with_known_inputs(values: list[Any], known: list[str] | None) -> list[Any]:
    """Each search has its own known inputs. Only if no search names any do they all take those of the data."""
    searches = [source for source in features_in(values) if isinstance(source, FeatureSearch)]
    if not known or any(map(known_inputs, searches)):
        return values
    return [_knowing(value, known) for value in values]


def build_arms(host: Host, selectors: Mapping[str, Any], scrambled: bool) -> dict[str, Arm]:
    arms = {BASELINE: Arm(host, given=host.forecaster)}
    for name, value in selectors.items():
        if name in (BASELINE, *NAIVE_ARMS) or (scrambled and name == SCRAMBLED):
            raise ValueError(f"The name {name!r} is taken by an arm that compare adds itself.")
        try:
            arms[name] = _arm(host, value)
        except TypeError as error:
            raise TypeError(f"selectors[{name!r}] {error}") from error
    if scrambled:
        variation = host.scrambled()
        arms[SCRAMBLED] = Arm(host, variation, variation, "The same model, trained on a shuffled target")
    return arms


def _arm(host: Host, value: Any) -> Arm:
    if isinstance(value, Features):
        forecaster, kind = host.with_features(value), "The same model, with other features"
        if not isinstance(host, DirectHost) and isinstance(forecaster, DirectForecaster) and forecaster.model is None:
            kind = "The default model of tsselect, with other features"
    elif _host_kind(value):
        forecaster, kind = host_of(value, host.horizon).forecaster, f"Another forecaster ({type(value).__name__})"
    else:
        return Arm(host, host.variation(value), value, "The same model, with another choice of features")
    if isinstance(host, DirectHost) and isinstance(forecaster, DirectForecaster):  # so that they share their work
        return Arm(host, host.variation(forecaster), value, kind)
    return Arm(host_of(forecaster, host.horizon, host.quantiles), None, value, kind)


def _host_kind(value: Any) -> type[Host] | None:
    if isinstance(value, DirectForecaster):
        return DirectHost
    if find_adapter(value) is not None:
        return AdaptedHost
    adapter = host_module(value, "arms")
    return adapter.ArmsHost if adapter and adapter.is_forecaster(value) else None


def _knowing(value: Any, known: list[str]) -> Any:
    if isinstance(value, DirectForecaster):
        return with_features(value, _knowing(value.features, known))
    if isinstance(value, FeatureSearch):
        value = copy(value)
        value.known_future = known
    return value


def _first(values: Iterable[Any]) -> Any:
    return next((value for value in values if value is not None), None)
