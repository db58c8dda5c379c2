"""`DirectForecaster` as a host. The arms of a fold that search alike share one pool of candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from tsselect._utils.names import as_names, require_names
from tsselect.backtest.data import Data
from tsselect.backtest.hosts import ArmResult, Host
from tsselect.features.future import horizon_rows
from tsselect.features.plan import FeaturePlan
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid
from tsselect.search.pool import Pool, plan_pool
from tsselect.search.search import FeatureSearch
from tsselect.selectors.base import Selector
from tsselect.selectors.selection import Selection


@dataclass
class Fold:
    grid: Grid  # as of the origin
    origin: int
    keys: Keys
    known: list[str] | None
    pools: dict[str, tuple[Pool, float]] = field(default_factory=dict)  # with the seconds that each took


def selector_chain(value: Any) -> list[Selector]:
    chain = list(value) if isinstance(value, list | tuple) else [value]
    if not chain or not all(isinstance(step, Selector) for step in chain):
        raise TypeError(f"must be a selector, a list of them, a search or a forecaster; got {value!r}.")
    return chain


class DirectHost(Host):
    def arm(self, value: Any) -> FeatureSearch | FeaturePlan | list[Selector]:
        return value if isinstance(value, FeatureSearch | FeaturePlan) else selector_chain(value)

    def with_features(self, features: Any) -> None:
        return None

    def cut(self, data: Data, origin: int) -> Fold:
        # Features read past-only inputs up to the origin alone, so it is enough to hide the target.
        return Fold(data.grid.as_of(origin, self.horizon, data.grid.inputs), origin, data.keys, data.known)

    def prepare(self, fold: Fold, arms: Sequence[Any], is_last: bool) -> Fold:
        for source in map(self._source, arms):
            if isinstance(source, FeatureSearch) and _pool_key(source) not in fold.pools:
                start, search = perf_counter(), clone(source)
                search.known_future = as_names(source.known_future) or fold.known or ()
                require_names(search.known_future, fold.grid.inputs, "known_future")
                search.check_params()
                fold.pools[_pool_key(source)] = (search.pool(fold.grid, fold.keys), perf_counter() - start)
        return fold

    def run(self, prepared: Fold, arm: Any) -> ArmResult:
        start, grid, source = perf_counter(), prepared.grid, self._source(arm)
        shared = 0.0 if isinstance(source, FeaturePlan) else prepared.pools[_pool_key(source)][1]
        plan, selection = self._plan(prepared, arm)
        selecting = perf_counter() - start
        fitted = clone(self.forecaster).set_params(features=plan, level=None).fit_grid(grid, prepared.keys)
        segments = np.arange(len(grid.segments))
        index = horizon_rows(segments, np.full(len(segments), prepared.origin), self.horizon)
        has_cell = index.tick < (grid.starts + grid.lengths)[index.segment]
        forecast = np.full(len(index), np.nan)
        forecast[has_cell] = fitted.forecast_rows(grid, index[has_cell])[0]
        stamps = grid.timeline.stamps[prepared.origin + 1 : prepared.origin + 1 + self.horizon]
        is_choice = selection is not None and len(selection.features) < len(selection.candidates)
        return ArmResult(
            pd.DataFrame(forecast.reshape(-1, self.horizon).T, stamps, grid.segments),
            shared + perf_counter() - start,
            selecting * is_choice,
            plan.features,
            fitted.model_.rows,
            selection if is_choice else None,
            plan,
        )

    def _plan(self, fold: Fold, arm: Any) -> tuple[FeaturePlan, Selection | None]:
        source, chain = self._source(arm), arm if isinstance(arm, list) else []
        if isinstance(source, FeaturePlan):
            require_names([column.name for column in source.encodings], fold.grid.inputs, "The plan")
            if not chain:
                return source, None
        pool = plan_pool(source, fold.grid) if isinstance(source, FeaturePlan) else fold.pools[_pool_key(source)][0]
        searches: list[Any] = [FeatureSearch(self.horizon, None, selector=selector) for selector in chain]
        for search in searches or [source]:
            plan, selection = search.choose(pool)
            pool = pool.keeping(plan)
        return plan, selection

    def _source(self, arm: Any) -> FeatureSearch | FeaturePlan:
        source = arm if isinstance(arm, FeatureSearch | FeaturePlan) else self.forecaster.features
        if source.horizon < self.horizon:
            raise ValueError(f"The features are for a horizon of {source.horizon}, not {self.horizon}.")
        return source


def _pool_key(search: FeatureSearch) -> str:
    return repr([item for item in search.get_params(deep=False).items() if item[0] not in ("selector", "top_k")])
