"""The backtest of several arms."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

from tqdm import tqdm

import tsselect
from tsselect._utils.docs import documented
from tsselect._utils.warn import warn
from tsselect.backtest.arms import (
    build_arms,
    data_for,
    features_in,
    host_of,
    own_level,
    shared_horizon,
    with_known_inputs,
)
from tsselect.backtest.comparison import Comparison
from tsselect.backtest.contract import Arm
from tsselect.backtest.data import Data, wide_frame
from tsselect.backtest.direct import known_inputs
from tsselect.backtest.folds import Cutoff, are_own_folds, cutoffs_in_use, fold_origins, plain_cutoffs
from tsselect.backtest.known_inputs import without_target_copies
from tsselect.backtest.levels import wanted_quantiles
from tsselect.backtest.metrics import NamedMetric, leading_metric, medians_fall_short, metric_names, resolve_metrics
from tsselect.backtest.names import BASELINE
from tsselect.backtest.outcome import Metric
from tsselect.backtest.results import ArmResult
from tsselect.backtest.running import run_arms
from tsselect.backtest.scoring import FoldScorer
from tsselect.backtest.verdict import MIN_FOLDS
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid

_LIBRARIES = ("numpy", "pandas", "scikit-learn", "lightgbm", "catboost")
_HORIZONS_SHOWN = 2  # of the history before the first fold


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
    level: float | Sequence[float] | None = None,
    quantiles: Sequence[float] | None = None,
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
    pipeline : forecaster
        An ETNA pipeline or ensemble, a DirectForecaster, an MLForecast, `Chronos()` or a model of statsforecast. As
        it is, with any selection of its own, it is the baseline, whose row is named "all features".
    ts : TSDataset or DataFrame
        A frame is long, and pandas or polars.
    selectors : dict, optional
        The other arms by name. A selector, an ETNA transform or a list of them chooses among the pipeline's
        features; with a search, among all its candidates, in place of the search's own selector. A `FeatureSearch`
        gives the model other features. A whole forecaster stands for itself.
    n_folds : int or list, default 5
        The number of folds, or for each fold the last timestamp to train on.
    metrics : list, optional
        Of "SMAPE", "MAE", "RMSE", "WAPE", "MASE", "bias", "pinball", ETNA's metrics, functions of `(y_true, y_pred)`
        and utilsforecast's losses. The first decides the verdicts. By default the first six, led by RMSE where the
        forecasts should be means, else by WAPE if over a tenth of the targets are zero, else by SMAPE.
    n_jobs : int, default 1
        Processes to spread folds and arms over, through joblib.
    stride : int, optional
        The steps from one fold to the next; by default, the horizon.
    span : int or "year", optional
        Spread the folds evenly over this many last steps, so that they see more than one season.
    {backtest_data}
    level : float or list of float, optional
        Also score the intervals that should hold these percentages. By default, the forecaster's own `level`.
    quantiles : list of float, optional
        Also score these quantiles.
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
    given = [pipeline, *selectors.values()]
    if level is None and quantiles is None:
        level = own_level(given)
    wanted = wanted_quantiles(level, quantiles)
    chosen = None if metrics is None else resolve_metrics(metrics, wanted)
    host = host_of(pipeline, shared_horizon(given) if horizon is None else horizon, wanted, after)
    data = data_for(host, given[1:], ts, known_future, Keys(time_col, segment_col, target_col))
    host.forecaster, *values = with_known_inputs([host.forecaster, *given[1:]], data.known)
    arms = build_arms(host, dict(zip(selectors, values, strict=True)), scrambled)
    data, remarks = without_target_copies(data, {name for it in features_in(given) for name in known_inputs(it)})
    actuals = host.actuals(data)
    origins = fold_origins(actuals.timeline, data.end, host.horizon, n_folds, stride, span)
    cutoffs = plain_cutoffs(origins)
    if len(origins) >= MIN_FOLDS and not are_own_folds(n_folds):
        cutoffs = cutoffs_in_use(origins, host.horizon)
    first_scorer = FoldScorer(actuals, cutoffs[0], host.horizon)
    if chosen:
        first_scorer.try_out(chosen, wanted)

    results = _forecasts(arms, data, cutoffs, n_jobs, None if checkpoint is None else Path(checkpoint), progress)
    chosen = chosen or _default_metrics(results[BASELINE], actuals, wanted)
    for fold, cutoff in enumerate(cutoffs):
        scorer = FoldScorer(actuals, cutoff, host.horizon) if fold else first_scorer
        has_later = any(results[name][fold].later for name in arms)
        for name, result in scorer.naive_results(wanted, has_later).items():
            results.setdefault(name, []).append(result)
        for folds in results.values():
            folds[fold] = scorer.scored(folds[fold], chosen)

    start = max(0, origins[0] + 1 - _HORIZONS_SHOWN * host.horizon)
    comparison = Comparison(
        results=results,
        actuals=wide_frame(actuals, start, actuals.window(start, origins[-1] + host.horizon + 1)),
        greater_is_better=chosen[0].greater_is_better,
        metrics=[metric.name for metric in chosen],
        settings=_settings(arms, actuals, origins, chosen),
        origins=origins,
        horizon=host.horizon,
        keys=data.keys,
        reach=actuals.timeline.frequency.span(host.horizon, "one "),
        remarks=remarks,
        kinds={name: arm.kind for name, arm in arms.items()},
        meanings={metric.name: metric.meaning for metric in chosen if isinstance(metric, NamedMetric)},
    )
    for note in comparison.notes:
        warn(note)
    for name, error in comparison.errors.items():
        warn(f"The arm {name!r} failed. {error}")
    return comparison


def _forecasts(
    arms: dict[str, Arm], data: Data, cutoffs: list[Cutoff], n_jobs: int, folder: Path | None, progress: bool
) -> dict[str, list[ArmResult]]:
    """By arm and fold."""
    found, total = {}, len(cutoffs) * len(arms)
    with tqdm(total=total, desc="backtest", unit="fit", disable=None if progress else True, leave=False) as bar:
        for name, fold, result in run_arms(arms, data, cutoffs, n_jobs, folder):
            found[name, fold] = result
            bar.update()
    return {name: [found[name, fold] for fold in range(len(cutoffs))] for name in arms}


def _default_metrics(baseline: list[ArmResult], actuals: Grid, quantiles: Sequence[float]) -> list[Metric]:
    gives_means = any(result.plan is not None and result.plan.metric == "RMSE" for result in baseline)
    lead = leading_metric(actuals.target, gives_means or medians_fall_short(actuals))
    return resolve_metrics(metric_names(lead), quantiles)


def _settings(arms: dict[str, Arm], grid: Grid, origins: list[int], metrics: list[Metric]) -> dict[str, str]:
    stamps, host = grid.timeline.stamps, arms[BASELINE].host
    versions = {"Python": python_version(), "tsselect": tsselect.__version__}
    for arm in arms.values():
        versions |= arm.host.versions()
    versions |= {library: version(library) for library in _LIBRARIES}
    span = f"{stamps[0]} to {stamps[grid.end]}"
    settings = {
        "data": f"{len(grid.segments)} segments, {span}, frequency {grid.timeline.frequency.alias}",
        "folds": f"{len(origins)} of {host.horizon} steps, trained up to {', '.join(map(str, stamps[origins]))}",
        "metrics": ", ".join(metric.name for metric in metrics),
        "pipeline": repr(host.forecaster),
    }
    settings |= {f"method: {name}": repr(arm.given) for name, arm in arms.items() if name != BASELINE}
    if host.after:
        settings["after selection"] = repr(host.after)
    settings["versions"] = ", ".join(f"{name} {number}" for name, number in versions.items())
    return settings
