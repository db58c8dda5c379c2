"""One model on a plan, for all segments and all steps."""

from collections.abc import Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from tsselect._utils.checks import check_count
from tsselect.features.bounds import Bounds, found_bounds, given_bounds
from tsselect.features.future import future_rows
from tsselect.features.origins import RowIndex
from tsselect.features.partitions import Whole
from tsselect.features.plan import FeaturePlan
from tsselect.forecast.blend import blend_members, fit_blend
from tsselect.forecast.intervals import backtest_intervals
from tsselect.forecast.models import as_model
from tsselect.forecast.plan_model import PlanModel
from tsselect.forecast.quantiles import Asked, Numbers
from tsselect.forecast.validation import validate
from tsselect.panel.frames import Keys, LongFrame
from tsselect.panel.grid import Grid
from tsselect.search.search import FeatureSearch
from tsselect.selectors.selection import Selection


@dataclass(eq=False, repr=False)
class DirectForecaster(BaseEstimator):
    """Forecast every step of the horizon with one model of all segments, and no recursion.

    Parameters
    ----------
    features : FeatureSearch or FeaturePlan
        A search is run, on a copy, at every `fit`.
    model : regressor or dict, optional
        Any scikit-learn regressor, which is cloned. By default, the mean of a LightGBM model for each of the plan's
        reference levels; a dict overrides their settings.
    level : float, optional
        The percentage of actual values that `lower` and `upper` should enclose, such as 80. `fit` then also
        backtests on the latest quarter of the history.
    bounds : "auto" or (least, most), default "auto"
        What forecasts and quantiles stay within; each is a number or None.
    blend_with : list, default ()
        Other libraries' forecasters, to be weighted by validation.
    max_rows : int or None, default 300000
        Beyond this, the model is fitted on a seeded sample of the rows.

    Attributes
    ----------
    plan_ : FeaturePlan
        The features that the model gets.
    selection_ : Selection or None
        How the search chose them.

    Examples
    --------
    >>> import tsselect
    >>> sales = tsselect.make_sales()
    >>> search = tsselect.FeatureSearch(horizon=7, known_future=["promotion"])
    >>> forecast = tsselect.DirectForecaster(search, level=80).fit(sales).predict(sales)
    >>> list(forecast.columns), len(forecast)
    (['segment', 'timestamp', 'forecast', 'lower', 'upper'], 21)
    """

    features: FeatureSearch | FeaturePlan
    model: Any = None
    _: KW_ONLY
    level: Numbers = None
    bounds: str | tuple[float | None, float | None] = "auto"
    blend_with: Sequence[Any] = ()
    max_rows: int | None = 300_000

    bounds_ = Bounds()
    blend_ = None

    @property
    def horizon(self) -> int:
        self.check_params()
        return int(self.features.horizon)

    def check_params(self) -> None:
        if not isinstance(self.features, FeatureSearch | FeaturePlan):
            raise TypeError(f"features must be a FeatureSearch or a FeaturePlan; got {type(self.features).__name__}.")
        as_model(self.model)
        check_count(self.max_rows, "max_rows", least=100, optional=True)
        Asked.of(self.level)
        given_bounds(self.bounds)
        blend_members(self.blend_with)

    def fit(self, data: Any) -> "DirectForecaster":
        """Search, if `features` is a search, and fit the model.

        Parameters
        ----------
        data : DataFrame
            A long pandas or polars frame.
        """
        self.check_params()
        long, grid = self.features.read(data)
        return self.fit_grid(grid, long.keys)

    def fit_grid(self, grid: Grid, keys: Keys) -> "DirectForecaster":
        """`fit`, on data that has been read. Everything that fits a forecaster comes through here."""
        members = blend_members(self.blend_with)
        for member in members:
            member.check_ready()
        plan, selection = self.features, None
        if isinstance(plan, FeatureSearch):
            plan, selection = plan.find_plan(grid, keys)
        model = as_model(self.model)
        fitted = PlanModel.fit(plan, model, grid, self.max_rows)
        self.intervals_ = None
        if self.level is not None or members:
            self.intervals_ = backtest_intervals(plan, model, grid, self.max_rows)
        self.plan_: FeaturePlan = plan
        self.bounds_ = given_bounds(self.bounds) or found_bounds(grid)
        self.model_ = fitted
        self.selection_: Selection | None = selection
        self.blend_ = None
        if members:
            validation = validate(plan, model, grid)[0]

            def own(index: RowIndex, quantiles: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
                held = validation.forecast(grid, index)
                found = self.intervals_.around(held.forecast, held.scale, grid, index, quantiles)
                return self.bounds_.clip(held.forecast, grid, index.segment), found

            self.blend_ = fit_blend(members, plan, grid, own)
        return self

    def predict(self, data: Any, level: Numbers = None, quantiles: Numbers = None) -> Any:
        """Forecast the horizon after the last observed target. The model is not fitted again.

        Parameters
        ----------
        data : DataFrame
            A long pandas, polars or Dask frame: the history, and rows with a blank target that give the known
            inputs over the horizon. Without such inputs, those rows are optional.
        level : float, optional
            In place of the forecaster's own. If that was not set, the backtest is run now, on `data`.
        quantiles : list of float, optional
            Shares between 0 and 1, which give columns such as `q0.1`.

        Returns
        -------
        DataFrame
            The key columns and `forecast`, and with a level, `lower` and `upper`. A segment that has never been
            negative gets no negative forecast.
        """
        check_is_fitted(self)
        level, fitted = self.level if level is None else level, self
        if Asked.of(level, quantiles).shares and self.intervals_ is None:
            fitted, grid = copy(self), self.plan_.read(data)[1]
            fitted.intervals_ = backtest_intervals(self.plan_, as_model(self.model), grid, self.max_rows)
        return self.plan_.map_parts(data, partial(fitted.predict_grid, level=level, quantiles=quantiles))

    def predict_grid(
        self,
        long: LongFrame,
        grid: Grid,
        whole: Whole,
        level: Numbers = None,
        steps: int | None = None,
        quantiles: Numbers = None,
    ) -> Any:
        """`predict`, on data that has been read; with `steps`, for less than the whole horizon."""
        plan, asked = self.plan_, Asked.of(level, quantiles)
        index = future_rows(grid, steps or plan.horizon, plan.known_inputs, whole.end, whole.last_row)
        columns = asked.columns(*self.forecast_rows(grid, index, asked.shares, whole.peers))
        return long.result(grid.segments.take(index.segment), grid.timeline.stamps.take(index.tick), columns)

    def forecast_rows(
        self, grid: Grid, index: RowIndex, quantiles: Sequence[float] = (), peers: Grid | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The forecasts, and quantiles x rows. Each row has its own origin. Every forecast comes from here."""
        own = partial(self._own_rows, grid, peers)
        if self.blend_ is None:
            return own(index, quantiles)
        forecast, found = self.blend_.mix(self.plan_, grid, index, quantiles, own)
        return self.bounds_.clip(forecast, grid, index.segment), self.bounds_.clip(found, grid, index.segment)

    def _own_rows(
        self, grid: Grid, peers: Grid | None, index: RowIndex, quantiles: Sequence[float]
    ) -> tuple[np.ndarray, np.ndarray]:
        forecast, scale = self.model_.predict(grid, index, peers)
        forecast = self.bounds_.clip(forecast, grid, index.segment)
        if not len(quantiles):
            return forecast, np.empty((0, len(index)))
        intervals = self.intervals_ or backtest_intervals(self.plan_, as_model(self.model), grid, self.max_rows)
        found = intervals.around(forecast, scale, grid, index, quantiles)
        return forecast, self.bounds_.clip(found, grid, index.segment)
