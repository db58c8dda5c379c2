"""Backtests of a direct forecaster with different inputs, which share all the work that no input touches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from tsselect._utils.threads import model_map, thread_count
from tsselect.backtest.data import Data
from tsselect.backtest.hosts import Host
from tsselect.features.base import Feature, Unit
from tsselect.features.calendar import DayOff, Elapsed, OfTime, YearWave
from tsselect.features.encoding import Input, describe_inputs
from tsselect.features.inputs import InputChange, KnownInput, Regression
from tsselect.features.lags import DelayedInput, Lag
from tsselect.features.origins import training_rows
from tsselect.features.periods import Seasons, find_seasons
from tsselect.features.plan import FeaturePlan
from tsselect.features.sample import Column, ModelTable
from tsselect.features.static import Static
from tsselect.features.windows import Window
from tsselect.models.booster import boost
from tsselect.models.user_models import prepared_copy
from tsselect.panel.grid import Grid
from tsselect.search.search import FeatureSearch

_TRAINED_ROWS, _TESTED_ROWS = 10_000, 6_000
_SETTINGS = {"n_estimators": 60, "learning_rate": 0.12, "max_bin": 31}  # no random part, which would blur the pairs


@dataclass(frozen=True)
class Variant:
    without: tuple[str, ...] = ()
    foreseen: str | None = None  # an input that is treated as known in advance


@dataclass
class Trial:
    errors: dict[Variant, np.ndarray]  # by fold
    origins: np.ndarray
    length: int  # the steps over which shocks are shared


def direct_errors(host: Host, data: Data, variants: list[Variant], n_folds: int, tick: Callable[[int], Any]) -> Trial:
    """Each fold's model is tested from every origin up to the next fold, which gives far more evidence than one."""
    grid = data.grid
    first = int(np.median(grid.observed[0][grid.observed[0] >= 0]))
    length = (grid.end - first + 1) // 2 // n_folds
    if length < 1 or grid.end - n_folds * length - first <= host.horizon:
        raise ValueError(
            f"There is too little history to test {n_folds} folds and a horizon of {host.horizon} on its later half."
        )
    origins = grid.end - length * np.arange(n_folds, 0, -1)
    by_fold = []
    for origin in origins.tolist():
        by_fold.append(_fold_errors(host, data, variants, origin, origin + length))
        tick(len(variants))
    return Trial(dict(zip(variants, np.array(by_fold).T, strict=True)), origins, min(length, host.horizon))


def _fold_errors(host: Host, data: Data, variants: list[Variant], origin: int, last: int) -> list[float]:
    past, grid = data.grid.as_of(origin, 0, ()), data.grid.as_of(last, 0, ())
    plan, owners = _plan(host.forecaster.features, past, data)
    train = plan.tables(past, training_rows(past, plan.horizon, plan.warm_up, most=_TRAINED_ROWS), plan.references)[0]
    index = training_rows(grid, plan.horizon, plan.warm_up, most=_TESTED_ROWS, after=origin)
    if not len(index):
        return [np.nan] * len(variants)
    test, y = plan.tables(grid, index, plan.references)[0], train.y
    sizes = np.bincount(index.segment, abs(test.actual) + test.scale.size) / np.bincount(index.segment).clip(1)

    def error(variant: Variant) -> float:
        used = [name not in variant.without and (not is_ahead or name == variant.foreseen) for name, is_ahead in owners]
        forecast = test.scale.to_target(
            np.clip(_predictions(host.forecaster.model, train, y, test, used), y.min(), y.max())
        )
        misses = (
            abs((np.maximum(forecast, 0) if plan.never_negative else forecast) - test.actual) / sizes[index.segment]
        )
        return float(misses.mean() if plan.metric == "MAE" else np.sqrt((misses**2).mean()))

    return model_map(error, variants, thread_count())


def _predictions(model: Any, train: ModelTable, y: np.ndarray, test: ModelTable, used: list[bool]) -> np.ndarray:
    if model is None or isinstance(model, dict):
        return boost(train.x[:, used], y, 1, _SETTINGS | (model or {})).predict(test.x[:, used], num_threads=1)
    return np.ravel(prepared_copy(model, 1, 0).fit(train.x[:, used], y).predict(test.x[:, used]))


def _plan(
    source: FeatureSearch | FeaturePlan, past: Grid, data: Data
) -> tuple[FeaturePlan, list[tuple[str | None, bool]]]:
    """What a search finds without inputs, and then each input's features; with each column's input, and whether it
    needs that input foreseen. The whole calendar and a clock are there too, so that no input can help as one.
    """
    search = clone(source) if isinstance(source, FeatureSearch) else FeatureSearch(source.horizon, metric=source.metric)
    pool = search.set_params(known_future=(), features=()).pool(replace(past, inputs={}), data.keys)
    plan, seasons = search.choose(pool)[0], find_seasons(past)
    timed = [column.feature for column in pool.plan.columns if isinstance(column.feature, OfTime | DayOff)]
    timed += [YearWave(1, "sin"), YearWave(1, "cos")] if plan.frequency.days else []
    features = dict.fromkeys([*(column.feature for column in plan.columns), *timed, Elapsed()], (None, False))
    inputs, known = describe_inputs(past, data.known_or_all()), data.known_or_all()
    owned: dict[Feature, tuple[str | None, bool]] = dict(features)
    for column in inputs:
        for is_known in dict.fromkeys([column.name in known, True]):
            derived = _derived(column, is_known, seasons, plan)
            owned |= dict.fromkeys(derived, (column.name, is_known and column.role == "past_only"))
    fillers = {column.feature: column.filler for column in pool.plan.columns}
    columns = tuple(
        Column(f"feature {at}", it, fillers.get(it, 0.0) * (it.unit is Unit.OWN)) for at, it in enumerate(owned)
    )
    encodings = tuple(replace(it, role="known_future") if it.role == "past_only" else it for it in inputs)
    return replace(plan, columns=columns, encodings=encodings, references=plan.references[:1]), list(owned.values())


def _derived(column: Input, is_known: bool, seasons: Seasons, plan: FeaturePlan) -> Iterator[Feature]:
    name, period = column.name, seasons.short[0] if seasons.short else 1
    if column.role == "static":
        yield Static(name)
    elif is_known:
        yield from (KnownInput(name), KnownInput(name, 1), InputChange(name, 4, period))
        yield Regression(period, 3 if period > 1 else 8, 2 * plan.size_window, (name,), plan.never_negative)
    else:
        yield from (Lag(0, name), Window(seasons.base, "mean", name), DelayedInput(name, plan.horizon))
