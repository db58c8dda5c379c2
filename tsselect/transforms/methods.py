"""The named transforms. Their arguments keep the names and order of ETNA's own."""

from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar

from etna.distributions import BaseDistribution, CategoricalDistribution

from tsselect._utils.docs import documented
from tsselect._utils.names import FeatureNames
from tsselect.kernels.aggregation import MODES
from tsselect.models.estimators import NAMED_MODELS, named_model
from tsselect.selectors.auto import AutoSelector
from tsselect.selectors.base import Selector
from tsselect.selectors.gale_shapley import GaleShapleySelector
from tsselect.selectors.groups import Groups
from tsselect.selectors.mrmr import MRMRSelector
from tsselect.selectors.tree import TreeSelector
from tsselect.transforms.selection import SelectingTransform, top_k_range


@dataclass(eq=False, repr=False, kw_only=True)
class MethodTransform(SelectingTransform):
    """Hands each argument to the selector's argument of the same name."""

    _selector_class: ClassVar[type[Selector]]

    groups: Groups | None = None
    n_jobs: int | None = None

    def _selector(self) -> Selector:
        shared = {field.name for field in fields(self)} & {field.name for field in fields(self._selector_class)}
        return self._selector_class(**{name: getattr(self, name) for name in shared})

    def set_params(self, **params: Any) -> Any:
        model = getattr(self, "model", None)
        if isinstance(model, str) and "model" not in params and any(name.startswith("model.") for name in params):
            return super().set_params(model=named_model(model)).set_params(**params)
        return super().set_params(**params)

    def params_to_tune(self) -> dict[str, BaseDistribution]:
        return top_k_range(self.top_k)


@documented
@dataclass(eq=False, repr=False)
class TreeFeatureSelectionTransform(MethodTransform):
    """`TreeSelector` as an ETNA transform: the most important features of one model of all segments.

    Parameters
    ----------
    {model}
    {top_k}
    {max_rows}
    {random_state}
    {transform_parameters}

    Attributes
    ----------
    {transform_attributes}

    Examples
    --------
    >>> import tsselect
    >>> ts = tsselect.to_tsdataset(tsselect.make_sales(), known_future=["promotion", "weekend", "noise"])
    >>> tsselect.TreeFeatureSelectionTransform(top_k=2).fit_transform(ts).features
    ['promotion', 'target', 'weekend']
    """

    _selector_class: ClassVar[type[Selector]] = TreeSelector

    model: Any = None
    top_k: int = TreeSelector.top_k
    features_to_use: FeatureNames = "all"
    _: KW_ONLY
    max_rows: int | None = TreeSelector.max_rows
    random_state: Any = TreeSelector.random_state

    def params_to_tune(self) -> dict[str, BaseDistribution]:
        return {"model": CategoricalDistribution([None, *NAMED_MODELS]), **super().params_to_tune()}


@documented
@dataclass(eq=False, repr=False)
class GaleShapleyFeatureSelectionTransform(MethodTransform):
    """`GaleShapleySelector` as an ETNA transform: features matched to segments.

    Parameters
    ----------
    {table_parameters}
    {top_k}
    {use_rank}
    {transform_parameters}

    Attributes
    ----------
    {transform_attributes}

    Examples
    --------
    >>> import tsselect
    >>> ts = tsselect.to_tsdataset(tsselect.make_sales(), known_future=["promotion", "weekend", "noise"])
    >>> tsselect.GaleShapleyFeatureSelectionTransform(top_k=2).fit_transform(ts).features
    ['promotion', 'target', 'weekend']
    """

    _selector_class: ClassVar[type[Selector]] = GaleShapleySelector

    relevance_table: Any = None
    top_k: int = GaleShapleySelector.top_k
    features_to_use: FeatureNames = "all"
    use_rank: bool = GaleShapleySelector.use_rank
    _: KW_ONLY
    model: Any = None
    relevance_params: dict[str, Any] | None = None

    def params_to_tune(self) -> dict[str, BaseDistribution]:
        return {**super().params_to_tune(), "use_rank": CategoricalDistribution([False, True])}


@documented
@dataclass(eq=False, repr=False)
class MRMRFeatureSelectionTransform(MethodTransform):
    """`MRMRSelector` as an ETNA transform: features that are relevant and unlike each other.

    Parameters
    ----------
    {table_parameters}
    {top_k}
    {mrmr_parameters}
    {transform_parameters}

    Attributes
    ----------
    {transform_attributes}

    Examples
    --------
    >>> import tsselect
    >>> ts = tsselect.to_tsdataset(tsselect.make_sales(), known_future=["promotion", "weekend", "noise"])
    >>> tsselect.MRMRFeatureSelectionTransform(top_k=2).fit_transform(ts).features
    ['promotion', 'target', 'weekend']
    """

    _selector_class: ClassVar[type[Selector]] = MRMRSelector

    relevance_table: Any = None
    top_k: int = MRMRSelector.top_k
    features_to_use: FeatureNames = "all"
    fast_redundancy: bool = MRMRSelector.fast_redundancy
    drop_zero: bool = MRMRSelector.drop_zero
    relevance_aggregation_mode: str = MRMRSelector.relevance_aggregation_mode
    redundancy_aggregation_mode: str = MRMRSelector.redundancy_aggregation_mode
    atol: float | None = None
    _: KW_ONLY
    model: Any = None
    scheme: str = MRMRSelector.scheme
    relevance_params: dict[str, Any] | None = None

    def params_to_tune(self) -> dict[str, BaseDistribution]:
        return {
            **super().params_to_tune(),
            "relevance_aggregation_mode": CategoricalDistribution(list(MODES)),
            "redundancy_aggregation_mode": CategoricalDistribution(list(MODES)),
        }


@documented
@dataclass(eq=False, repr=False)
class AutoFeatureSelectionTransform(MethodTransform):
    """`AutoSelector` as an ETNA transform: the features and their number, by validation in time.

    Parameters
    ----------
    {auto_parameters}
    {transform_parameters}

    Attributes
    ----------
    {transform_attributes}

    Examples
    --------
    >>> import tsselect
    >>> ts = tsselect.to_tsdataset(tsselect.make_sales(), known_future=["promotion", "weekend", "noise"])
    >>> tsselect.AutoFeatureSelectionTransform(7, top_k=2).fit_transform(ts).features
    ['promotion', 'target', 'weekend']
    """

    _selector_class: ClassVar[type[Selector]] = AutoSelector

    horizon: int
    top_k: int | None = AutoSelector.top_k
    features_to_use: FeatureNames = "all"
    _: KW_ONLY
    n_folds: int = AutoSelector.n_folds
    cv: Any = None
    max_rows: int | None = AutoSelector.max_rows
    random_state: Any = AutoSelector.random_state
    progress: bool = AutoSelector.progress
