"""The backtest of several arms."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

import tsselect
from tsselect._utils.checks import check_count
from tsselect._utils.docs import documented
from tsselect._utils.names import as_names
from tsselect._utils.warn import warn
from tsselect.backtest.comparison import SCRAMBLED, Comparison
from tsselect.backtest.data import Data, read_data
from tsselect.backtest.direct import DirectHost
from tsselect.backtest.findings import BASELINE
from tsselect.backtest.folds import fold_origins
from tsselect.backtest.hosts import ArmResult, Host, host_module
from tsselect.backtest.known_inputs import without_target_copies
from tsselect.backtest.metrics import Metric, resolve_metrics
from tsselect.backtest.naive import NAIVE_ARMS, naive_errors, naive_forecasts
from tsselect.backtest.running import Arm, run_arms
from tsselect.features.periods import find_seasons
from tsselect.features.plan import FeaturePlan
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid, label_text
from tsselect.panel.timeline import Frequency
from tsselect.panel.wide import is_dataset
from tsselect.search.search import FeatureSearch

_LIBRARIES = ("numpy", "pandas", "scikit-learn", "lightgbm", "catboost")


@documented
def compare(
    pipeline: Any,
    ts: Any,
    selectors: Mapping[str, Any] | None = None,
    n_folds: int | Sequence[Any] = 5,
    metrics: Any = None,
    n_jobs: int = 1,
    *,
    stride: int | None = None,
    span: int | str | None = None,
    horizon: int | None = None,
    known_future: Iterable[str] | None = None,
    after: Sequence[Any] = (),
    scrambled: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool = True,
    time_col: Hashable | None = None,
    segment_col: Hashable | None = None,
    target_col: Hashable | None = None,
) -> Comparison:
    """Backtest a forecaster as it is, in each of several variations, and beside three naive forecasts.

    Everything is fitted inside each fold, and no argument is changed. An arm that fails gives a warning.

    Parameters
    ----------
    pipeline : ETNA pipeline or ensemble, DirectForecaster or MLForecast
        As it is, it is the baseline arm, "all features".
    ts : TSDataset or DataFrame
        A frame is long, and pandas or polars.
    selectors : dict, optional
        The other arms by name. A selector, an ETNA transform or a list of them chooses among the pipeline's
        features. A `FeatureSearch` gives its model other features. A whole forecaster stands for itself.
    n_folds : int or list, default 5
        The number of folds, or for each fold the last timestamp to train on.
    metrics : list, optional
        Of "SMAPE", "MAE", "RMSE", "WAPE", "MASE", "bias" and ETNA's metrics. The first decides the verdicts.
        By default all six: SMAPE first, or WAPE if over a tenth of the targets are zero.
    n_jobs : int, default 1
        Processes to spread folds and arms over, through joblib.
    stride : int, optional
        The steps from one fold to the next; by default, the horizon.
    span : int or "year", optional
        Spread the folds evenly over this many last steps, so that they see more than one season.
    {backtest_data}
    after : list of ETNA transforms, default ()
        They follow the selector in every arm of the pipeline.
    scrambled : bool, default False
        Add an arm of an ETNA pipeline that is trained on a shuffled target. It should lose.
    checkpoint : path, optional
        A folder in which finished arms are kept, and from which a later call resumes.
    progress : bool, default True
        Whether to show a progress bar on a terminal.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import tsselect
    >>> sales = tsselect.make_sales()
    >>> forecaster = tsselect.DirectForecaster(tsselect.FeatureSearch(7, known_future=["promotion"]))
    >>> found = tsselect.compare(forecaster, sales, {"mrmr": tsselect.MRMRSelector(5)}, n_folds=1, metrics=["MAE"])
    >>> list(found.summary.index)
    ['all features', 'mrmr', 'naive', 'seasonal naive', 'seasonal naive with growth']
    """
    selectors = {} if selectors is None else selectors
    if not isinstance(selectors, Mapping):
        raise TypeError(f"selectors must be a dict from a name to an arm; got {type(selectors).__name__}.")
    host = host_of(pipeline, horizon or _shared_horizon([pipeline, *selectors.values()]), after)
    arms = _arms(host, selectors, scrambled)
    data = data_for(
        [pipeline, *selectors.values()], ts, host.horizon, known_future, Keys(time_col, segment_col, target_col)
    )
    data, remarks = without_target_copies(data)
    actuals = host.actuals(data)
    chosen = resolve_metrics(metrics, actuals.target)
    origins = fold_origins(actuals.timeline, data.end, host.horizon, n_folds, stride, span)
    results = backtest(arms, data, origins, chosen, n_jobs, None if checkpoint is None else Path(checkpoint), progress)
    start, stop = max(0, origins[0] + 1 - 2 * host.horizon), origins[-1] + host.horizon + 1
    comparison = Comparison(
        results,
        _frame(actuals, start, actuals.window(start, stop)),
        chosen[0].greater_is_better,
        [metric.name for metric in chosen],
        _settings(arms, actuals, origins, chosen),
        np.array(origins),
        host.horizon,
        data.keys,
        remarks,
    )
    for note in comparison.notes:
        warn(note)
    for name, error in comparison.errors.items():
        warn(f"The arm {name!r} failed. {error}")
    return comparison


def backtest(
    arms: dict[str, Arm],
    data: Data,
    origins: list[int],
    metrics: list[Metric],
    n_jobs: int,
    folder: Path | None,
    progress: bool,
) -> dict[str, list[ArmResult]]:
    """By arm and fold, scored; the naive forecasts last."""
    host, found = next(iter(arms.values())).host, {}
    total = len(origins) * len(arms)
    with tqdm(total=total, desc="backtest", unit="fit", disable=None if progress else True, leave=False) as bar:
        for name, fold, result in run_arms(arms, data, origins, n_jobs, folder):
            found[name, fold] = result
            bar.update()
    grid = host.actuals(data)
    for fold, origin in enumerate(origins):
        past = grid.as_of(origin, 0, ())
        if not len(past.segments):
            raise ValueError(f"No segment has a target up to {grid.timeline.stamps[origin]}, where a fold begins.")
        seasons = find_seasons(past)
        for name, values in naive_forecasts(grid, origin, host.horizon, seasons).items():
            found[name, fold] = ArmResult(_frame(grid, origin + 1, values), 0.0)
        actual = _frame(grid, origin + 1, grid.window(origin + 1, origin + 1 + host.horizon))[past.segments]
        scale = naive_errors(past, origin, seasons.naive)
        for name in (*arms, *NAIVE_ARMS):
            _score(found[name, fold], actual, scale, metrics)
    return {name: [found[name, fold] for fold in range(len(origins))] for name in (*arms, *NAIVE_ARMS)}


def _score(result: ArmResult, actual: pd.DataFrame, naive_error: np.ndarray, metrics: list[Metric]) -> None:
    if result.error:
        return
    forecast = result.forecast.rename(columns=label_text).reindex(columns=actual.columns.map(label_text))
    forecast = forecast.iloc[: len(actual)].set_axis(actual.columns, axis=1).set_axis(actual.index).astype(float)
    gaps = (~np.isfinite(forecast) & actual.notna()).any()
    if gaps.any():
        result.error = f"ValueError: The forecast has missing values, first in segment {gaps.idxmax()!r}."
        return
    scores = {metric.name: metric.score(actual, forecast, naive_error) for metric in metrics}
    result.forecast, result.metrics = forecast, pd.DataFrame(scores, actual.columns, dtype=float)
    result.missing_targets = int(actual.isna().to_numpy().sum())


def _frame(grid: Grid, start: int, values: np.ndarray) -> pd.DataFrame:
    stamps = grid.timeline.stamps[start : start + len(values)]
    return pd.DataFrame(values, stamps.rename("timestamp"), grid.segments.rename("segment"))


def host_of(forecaster: Any, horizon: int | None, after: Sequence[Any] = ()) -> Host:
    forecaster = DirectForecaster(forecaster) if isinstance(forecaster, FeatureSearch | FeaturePlan) else forecaster
    if not _is_forecaster(forecaster):
        raise TypeError(
            "The forecaster must be an ETNA pipeline, a DirectForecaster or an MLForecast; "
            f"got {type(forecaster).__name__}."
        )
    if horizon is None:
        raise ValueError(f"{type(forecaster).__name__} does not say how far to forecast. Pass horizon=.")
    check_count(horizon, "horizon", least=1)
    if getattr(forecaster, "horizon", horizon) != horizon:
        raise ValueError(f"Every arm must have the horizon {horizon}, but one has {forecaster.horizon}.")
    kind = DirectHost if isinstance(forecaster, DirectForecaster) else host_module(forecaster, "arms").ArmsHost
    if after and not kind.takes_transforms:
        raise ValueError("after holds ETNA transforms, so it needs an ETNA pipeline.")
    return kind(forecaster, int(horizon), list(after))


def data_for(
    forecasters: Sequence[Any], data: Any, horizon: int, known_future: Iterable[str] | None, keys: Keys
) -> Data:
    """What the call leaves unsaid about the data, the first of our own forecasters may say."""
    sources = [getattr(it, "features", None) if isinstance(it, DirectForecaster) else it for it in forecasters]
    own: Any = next((source for source in sources if isinstance(source, FeatureSearch | FeaturePlan)), None)
    freq = getattr(own or forecasters[0], "freq", None)
    frequency = own.frequency if isinstance(own, FeaturePlan) else None if freq is None else Frequency.named(freq)
    if own is not None:
        keys = Keys(*(given or its for given, its in zip(vars(keys).values(), vars(own.keys).values(), strict=True)))
    if known_future is None and own is sources[0] and not is_dataset(data):
        first = sources[0]
        known_future = first.inputs["known_future"] if isinstance(first, FeaturePlan) else as_names(first.known_future)
    return read_data(data, horizon, keys, known_future, frequency)


def _is_forecaster(value: Any) -> bool:
    is_hosted = not isinstance(value, list | tuple) and host_module(value, "arms") is not None
    return isinstance(value, DirectForecaster) or (is_hosted and host_module(value, "arms").is_forecaster(value))


def _shared_horizon(values: Sequence[Any]) -> int | None:
    whole = (it for it in values if isinstance(it, FeatureSearch | FeaturePlan) or _is_forecaster(it))
    return next((it.horizon for it in whole if hasattr(it, "horizon")), None)


def _arms(host: Host, selectors: Mapping[str, Any], scrambled: bool) -> dict[str, Arm]:
    arms = {BASELINE: Arm(host)}
    for name, value in selectors.items():
        if name in (BASELINE, *NAIVE_ARMS) or (scrambled and name == SCRAMBLED):
            raise ValueError(f"The name {name!r} is taken by an arm that compare adds itself.")
        if isinstance(value, FeatureSearch | FeaturePlan) and (whole := host.with_features(value)) is not None:
            value = whole
        try:
            arms[name] = Arm(host_of(value, host.horizon)) if _is_forecaster(value) else Arm(host, host.arm(value))
        except TypeError as error:
            raise TypeError(f"selectors[{name!r}] {error}") from error
    return arms | ({SCRAMBLED: Arm(host, host.scrambled())} if scrambled else {})


def _settings(arms: dict[str, Arm], grid: Grid, origins: list[int], metrics: list[Metric]) -> dict[str, str]:
    stamps, host = grid.timeline.stamps, arms[BASELINE].host
    versions = {"Python": python_version(), "tsselect": tsselect.__version__, **host.versions()}
    versions |= {library: version(library) for library in _LIBRARIES}
    span = f"{stamps[0]} to {stamps[grid.end]}"
    return {
        "data": f"{len(grid.segments)} segments, {span}, frequency {grid.timeline.frequency.alias}",
        "folds": f"{len(origins)} of {host.horizon} steps, trained up to {', '.join(map(str, stamps[origins]))}",
        "metrics": ", ".join(metric.name for metric in metrics),
        "pipeline": repr(host.forecaster),
        **{f"arm: {name}": repr(arm.value or arm.host.forecaster) for name, arm in list(arms.items())[1:]},
        **({"after selection": repr(host.after)} if host.after else {}),
        "versions": ", ".join(f"{name} {number}" for name, number in versions.items()),
    }
