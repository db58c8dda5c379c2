"""What a fitted forecaster does with data that has been read."""

from collections.abc import Sequence
from functools import cache, partial
from hashlib import sha256
from typing import Any, Protocol

import numpy as np

from tsselect._utils.warn import warn
from tsselect.features.bounds import Bounds
from tsselect.features.future import future_rows
from tsselect.features.origins import RowIndex
from tsselect.features.partitions import Whole
from tsselect.features.plan import FeaturePlan
from tsselect.features.reference import Scale
from tsselect.forecast.blend import FittedBlend
from tsselect.forecast.checking.check import check_forecasts
from tsselect.forecast.checking.result import Check
from tsselect.forecast.errors.model import ErrorModel, fit_errors
from tsselect.forecast.explain import BLEND, CORRECTION, explanation
from tsselect.forecast.feeds import feed_problems
from tsselect.forecast.fit_record import FitRecord
from tsselect.forecast.models import as_model
from tsselect.forecast.plan_model import PlanModel
from tsselect.forecast.quantiles import FORECAST, Asked, Numbers
from tsselect.forecast.totals.distribution import forecast_totals
from tsselect.forecast.totals.groups import STEP, find_groups, find_totals
from tsselect.panel.frames import LongFrame
from tsselect.panel.grid import Grid

Forecasts = tuple[np.ndarray, np.ndarray]  # the forecasts, and quantiles x rows


class ReleasedIntervals(Protocol):
    """Those of a forecaster that 0.2.0 pickled."""

    def around(
        self, forecast: np.ndarray, scale: Scale, grid: Grid, index: RowIndex, shares: Sequence[float]
    ) -> np.ndarray: ...


class Fitted:
    """The defaults serve a pickle that lacks those attributes."""

    model: Any
    plan_: FeaturePlan
    model_: PlanModel
    errors_: ErrorModel | None = None
    record_: FitRecord | None = None
    blend_: FittedBlend | None = None
    intervals_: ReleasedIntervals | None = None
    _late_errors: tuple[bytes, ErrorModel] | None = None  # with a digest of the targets that they were learnt from

    @property
    def bounds_(self) -> Bounds:
        return self.plan_.bounds

    @property
    def input_names_(self) -> list[str]:
        """The inputs that the plan reads, and the known ones that are only watched."""
        watched = [] if self.record_ is None else self.record_.inputs
        return list(dict.fromkeys([*(it.name for it in self.plan_.encodings), *(it.name for it in watched)]))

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
        asked, index = Asked.of(level, quantiles), self._future_rows(grid, whole, steps)
        return _frame(long, grid, index, asked.columns(*self.forecast_rows(grid, index, asked.shares, whole.peers)))

    def explain_grid(self, long: LongFrame, grid: Grid, whole: Whole, steps: int | None = None) -> Any:
        """`explain`, on data that has been read."""
        index = self._future_rows(grid, whole, steps)
        return _frame(long, grid, index, self.explain_rows(grid, index, whole.peers))

    def total_grid(
        self,
        long: LongFrame,
        grid: Grid,
        by: Any = (),
        per: str = STEP,
        level: Numbers = None,
        quantiles: Numbers = None,
        steps: int | None = None,
        explain: bool = False,
    ) -> Any:
        """`predict_total`, on data that has been read; with `explain`, also the sums of the forecasts' parts."""
        asked, groups = Asked.of(level, quantiles), find_groups(long, grid, by)
        index, peers = self._future_rows(grid, Whole(), steps), self.plan_.peers(grid)
        totals = find_totals(groups, grid, index, per)
        forecast = partial(self.forecast_rows, grid, peers=peers)
        held_out = partial(self.held_out_rows, grid, peers=peers)
        columns = asked.columns(*forecast_totals(self.plan_, grid, index, totals, asked.shares, forecast, held_out))
        if explain:
            parts = {name: totals.add_up(part) for name, part in self.explain_rows(grid, index, peers).items()}
            parts = {name: part for name, part in parts.items() if name not in groups.by}  # static, so they have none
            parts[CORRECTION] += columns[FORECAST] - parts.pop(FORECAST)
            columns |= {f"{name}_input" if name in columns else name: part for name, part in parts.items()}
        return totals.frame(long, grid, columns)

    def check_grid(self, grid: Grid) -> Check:
        """`check`, on data that has been read."""
        if self.record_ is None:
            raise ValueError("This forecaster is from tsselect 0.2.0, which kept no record of its fit. Fit it again.")
        peers, fitted_to = self.plan_.peers(grid), int(self.record_.last_ticks(grid).max())

        @cache
        def errors() -> ErrorModel:
            return self.errors_ or self._errors(grid.as_of(fitted_to, 0, ()))

        def held_out(index: RowIndex) -> np.ndarray:
            return errors().validation.forecast(grid, index, peers)[0]

        def real(index: RowIndex) -> np.ndarray:
            return self._own_rows(grid, peers, index, ())[0]

        return check_forecasts(self.plan_, self.record_, grid, held_out, real)

    def forecast_rows(
        self, grid: Grid, index: RowIndex, quantiles: Sequence[float] = (), peers: Grid | None = None
    ) -> Forecasts:
        """The forecasts, and quantiles x rows. Each row has its own origin. Every forecast comes from here."""
        if not len(index):
            return self._own_rows(grid, peers, index, quantiles)
        own = partial(self._own_rows, grid, peers or self.plan_.peers(grid))
        if self.blend_ is None:
            return own(index, quantiles)
        forecast, found = self.blend_.mix(self.plan_, grid, index, quantiles, own)
        return self._held_in(grid, index, quantiles, forecast, found)

    def held_out_rows(
        self, grid: Grid, index: RowIndex, quantiles: Sequence[float], peers: Grid | None = None
    ) -> Forecasts:
        """As `forecast_rows`, for rows of the history, by small models that have not seen them."""
        errors, peers = self._errors(grid), peers or self.plan_.peers(grid)
        forecast, is_exact = errors.validation.forecast(grid, index, peers)
        found = errors.quantiles(self.plan_, grid, index, forecast, quantiles, peers)
        return self._held_in(grid, index, quantiles, forecast, np.where(is_exact, forecast, found))

    def explain_rows(self, grid: Grid, index: RowIndex, peers: Grid | None = None) -> dict[str, np.ndarray]:
        """The forecasts, and their parts."""
        parts = explanation(self.plan_, grid, index, lambda it: self._own_rows(it, peers, index, ())[0], peers)
        if self.blend_ is None:
            return parts
        blended = self.forecast_rows(grid, index, (), peers)[0]
        return parts | {FORECAST: blended, BLEND: blended - parts[FORECAST]}

    def _future_rows(self, grid: Grid, whole: Whole, steps: int | None) -> RowIndex:
        plan = self.plan_
        steps = steps or plan.horizon
        problems = feed_problems(plan, self.record_, grid, whole.end, steps)
        try:
            index = future_rows(grid, steps, plan.known_inputs, whole.end, whole.last_row)
        except ValueError as error:  # one of the problems may be its cause
            raise ValueError(" ".join([str(error), *problems])) from None
        if problems:
            warn(f"The data may be broken. {' '.join(problems)}")
        return index

    def _own_rows(self, grid: Grid, peers: Grid | None, index: RowIndex, quantiles: Sequence[float]) -> Forecasts:
        """Without the blend."""
        if not len(index):
            return np.empty(0), np.empty((len(quantiles), 0))
        forecast, scale = self.model_.predict(grid, index, peers)
        forecast = self.bounds_.clip(forecast, grid, index.segment)
        if not len(quantiles):
            return forecast, np.empty((0, len(index)))
        if self.intervals_ is not None:
            found = self.intervals_.around(forecast, scale, grid, index, quantiles)
        else:
            found = self._errors(grid).quantiles(self.plan_, grid, index, forecast, quantiles, peers)
            found = np.where(scale.size == 0, forecast, found)  # closed, or a series that has never moved
        return self._held_in(grid, index, quantiles, forecast, found)

    def _held_in(
        self, grid: Grid, index: RowIndex, quantiles: Sequence[float], forecast: np.ndarray, found: np.ndarray
    ) -> Forecasts:
        """Within the bounds and, if the forecast is the median, each on its own side of that."""
        if self.plan_.metric == "MAE":
            share = np.array(quantiles, dtype=float)[:, None]
            found = np.clip(found, np.where(share >= 0.5, forecast, -np.inf), np.where(share <= 0.5, forecast, np.inf))
        within = self.bounds_.clip(np.vstack([forecast, found]), grid, index.segment)
        return within[0], within[1:]

    def _errors(self, grid: Grid) -> ErrorModel:
        """Those of the fit. If it learnt none, they are learnt from this grid, once for the same targets."""
        if self.errors_ is not None:
            return self.errors_
        digest, late = sha256(np.ascontiguousarray(grid.target).data).digest(), self._late_errors
        if late is None or late[0] != digest:
            late = self._late_errors = digest, fit_errors(self.plan_, as_model(self.model), self.model_, grid)
        return late[1]


def _frame(long: LongFrame, grid: Grid, index: RowIndex, columns: dict[str, np.ndarray]) -> Any:
    return long.result(grid.segments.take(index.segment), grid.timeline.stamps.take(index.tick), columns)
