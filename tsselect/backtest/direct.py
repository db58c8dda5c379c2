"""`DirectForecaster` as a host."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from typing import Any

import pandas as pd

from tsselect._utils.names import as_names, require_names
from tsselect.backtest.contract import Host, selector_chain
from tsselect.backtest.data import Data, Expected, long_frame, over_absent_rows
from tsselect.backtest.folds import Cutoff
from tsselect.backtest.levels import quantiles_from_intervals
from tsselect.backtest.origins import forecast_from
from tsselect.backtest.results import ArmResult
from tsselect.backtest.shared_search import SharedSearch, Sharing, Timed, chosen_again, pool_settings, settings_key
from tsselect.features.bounds import given_bounds
from tsselect.features.plan import FeaturePlan
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid
from tsselect.panel.timeline import Frequency
from tsselect.search.pool import plan_pool
from tsselect.search.search import FeatureSearch
from tsselect.selectors.base import Selector


@dataclass
class DirectVariation:
    forecaster: DirectForecaster
    chain: Sequence[Selector] = ()


@dataclass
class DirectFold:
    grid: Grid  # up to a horizon after the latest origin, from which the target is hidden
    cutoff: Cutoff
    keys: Keys
    done: dict[str, Timed] = field(default_factory=dict)


class DirectHost(Host):
    needs_every_step = False

    def variation(self, value: Any) -> DirectVariation:
        if isinstance(value, DirectForecaster):
            return DirectVariation(value)
        chain, features = selector_chain(value), self.forecaster.features
        if isinstance(features, FeaturePlan):
            return DirectVariation(self.forecaster, chain)
        search = copy(features)
        search.selector, search.top_k = chain[0], None
        return DirectVariation(self.with_features(search), chain[1:])

    def with_features(self, features: FeatureSearch | FeaturePlan) -> DirectForecaster:
        return with_features(self.forecaster, features)

    def expected_data(self) -> Expected:
        return expected_by(self.forecaster.features)

    def cut(self, data: Data, cutoff: Cutoff) -> DirectFold:
        return DirectFold(data.grid.as_of(cutoff.latest, self.horizon, data.grid.inputs), cutoff, data.keys)

    def prepare(self, fold: DirectFold, variations: Sequence[Any]) -> DirectFold:
        """Pools that several arms need, which workers could not share among themselves."""
        forecasters = [self.forecaster if variation is None else variation.forecaster for variation in variations]
        searching = [it for it in forecasters if is_plain(it) and isinstance(it.features, FeatureSearch)]
        keys = [settings_key(pool_settings(forecaster.features)) for forecaster in searching]
        for forecaster, key in zip(searching, keys, strict=True):
            if keys.count(key) > 1:
                with suppress(ValueError, TypeError):  # the arms that need it will say why, and the others go on
                    grid = self._checked_grid(fold, forecaster)
                    search = SharedSearch.of(forecaster.features, Sharing(grid, fold.done))
                    search.shared_pool(grid, fold.keys, given_bounds(forecaster.bounds))
        return fold

    def run(self, fold: DirectFold, variation: DirectVariation | None) -> ArmResult:
        variation = variation or DirectVariation(self.forecaster)
        forecaster = deepcopy(variation.forecaster)
        grid = self._checked_grid(fold, forecaster)
        start = perf_counter()
        sharing = Sharing(grid, fold.done, variation.chain)
        selection = None
        features = variation.forecaster.features
        if type(features) is FeatureSearch:
            forecaster.features = SharedSearch.of(features, sharing)
        elif variation.chain:
            plan = features if isinstance(features, FeaturePlan) else features.find_plan(grid, fold.keys)[0]
            forecaster.features, selection = chosen_again(plan_pool(plan, grid), sharing)
        forecast = self._on_grid if is_plain(variation.forecaster) else self._on_frames
        result = forecast(forecaster, grid, fold)
        result.seconds = perf_counter() - start + sharing.seconds_saved
        result.plan = forecaster.plan_
        result.features = forecaster.plan_.features
        result.training_rows = forecaster.model_.rows
        selection = selection or forecaster.selection_
        if selection is not None and len(selection.features) < len(selection.candidates):
            result.selection = selection
            result.selection_seconds = sharing.selection_seconds
        return result

    def _checked_grid(self, fold: DirectFold, forecaster: DirectForecaster) -> Grid:
        """What this forecaster knows at the origin."""
        features = forecaster.features
        if forecaster.horizon < self.horizon:
            raise ValueError(f"The features are for a horizon of {forecaster.horizon}, not {self.horizon}.")
        if isinstance(features, FeaturePlan):
            require_names([column.name for column in features.encodings], fold.grid.inputs, "The plan")
        else:
            features.check_params()
            require_names(known_inputs(features), fold.grid.inputs, "known_future")
        return fold.grid.as_of(fold.cutoff.origin, self.horizon, known_inputs(features))

    def _on_grid(self, forecaster: DirectForecaster, grid: Grid, fold: DirectFold) -> ArmResult:
        origin = fold.cutoff.origin
        forecaster.fit_grid(grid, fold.keys, learns_errors=bool(self.quantiles))
        (result,) = forecast_from(partial(forecaster.forecast_rows, grid), grid, [origin], self.horizon, self.quantiles)
        if fold.cutoff.later and not forecaster.blend_with:  # a blend's members cost as much at every origin
            longer = fold.grid.take(fold.grid.segments.get_indexer(grid.segments))
            later = forecast_from(partial(forecaster.forecast_rows, longer), longer, fold.cutoff.later, self.horizon)
            result.later = {at: found.forecast for at, found in zip(fold.cutoff.later, later, strict=True)}
        return result

    def _on_frames(self, forecaster: DirectForecaster, grid: Grid, fold: DirectFold) -> ArmResult:
        """A subclass may do anything in `fit` and `predict`, so it gets the frame that a user would give it."""
        origin, keys = fold.cutoff.origin, fold.keys
        is_future = grid.ticks > origin
        known = {name: over_absent_rows(grid, name) for name in known_inputs(forecaster.features)}
        grid = replace(grid, inputs=grid.inputs | known)  # `predict` wants them at every step
        frame = long_frame(grid, keys)[grid.has_row | is_future].reset_index(drop=True)
        stamps = grid.timeline.stamps[origin + 1 : origin + 1 + self.horizon]

        def wide(rows: pd.DataFrame, column: str) -> pd.DataFrame:
            if keys.segment is None:
                return rows.set_index(keys.time)[[column]].set_axis(grid.segments, axis=1).reindex(stamps)
            return rows.pivot(index=keys.time, columns=keys.segment, values=column).reindex(stamps)

        def interval(level: float) -> tuple[pd.DataFrame, pd.DataFrame]:
            forecaster.level = level  # an overridden `predict` need not take it
            rows = forecaster.predict(frame.copy())
            return wide(rows, "lower"), wide(rows, "upper")

        if isinstance(forecaster.features, FeatureSearch):  # the call may have named the keys
            forecaster.features.set_params(time_col=keys.time, segment_col=keys.segment, target_col=keys.target)
        forecaster.fit(frame.copy())
        point = wide(forecaster.predict(frame.copy()), "forecast")
        return ArmResult(point, quantiles_from_intervals(self.quantiles, point, interval))


def with_features(forecaster: DirectForecaster, features: FeatureSearch | FeaturePlan) -> DirectForecaster:
    changed = copy(forecaster)
    changed.features = features
    return changed


def is_plain(forecaster: DirectForecaster) -> bool:
    """Whether it is known to do in `fit` and `predict` just what it does on a grid."""
    return type(forecaster) is DirectForecaster and type(forecaster.features) in (FeatureSearch, FeaturePlan)


def known_inputs(features: FeatureSearch | FeaturePlan) -> list[str]:
    return features.inputs["known_future"] if isinstance(features, FeaturePlan) else as_names(features.known_future)


def expected_by(features: FeatureSearch | FeaturePlan) -> Expected:
    if isinstance(features, FeaturePlan):
        return Expected(features.keys, features.frequency, features.zone)
    frequency = None if features.freq is None else Frequency.named(features.freq)
    return Expected(features.keys, frequency, skips_closed=True)
