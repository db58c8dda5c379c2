"""Write the candidates, then let a selector choose among them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from sklearn.base import BaseEstimator

from tsselect._utils.checks import check_choice, check_count
from tsselect._utils.docs import documented
from tsselect._utils.names import as_names, listed, require_names
from tsselect.features.base import Feature
from tsselect.features.bounds import Bounds
from tsselect.features.inputs import KnownInput
from tsselect.features.plan import FeaturePlan
from tsselect.panel.frames import Keys, LongFrame
from tsselect.panel.grid import Grid, read_grid
from tsselect.panel.occasions import check_countries
from tsselect.panel.timeline import Frequency
from tsselect.search.metric_choice import AUTO, METRIC_CHOICES
from tsselect.search.pool import Pool, Task, build_pool
from tsselect.search.shortlist import Shortlist, with_left_out
from tsselect.selectors.auto import AutoSelector
from tsselect.selectors.base import Selector
from tsselect.selectors.fixed import FixedSelector
from tsselect.selectors.selection import Selection

TOP_K = 25
PASSTHROUGH = "passthrough"
_FOLDS = 3


@documented
@dataclass(eq=False, repr=False)
class FeatureSearch(BaseEstimator):
    """Write candidate features for a forecast, and keep those that validation in time supports.

    Parameters
    ----------
    {search_parameters}
    known_future : list of str, default ()
        The columns that are known over the horizon. All others are known only afterwards, or never change.
    freq : str, optional
        A pandas frequency, or the step of integer time. By default it is told from the timestamps.
    features : list of Feature, default ()
        Features of your own, to compete with the others.
    {cv}
    {key_columns}

    Attributes
    ----------
    plan_ : FeaturePlan
        The effects, the chosen features and the reference level.
    selection_ : Selection
        All candidates, with why each was kept or dropped, and why each unused input was left out.

    Examples
    --------
    >>> import tsselect
    >>> sales = tsselect.make_sales()
    >>> search = tsselect.FeatureSearch(horizon=7, top_k=10, known_future=["promotion"], holidays=["US"]).fit(sales)
    >>> len(search.plan_.features) <= 10, search.plan_.inputs["known_future"]
    (True, ['promotion'])
    """

    horizon: int
    top_k: int | None = TOP_K
    _: KW_ONLY
    known_future: Iterable[str] = ()
    holidays: Iterable[str] = ()
    metric: str = AUTO
    signs: Mapping[str, int] | None = None
    selector: Selector | str | None = None
    freq: str | int | None = None
    features: Sequence[Feature] = ()
    cv: Any = None
    time_col: Hashable | None = None
    segment_col: Hashable | None = None
    target_col: Hashable | None = None

    def check_params(self) -> None:
        check_count(self.horizon, "horizon", least=1)
        check_count(self.top_k, "top_k", least=1, optional=True)
        check_choice(self.metric, "metric", METRIC_CHOICES)
        check_countries(as_names(self.holidays))
        if isinstance(self.selector, Selector):
            self.selector.check_params()
        elif self.selector not in (None, PASSTHROUGH):
            raise TypeError(f"selector must be one of tsselect's, such as MRMRSelector(); got {self.selector!r}.")
        if not all(isinstance(feature, Feature) for feature in self.features):
            raise TypeError(f"features must be a list of Feature objects; got {self.features!r}.")
        if self.signs is not None:
            self._check_signs(self.signs)

    def _check_signs(self, signs: Any) -> None:
        if not isinstance(signs, Mapping) or any(isinstance(it, bool) or it not in (1, -1) for it in signs.values()):
            raise ValueError(f"signs must map inputs to 1 or -1, such as {{'price': -1}}; got {signs!r}.")
        if unknown := [name for name in signs if name not in as_names(self.known_future)]:
            raise ValueError(f"signs names {listed(unknown)}, which known_future must name too.")
        if read := [name for feature in self.features for name in feature.columns if name in signs]:
            raise ValueError(f"A feature of your own reads {listed(read)}, so no forecast could be held to its sign.")

    def fit(self, data: Any) -> "FeatureSearch":
        """Search.

        Parameters
        ----------
        data : DataFrame
            A long pandas or polars frame. Rows after the last observed target play no part.
        """
        long, grid = self.read(data)
        self.plan_, self.selection_ = self.find_plan(grid, long.keys)
        return self

    @property
    def keys(self) -> Keys:
        return Keys(self.time_col, self.segment_col, self.target_col)

    def read(self, data: Any) -> tuple[LongFrame, Grid]:
        self.check_params()
        long = LongFrame(data, self.keys)
        require_names(as_names(self.known_future), long.inputs, "known_future")
        frequency = None if self.freq is None else Frequency.named(self.freq)
        return long, read_grid(long, int(self.horizon), frequency, finds_closed=True)

    def pool(self, grid: Grid, keys: Keys, bounds: Bounds | None = None) -> Pool:
        task = Task(
            horizon=int(self.horizon),
            known=as_names(self.known_future),
            countries=tuple(as_names(self.holidays)),
            metric=self.metric,
            signs={name: int(sign) for name, sign in (self.signs or {}).items()},
            own_features=self.features,
            cv=self.cv,
            bounds=bounds or Bounds(),
        )
        return build_pool(grid, keys, task)

    def find_plan(self, grid: Grid, keys: Keys, bounds: Bounds | None = None) -> tuple[FeaturePlan, Selection]:
        return self.choose(self.pool(grid, keys, bounds))

    def choose(self, pool: Pool) -> tuple[FeaturePlan, Selection]:
        is_named = self.selector == PASSTHROUGH or isinstance(self.selector, FixedSelector)
        doubted = {} if is_named else pool.doubted
        if doubted:
            pool = pool.keeping(pool.plan.keeping([name for name in pool.plan.features if name not in doubted]))
        selection = self._shortlist(pool.plan).select(pool.panel)
        plan = pool.plan.keeping(selection.features)
        return plan, with_left_out(selection, doubted, dict(plan.left_out))

    def _shortlist(self, plan: FeaturePlan) -> Shortlist:
        reference, simplest = plan.references[0], plan.features[0]
        note = f"{reference.sentence(plan.frequency)} {plan.note}".strip()
        if isinstance(self.selector, Selector):
            return Shortlist(self.selector, self.top_k, simplest, note=note)
        if self.selector == PASSTHROUGH:
            return Shortlist(FixedSelector(plan.features), None, simplest, note=note)
        # An input that the reference level leans on is kept beside it, so that the model can correct its effect.
        inputs = [KnownInput(name) for name in reference.level.columns]
        companions = [column.name for column in plan.columns if column.feature in inputs]
        selector = AutoSelector(plan.horizon, self.top_k, n_folds=_FOLDS, cv=self.cv, progress=False)
        return Shortlist(selector, self.top_k, simplest, companions, note)
