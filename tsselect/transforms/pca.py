"""Principal components in place of the features."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd
from etna.datasets import TSDataset
from etna.distributions import BaseDistribution, FloatDistribution

from tsselect._utils.checks import check_count
from tsselect._utils.docs import documented
from tsselect._utils.names import FeatureNames, listed
from tsselect._utils.threads import thread_count
from tsselect._utils.warn import warn
from tsselect.kernels.components import principal_axes, project
from tsselect.panel.panel import Panel
from tsselect.panel.wide import dataset_features, from_dataset
from tsselect.relevance.candidates import screen
from tsselect.relevance.exclusion import Exclusion
from tsselect.transforms.dropping import DroppingTransform
from tsselect.transforms.roles import assign_roles, normalise_names
from tsselect.transforms.selection import top_k_range


@documented
@dataclass(eq=False, repr=False)
class PCATransform(DroppingTransform):
    """Replace numeric features by their first components, fitted on all segments together.

    Categories and columns that only tell segments apart pass through. The components are known in advance if all their
    inputs are.

    Parameters
    ----------
    n_components : int or float
        A count, or a share of the variance between 0 and 1.
    {features_to_use}
    standardize : bool, default True
        Whether each feature is first divided by its deviation.
    out_column : str, default "pca"
        The components are called this, then `_0`, `_1` and so on.
    {return_features}

    Attributes
    ----------
    explained_variance_ratio_ : ndarray
        Each component's share.

    Examples
    --------
    >>> import tsselect
    >>> ts = tsselect.to_tsdataset(tsselect.make_sales(), known_future=["promotion", "weekend", "noise"])
    >>> tsselect.PCATransform(2).fit_transform(ts).features
    ['pca_0', 'pca_1', 'target']
    """

    n_components: int | float
    features_to_use: FeatureNames = "all"
    _: KW_ONLY
    standardize: bool = True
    out_column: str = "pca"

    def __post_init__(self) -> None:
        self.features_to_use = normalise_names(self.features_to_use)
        if not self._is_share:
            check_count(self.n_components, "n_components", least=1)

    @property
    def _is_share(self) -> bool:
        return isinstance(self.n_components, float | np.floating) and 0 < self.n_components < 1

    def fit(self, ts: TSDataset) -> "PCATransform":
        roles = assign_roles(ts, self.features_to_use)
        panel = from_dataset(ts, roles.candidates, thread_count())
        candidates = screen(panel, uses_target=False)
        candidates.require_evidence()
        features = np.array([at for at in candidates.features if _is_numeric(panel, at)], dtype=np.int64)
        if not len(features):
            raise ValueError("PCATransform found no numeric feature that varies.")
        inputs = [panel.features[at] for at in features]
        unusable = [name for name, reason in candidates.excluded.items() if reason is not Exclusion.STATIC]
        dropped = [*inputs, *unusable, *roles.unknown]
        values = _values(panel, features)
        known = np.isfinite(panel.target)
        mean, scale, axes, shares = principal_axes(values if known.all() else values[:, known], self.standardize)
        count = int(np.searchsorted(np.cumsum(shares), self.n_components) + 1 if self._is_share else self.n_components)
        outputs = [f"{self.out_column}_{number}" for number in range(min(count, len(axes)))]
        if taken := sorted(set(outputs) & set(dataset_features(ts))):
            raise ValueError(f"The dataset already has {listed(taken)}. Choose another out_column.")
        unknown = sorted(set(inputs) - set(ts.regressors))
        if 0 < len(unknown) < len(inputs):
            warn(f"Models will ignore the components: {listed(unknown)} is not known in advance.")
        self.inputs_ = inputs
        self.outputs_ = outputs
        self.mean_ = mean
        self.scale_ = scale
        self.components_, self.explained_variance_ratio_ = axes[:count], shares[:count]
        self.known_in_advance_ = not unknown
        self._remember_dropped(ts, dropped)
        return self

    def transform(self, ts: TSDataset) -> TSDataset:
        self._require_fitted()
        self._require_columns(ts, self.inputs_)
        self._check_horizon(ts, self.inputs_)
        panel = from_dataset(ts, self.inputs_, thread_count())
        scaled = (_values(panel, np.arange(len(self.inputs_))) - self.mean_[:, None]) / self.scale_[:, None]
        columns = pd.MultiIndex.from_product([self.outputs_, panel.segments], names=["feature", "segment"]).swaplevel()
        components = pd.DataFrame(project(scaled, self.components_).reshape(len(columns), -1).T, ts.timestamps, columns)
        self._drop(ts).add_features_from_pandas(components, regressors=self.get_regressors_info())
        ts.regressors.sort()
        return ts

    def get_regressors_info(self) -> list[str]:
        self._require_fitted()
        return list(self.outputs_) if self.known_in_advance_ else []

    def params_to_tune(self) -> dict[str, BaseDistribution]:
        if self._is_share:
            return {"n_components": FloatDistribution(0.5, 0.99)}
        return top_k_range(self.n_components, "n_components")


def _is_numeric(panel: Panel, feature: int) -> bool:
    """ETNA stores flags and one-hot columns as categories of 0 and 1."""
    dtype = panel.category_dtypes.get(feature)
    return dtype is None or set(dtype.categories) <= {0, 1}


def _values(panel: Panel, features: np.ndarray) -> np.ndarray:
    block = panel.block(features)
    values = block.values[block.raw]
    for row, feature in enumerate(features.tolist()):
        if feature in panel.category_dtypes:  # a code's meaning depends on which labels this dataset happens to hold
            labels = np.append(panel.category_dtypes[feature].categories.to_numpy(dtype=float), np.nan)
            values[row] = labels[np.nan_to_num(values[row], nan=-1).astype(int)]
    return values
