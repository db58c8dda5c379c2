"""The feature search as an ETNA transform."""

import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd
from etna.datasets import TSDataset
from etna.distributions import BaseDistribution, IntDistribution

from tsselect._utils.docs import documented
from tsselect._utils.names import as_names, listed, require_names
from tsselect._utils.warn import warn
from tsselect.features.future import horizon_rows, require_known
from tsselect.features.origins import every_row
from tsselect.features.plan import LEVEL, SIZE, FeaturePlan
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid
from tsselect.panel.wide import TARGET, dataset_features, dataset_frame, dataset_grid, future_steps
from tsselect.search.metric_choice import AUTO
from tsselect.search.search import TOP_K, FeatureSearch
from tsselect.selectors.base import Selector
from tsselect.selectors.selection import Selection
from tsselect.transforms.components import keep_level_apart
from tsselect.transforms.dropping import DroppingTransform
from tsselect.transforms.gaps import is_number
from tsselect.transforms.roles import require_named_regressors


@documented
@dataclass(eq=False, repr=False)
class FeatureSearchTransform(DroppingTransform):
    """Replace the dataset's columns by the features that a search finds. With a model, it is a whole pipeline.

    The dataset's regressors are the inputs known in advance, and its other columns those known only afterwards.
    The target is expressed against a reference level, which travels in the columns `reference_level` and
    `reference_size` until `inverse_transform` brings the forecast back to the target's units.

    Parameters
    ----------
    {search_parameters}
    plan : FeaturePlan or path, optional
        A plan to use as it is, in place of searching.
    {return_features}

    Attributes
    ----------
    plan_ : FeaturePlan
        The chosen features and reference level.
    selection_ : Selection or None
        All candidates, with why each was kept or dropped.

    Examples
    --------
    >>> from etna.models import CatBoostMultiSegmentModel
    >>> from etna.pipeline import Pipeline
    >>> import tsselect
    >>> ts = tsselect.to_tsdataset(tsselect.make_sales(), known_future=["promotion", "weekend", "noise"])
    >>> model = CatBoostMultiSegmentModel(iterations=50, allow_writing_files=False)
    >>> Pipeline(model, [tsselect.FeatureSearchTransform(7)], 7).fit(ts).forecast().size()[:2]
    (7, 3)
    """

    horizon: int
    top_k: int | None = TOP_K
    _: KW_ONLY
    holidays: Iterable[str] = ()
    metric: str = AUTO
    signs: dict[str, int] | None = None
    selector: Selector | str | None = None
    plan: FeaturePlan | str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        self.holidays = as_names(self.holidays)
        self._search(list(self.signs or ())).check_params()
        if not isinstance(self.plan, FeaturePlan | str | os.PathLike | None):
            raise TypeError(f"plan must be a FeaturePlan or the path of one; got {type(self.plan).__name__}.")

    @property
    def in_column(self) -> list[str]:
        # Tells `make_future` that these are meant to change.
        return [TARGET, *(self.dropped_ or ())]

    @property
    def selected_features(self) -> list[str]:
        """The features, best first; empty before `fit`."""
        return [] if self.dropped_ is None else self.names_

    def _search(self, known: list[str]) -> FeatureSearch:
        return FeatureSearch(
            self.horizon,
            self.top_k,
            known_future=known,
            holidays=self.holidays,
            metric=self.metric,
            signs=self.signs,
            selector=self.selector,
        )

    def fit(self, ts: TSDataset) -> "FeatureSearchTransform":
        """Search, or check that the dataset suits the given plan.

        Parameters
        ----------
        ts : TSDataset
            It is not changed.
        """
        require_named_regressors(ts)
        features, selection = dataset_features(ts), None
        if taken := {LEVEL, SIZE}.intersection(features):
            raise ValueError(f"The dataset already has {listed(sorted(taken))}. A pipeline takes one search.")
        if self.plan is None:
            search, grid = self._search(list(ts.regressors)), dataset_grid(ts, features)
            if grid.end < 0:
                raise ValueError("The target has no values.")
            plan, selection = search.find_plan(grid, Keys("timestamp", "segment", TARGET))
        else:
            plan = self.plan if isinstance(self.plan, FeaturePlan) else FeaturePlan.load(self.plan)
            self._check_plan(plan, ts)
        self.plan_: FeaturePlan = plan
        self.selection_: Selection | None = selection
        # ETNA cannot forecast once a column of labels or flags has become one of numbers, so that takes a new name.
        own = dataset_frame(ts)[ts.segments[0]]
        self.names_ = [f"{name}_number" if name in own and not is_number(own[name]) else name for name in plan.features]
        self._remember_dropped(ts, features)
        return self

    def _check_plan(self, plan: FeaturePlan, ts: TSDataset) -> None:
        require_names([column.name for column in plan.encodings], dataset_features(ts), "The plan")
        if plan.horizon < self.horizon:
            raise ValueError(f"The plan was made for a horizon of {plan.horizon}, which is less than {self.horizon}.")
        own = dataset_grid(ts, []).timeline.frequency
        if own.days != plan.frequency.days and not (own.days and plan.frequency.steps_in(own.days) == 1):
            raise ValueError(
                f"The plan is for the frequency {plan.frequency.alias!r}, but the dataset's is {own.alias!r}."
            )
        if unknown := [column.name for column in plan.known_inputs if column.name not in ts.regressors]:
            raise ValueError(f"The plan needs {listed(unknown)} in advance. List them in the dataset's known_future.")

    def transform(self, ts: TSDataset) -> TSDataset:
        """Put the features in place of the dataset's columns, and express the target against the reference level.

        Parameters
        ----------
        ts : TSDataset
            It is changed in place.
        """
        self._require_fitted()
        inputs = [column.name for column in self.plan_.encodings]
        self._require_columns(ts, inputs)
        steps = future_steps(ts)
        values = self._columns(dataset_grid(ts, inputs), len(ts.timestamps) - 1 - steps, steps)
        self._drop(ts)
        if others := dataset_features(ts):  # columns that `fit` did not see would only cost the model rows
            ts.drop_features(others)
        ts.update_features_from_pandas(_wide(ts, {TARGET: values.pop(TARGET)}))
        ts.add_features_from_pandas(_wide(ts, values), regressors=self.get_regressors_info())
        ts.regressors.sort()
        return ts

    def _columns(self, grid: Grid, end: int, steps: int) -> dict[str, np.ndarray]:
        """A value for each cell; those after the tick `end` are the future."""
        plan, is_future = self.plan_, grid.ticks > end
        grid.target[is_future] = np.nan  # an imputer before us may have filled it
        if steps > plan.horizon:
            warn(
                f"The last {steps} timestamps have no target, "
                f"but the features were made for a horizon of {plan.horizon}."
            )
        if steps and plan.known_inputs:
            segments = np.arange(len(grid.segments))
            cure = "A lag must be at least the horizon, and a regressor of the dataset must go on over it."
            require_known(grid, horizon_rows(segments, np.full(len(segments), end), steps), plan.known_inputs, cure)
        index, has_history = every_row(plan.without_effects(grid), plan.horizon, plan.warm_up, end, plan.draws_by)
        (table,) = plan.tables(grid, index, plan.references[:1], is_future)
        # A segment's first value, and that of a closed day, has nothing to be set against but itself.
        is_first = (~has_history | (table.scale.size == 0)) & ~np.isnan(grid.target)
        level, size = np.where(is_first, grid.target, table.scale.level), np.where(is_first, 0, table.scale.size)
        target = np.where(is_first, 0, plan.references[0].at(level, size).to_model(grid.target))
        return dict(zip(self.names_, table.x.T, strict=True)) | {LEVEL: level, SIZE: size, TARGET: target}

    def inverse_transform(self, ts: TSDataset) -> TSDataset:
        """Bring the target and its intervals back to their own units, and put the dataset's own columns back.

        Parameters
        ----------
        ts : TSDataset
            It is changed in place.
        """
        dropped, present = self._require_fitted(), set(dataset_features(ts))

        def column(name: str) -> np.ndarray:
            return ts.to_pandas(features=[name]).sort_index(axis=1).to_numpy(dtype=float).T.ravel()

        reference = pd.DataFrame(
            {name: column(name) if name in present else np.nan for name in (LEVEL, SIZE)},
            range(ts.size()[0] * len(ts.segments)),
        )
        if reference.isna().any(axis=None):
            raise ValueError(f"A later transform removed {LEVEL!r} or {SIZE!r}, which the forecast needs. Keep them.")
        names = [TARGET, *ts.prediction_intervals_names]
        ts.update_features_from_pandas(
            _wide(ts, {name: self.plan_.to_target(reference, column(name)) for name in names})
        )
        keep_level_apart(ts, _wide(ts, {LEVEL: reference[LEVEL].to_numpy()}), LEVEL)
        ts.drop_features([LEVEL, SIZE, *present.intersection(dropped)])
        return super().inverse_transform(ts)

    def get_regressors_info(self) -> list[str]:
        self._require_fitted()
        return [*self.names_, LEVEL, SIZE]

    def params_to_tune(self) -> dict[str, BaseDistribution]:
        return {} if self.plan is not None else {"top_k": IntDistribution(low=5, high=max(50, self.top_k or 0))}


def _wide(ts: TSDataset, values: dict[str, np.ndarray]) -> pd.DataFrame:
    """From arrays that hold one segment after another."""
    segments = sorted(ts.segments)
    columns = pd.MultiIndex.from_product([segments, list(values)], names=["segment", "feature"])
    cells = np.stack([column.reshape(len(segments), -1) for column in values.values()], axis=1, dtype=float)
    return pd.DataFrame(cells.reshape(len(columns), -1).T, ts.timestamps, columns, copy=False)
