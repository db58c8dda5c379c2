"""One model on a plan, for all segments and all steps."""

import os
from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from tsselect._utils.checks import check_count
from tsselect._utils.names import as_names
from tsselect.features.bounds import found_bounds, given_bounds
from tsselect.features.encoding import Input
from tsselect.features.partitions import Whole
from tsselect.features.plan import FeaturePlan
from tsselect.forecast.blend import blend_members, fit_blend
from tsselect.forecast.checking.result import Check
from tsselect.forecast.errors.model import fit_errors
from tsselect.forecast.explain import plot_parts
from tsselect.forecast.fit_record import record_fit
from tsselect.forecast.fitted import Fitted
from tsselect.forecast.models import BoosterEnsemble, as_model
from tsselect.forecast.plan_model import PlanModel
from tsselect.forecast.quantiles import Asked, Numbers
from tsselect.forecast.saving.state import load_state, naming_damage, save_state
from tsselect.panel.frames import Keys, find_keys
from tsselect.panel.grid import Grid
from tsselect.search.search import FeatureSearch
from tsselect.selectors.selection import Selection

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GATHERED_SEGMENTS = 200  # of a Dask frame, if the errors have yet to be learnt


@dataclass(eq=False, repr=False)
class DirectForecaster(Fitted, BaseEstimator):
    """Forecast every step of the horizon with one model of all segments, and no recursion.

    Parameters
    ----------
    features : FeatureSearch or FeaturePlan
        A search is run, on a copy, at every `fit`.
    model : regressor or dict, optional
        Any scikit-learn regressor, which is cloned. By default, LightGBM models on the plan's reference levels,
        trusted as far as validation supports; a dict overrides their settings.
    level : float or list of float, optional
        The percentage of actual values that `lower` and `upper` should enclose, such as 80. The default model always
        learns its errors. A regressor is fitted twice more for that: in `fit` if there is a level, and otherwise
        when quantiles, totals or a check first need it.
    bounds : "auto" or (least, most), default "auto"
        What forecasts and quantiles stay within; each is a number or None. "auto" keeps a segment that has never
        been negative at or above zero, and below a ceiling at which its values pile up.
    blend_with : list, default ()
        Other libraries' forecasters, such as `Chronos()` or statsforecast's `AutoETS()`. Validation on the latest few
        origins sets their weights, which `blend_.describe()` shows.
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
    >>> forecaster = tsselect.DirectForecaster(search, level=80).fit(sales)
    >>> list(forecaster.predict(sales, quantiles=[0.95]).columns)
    ['segment', 'timestamp', 'forecast', 'lower', 'upper', 'q0.95']
    >>> forecaster.predict_total(sales, per="horizon").shape
    (1, 4)
    """

    features: FeatureSearch | FeaturePlan
    model: Any = None
    _: KW_ONLY
    level: Numbers = None
    bounds: str | tuple[float | None, float | None] = "auto"
    blend_with: Sequence[Any] = ()
    max_rows: int | None = 300_000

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

    def fit_grid(
        self, grid: Grid, keys: Keys, known: Iterable[str] = (), learns_errors: bool = True
    ) -> "DirectForecaster":
        """`fit`, on data that has been read. Everything that fits a forecaster comes through here.

        `known` are inputs to watch, beside the search's. Without `learns_errors`, they are learnt when first needed.
        """
        members = blend_members(self.blend_with)
        for member in members:
            member.check_ready()
        bounds = given_bounds(self.bounds)
        if isinstance(self.features, FeatureSearch):
            known = [*known, *as_names(self.features.known_future)]
            plan, selection = self.features.find_plan(grid, keys, bounds)
        else:
            plan, selection = self.features, None
        if bounds is not None or not plan.bounds.is_given:
            plan = replace(plan, bounds=bounds or found_bounds(grid))

        model, fitted = as_model(self.model), Fitted()  # so that a fit which fails changes nothing
        fitted.plan_, fitted.model_ = plan, PlanModel.fit(plan, model, grid, self.max_rows)
        fitted.record_ = record_fit(plan, grid, list(known))
        wants_errors = isinstance(model, BoosterEnsemble) or self.level is not None
        if members or (learns_errors and wants_errors):
            fitted.errors_ = fit_errors(plan, model, fitted.model_, grid)
        if members:
            fitted.blend_ = fit_blend(members, plan, grid, partial(fitted.held_out_rows, grid))
        for name in ("plan_", "model_", "record_", "errors_", "blend_", "intervals_", "_late_errors"):
            setattr(self, name, getattr(fitted, name))
        self.selection_: Selection | None = selection
        return self

    def predict(self, data: Any, level: Numbers = None, quantiles: Numbers = None) -> Any:
        """Forecast the horizon after the last observed target. The model is not fitted again.

        One warning names whatever looks like a broken feed, such as an input far outside its range.

        Parameters
        ----------
        data : DataFrame
            A long pandas, polars or Dask frame: the history, and rows with a blank target that give the known
            inputs over the horizon. Without such inputs, those rows are optional.
        level : float or list of float, optional
            In place of the forecaster's own. 80 gives `lower` and `upper`; a list gives `lower_80`, `upper_80`
            and so on.
        quantiles : list of float, optional
            Shares between 0 and 1. `[0.1, 0.5]` gives `q0.1` and `q0.5`.

        Returns
        -------
        DataFrame
            The key columns, `forecast`, and what was asked for. Quantiles never cross.
        """
        reader, level, fitted = self._reader(data), self._level(level), self
        needs_errors = Asked.of(level, quantiles).shares and self.errors_ is None and self.intervals_ is None
        if needs_errors and nw.dependencies.is_dask_dataframe(data):  # or each partition would learn its own
            fitted = copy(self)
            fitted.errors_ = self._errors(reader.read(_some_segments(data, self.plan_.keys))[1])
        return reader.map_parts(data, partial(fitted.predict_grid, level=level, quantiles=quantiles))

    def predict_total(
        self, data: Any, by: Any = (), per: str = "step", level: Numbers = None, quantiles: Numbers = None
    ) -> Any:
        """Forecast sums over groups of segments and over time, with intervals that allow for shared shocks.

        A total of means is the sum of its parts. Under `metric="MAE"` it is the median of the sum, which is more
        than the sum of the medians where errors are skewed upwards.

        Parameters
        ----------
        data : DataFrame
            A long pandas or polars frame, as for `predict`. Its history shows how far errors cancel.
        by : str or list of str, default ()
            Static columns, or the segment's. By default, all segments are added up.
        per : str, default "step"
            "step", "horizon", or a pandas frequency such as "W". Only the horizon's steps count, so the first and
            the last period may be partial.
        level, quantiles : optional
            As for `predict`.

        Returns
        -------
        DataFrame
            The `by` columns, the time, and the columns of `predict`. A period is stamped as pandas stamps it, and
            the horizon with its first time.
        """
        long, grid = self._reader(data).read(data)
        return self.total_grid(long, grid, by, per, self._level(level), quantiles)

    def explain(self, data: Any) -> Any:
        """Each forecast, as the sum of its parts.

        Parameters
        ----------
        data : DataFrame
            As for `predict`.

        Returns
        -------
        DataFrame
            The key columns, `forecast`, and columns that add up to it. `base` is the reference level (level, trend
            and season) with every input at its usual value. Each input has a column, which is 0 if the plan left it
            out. `calendar` is holidays and other occasions, `correction` is the model's, and `blend` is what other
            libraries' forecasters add, if there are any.
        """
        return self._reader(data).map_parts(data, self.explain_grid)

    def plot_explanation(self, data: Any, segments: Sequence[Hashable] | None = None) -> "Figure":
        """Draw the parts of `explain` over the horizon.

        Parameters
        ----------
        data : DataFrame
            A long pandas or polars frame, as for `predict`.
        segments : list, optional
            By default, the four with the largest forecasts.
        """
        _, grid = self._reader(data).read(data)
        index = self._future_rows(grid, Whole(), None)
        return plot_parts(grid, index, self.explain_rows(grid, index), segments)

    def check(self, data: Any) -> Check:
        """Replay the times since the fit, and say whether the forecaster has gone stale.

        Of a blend, only our own part is replayed.

        Parameters
        ----------
        data : DataFrame
            A long pandas or polars frame, with the history before the fit and since.

        Returns
        -------
        Check
            With `is_stale`, a table of `findings`, and `sentences`.
        """
        return self.check_grid(self._reader(data).read(data)[1])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted forecaster to one zip file, whole or not at all.

        The default model is kept as plain data, and any other as a pickle. `selection_` is left out.

        Parameters
        ----------
        path : path
            Such as "model.zip".
        """
        check_is_fitted(self)
        save_state(vars(self) | {"_late_errors": None}, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], allow_pickle: bool = False) -> "DirectForecaster":
        """Read what `save` or `tsselect forecast --save-model` wrote. It gives the same forecasts as before.

        Parameters
        ----------
        path : path
            The zip file.
        allow_pickle : bool, default False
            Needed for any model but the default. A pickle can run code, so allow it only for files that you trust.
        """
        state, forecaster = load_state(path, allow_pickle), cls.__new__(cls)
        with naming_damage(path):
            if not isinstance(state["plan_"], FeaturePlan) or not isinstance(state["model_"], PlanModel):
                raise ValueError("it has no plan or no model")
            forecaster.__setstate__(state)
            forecaster.check_params()
        return forecaster

    def _level(self, level: Numbers) -> Numbers:
        return self.level if level is None else level

    def _reader(self, data: Any) -> FeaturePlan:
        """The plan, made to read the inputs that are only watched too, where the data has them."""
        check_is_fitted(self)
        plan, given = self.plan_, set(map(str, getattr(data, "columns", ())))
        watched = given.intersection(self.input_names_).difference(column.name for column in plan.encodings)
        return replace(plan, encodings=(*plan.encodings, *(Input(name, "past_only") for name in sorted(watched))))


def _some_segments(data: Any, keys: Keys) -> Any:
    """Of a Dask frame, in memory."""
    data = data if data.index.name is None or data.index.name in data.columns else data.reset_index()
    segment = find_keys(list(data.columns), keys, is_hint=True).segment
    if segment is not None:
        names = data[segment].drop_duplicates().compute().sort_values()
        data = data[data[segment].isin(list(names.iloc[:: 1 + len(names) // _GATHERED_SEGMENTS]))]
    return data.compute()
