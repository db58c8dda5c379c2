"""Backtests of a forecaster with different inputs."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tsselect.backtest.contract import Arm, Host
from tsselect.backtest.data import Data
from tsselect.backtest.direct import DirectHost
from tsselect.backtest.folds import fold_origins, plain_cutoffs
from tsselect.backtest.metrics import medians_fall_short, resolve_metrics
from tsselect.backtest.running import run_arms
from tsselect.backtest.scoring import FoldScorer
from tsselect.features.plan import FeaturePlan


@dataclass(frozen=True)
class Variant:
    inputs: frozenset[str]
    foreseen: str | None = None  # an input that is treated as known in advance


@dataclass
class Trial:
    errors: dict[Variant, np.ndarray]  # by fold
    origins: np.ndarray
    length: int  # the steps over which shocks are shared


def backtest_trial(
    host: Host, data: Data, variants: Sequence[Variant], n_folds: int, tick: Callable[[int], Any]
) -> Trial:
    """A whole backtest of each variant."""
    grid = data.grid
    span = max(n_folds - 1 + host.horizon, (grid.end + 1) // 2)
    origins = fold_origins(grid.timeline, grid.end, host.horizon, n_folds, None, span)
    cutoffs = plain_cutoffs(origins)
    scorers = [FoldScorer(data.targets, cutoff, host.horizon) for cutoff in cutoffs]
    metrics = resolve_metrics("RMSE" if medians_fall_short(grid) else "MAE")
    sizes = pd.Series(abs(grid.target)).groupby(grid.segment_of).mean().set_axis(grid.segments).replace(0, np.nan)
    errors = {variant: np.empty(n_folds) for variant in variants}
    for variant in variants:
        changed = _with_inputs(data, variant)
        for _, fold, result in run_arms({"": Arm(_knowing(host, changed))}, changed, cutoffs):
            result = scorers[fold].scored(result, metrics)
            if result.error:
                raise ValueError(f"The backtest failed. {result.error}")
            errors[variant][fold] = (result.metrics[metrics[0].name] / sizes).mean()
            tick(1)
    return Trial(errors, np.array(origins), host.horizon)


def can_foresee(host: Host) -> bool:
    """A whole backtest of a plan cannot, since a plan has settled which inputs are known in advance."""
    return not (isinstance(host, DirectHost) and isinstance(host.forecaster.features, FeaturePlan))


def _with_inputs(data: Data, variant: Variant) -> Data:
    """A host's features cannot be traced to their inputs, so an input is taken away by making it constant."""
    grid = data.grid
    absent = tuple(name for name in grid.inputs if name not in variant.inputs)
    inputs = dict(grid.inputs)
    for name in absent:
        usual = np.quantile(np.nan_to_num(inputs[name][grid.has_row]), 0.5, method="lower")
        inputs[name] = np.full(len(grid.target), usual)
    known = data.known_or_all()
    if variant.foreseen is not None:
        known = [*known, variant.foreseen]
    return replace(data, whole=replace(grid, inputs=inputs), known=known, never_static=absent)


def _knowing(host: Host, data: Data) -> Host:
    if not (isinstance(host, DirectHost) and can_foresee(host)):
        return host
    search = copy(host.forecaster.features)
    search.known_future = data.known
    return replace(host, forecaster=host.with_features(search))
