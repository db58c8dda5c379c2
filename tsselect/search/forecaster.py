"""One model on a plan, for all segments and all steps."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from tsselect._utils.checks import check_count
from tsselect.features.origins import future_rows
from tsselect.features.partitions import Whole
from tsselect.features.plan import FeaturePlan
from tsselect.panel.frames import LongFrame
from tsselect.panel.grid import Grid
from tsselect.search.intervals import Intervals, backtest_intervals, check_level
from tsselect.search.plan_model import PlanModel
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
    level: float | None = None
    max_rows: int | None = 300_000

    @property
    def horizon(self) -> int:
        self.check_params()
        return int(self.features.horizon)

    def check_params(self) -> None:
        if not isinstance(self.features, FeatureSearch | FeaturePlan):
            raise TypeError(f"features must be a FeatureSearch or a FeaturePlan; got {type(self.features).__name__}.")
        is_regressor = all(hasattr(self.model, name) for name in ("fit", "predict", "get_params"))
        if not (self.model is None or isinstance(self.model, dict) or is_regressor) or isinstance(self.model, type):
            raise TypeError(f"model must be None, LightGBM settings or a scikit-learn regressor; got {self.model!r}.")
        check_count(self.max_rows, "max_rows", least=100, optional=True)
        check_level(self.level)

    def fit(self, data: Any) -> "DirectForecaster":
        """Search, if `features` is a search, and fit the model.

        Parameters
        ----------
        data : DataFrame
            A long pandas or polars frame.
        """
        self.check_params()
        long, grid = self.features.read(data)
        plan, selection = self.features, None
        if isinstance(plan, FeatureSearch):
            search = clone(plan)
            plan, selection = search.choose(search.pool(grid, long.keys))
        self.fit_grid(plan, grid).selection_ = selection
        return self

    def fit_grid(self, plan: FeaturePlan, grid: Grid) -> "DirectForecaster":
        fitted = PlanModel(plan, self.model, grid, self.max_rows)
        self.intervals_ = None if self.level is None else backtest_intervals(plan, self.model, grid, self.max_rows)
        self.plan_, self.model_ = plan, fitted
        self.selection_: Selection | None = None
        return self

    def predict(self, data: Any, level: float | None = None) -> Any:
        """Forecast the horizon after the last observed target. The model is not fitted again.

        Parameters
        ----------
        data : DataFrame
            A long pandas, polars or Dask frame: the history, and rows with a blank target that give the known
            inputs over the horizon. Without such inputs, those rows are optional.
        level : float, optional
            In place of the forecaster's own. If that was not set, the backtest is run now, on `data`.

        Returns
        -------
        DataFrame
            The key columns and `forecast`, and with a level, `lower` and `upper`. A segment that has never been
            negative gets no negative forecast.
        """
        check_is_fitted(self)
        check_level(level)
        level, plan, intervals = level or self.level, self.plan_, self.intervals_
        if level is not None and intervals is None:
            intervals = backtest_intervals(plan, self.model, plan.read(data)[1], self.max_rows)
        return plan.map_parts(data, Forecast(self.model_, intervals if level else None, level or 0, plan.horizon))


@dataclass
class Forecast:
    model: PlanModel
    intervals: Intervals | None
    level: float
    horizon: int

    def __call__(self, long: LongFrame, grid: Grid, whole: Whole) -> Any:
        plan = self.model.plan
        index = future_rows(grid, self.horizon, plan.known_inputs, whole.end, whole.last_row)
        forecast, scale = self.model.predict(grid, index, whole.peers)
        columns = {"forecast": forecast}
        if self.intervals is not None:
            lower, upper = self.intervals.around(forecast, scale, grid, index, self.level)
            columns |= {"lower": np.minimum(lower, forecast), "upper": np.maximum(upper, forecast)}
        return long.result(grid.segments.take(index.segment), grid.timeline.stamps.take(index.tick), columns)
