"""Any selector as an ETNA transform."""

from dataclasses import dataclass
from typing import Any

from etna.datasets import TSDataset
from etna.distributions import BaseDistribution, IntDistribution

from tsselect._utils.threads import thread_count
from tsselect.panel.wide import from_dataset
from tsselect.selectors.base import Selector
from tsselect.selectors.fixed import FixedSelector
from tsselect.selectors.selection import Selection
from tsselect.transforms.dropping import DroppingTransform
from tsselect.transforms.roles import FeatureNames, assign_roles, normalise_names


class SelectingTransform(DroppingTransform):
    """After `fit`, `selected_features` lists the picks in order and `selection_` says why."""

    features_to_use: FeatureNames
    selection_: Selection

    def __post_init__(self) -> None:
        self.features_to_use = normalise_names(self.features_to_use)
        self._selector().check_params()

    def _selector(self) -> Selector:
        raise NotImplementedError

    @property
    def selected_features(self) -> list[str]:
        return [] if self.dropped_ is None else list(self.selection_.features)

    def fit(self, ts: TSDataset) -> "SelectingTransform":
        selector = self._selector()
        roles = assign_roles(ts, self.features_to_use, known_only=not isinstance(selector, FixedSelector))
        forced = sorted(set(roles.outside) & set(ts.regressors))
        panel = from_dataset(ts, [*roles.candidates, *forced], thread_count(selector.n_jobs))
        selection = selector.select(panel, panel.positions(forced))
        selection.passed_through += roles.outside
        selection.reasons |= dict.fromkeys(roles.outside, "outside features_to_use")
        selection.reasons |= dict.fromkeys(roles.unknown, "not known in advance")
        self.selection_ = selection
        self._remember_dropped(ts, list({*roles.candidates, *roles.unknown} - set(selection.kept)))
        return self

    def transform(self, ts: TSDataset) -> TSDataset:
        self._require_fitted()
        self._check_inputs(ts, self.selection_.features)
        return self._drop(ts)


def top_k_range(top_k: Any, name: str = "top_k") -> dict[str, BaseDistribution]:
    return {name: IntDistribution(low=1, high=int(top_k))} if top_k else {}


@dataclass(eq=False, repr=False)
class FeatureSelectionTransform(SelectingTransform):
    """Put any of tsselect's selectors into an ETNA pipeline. The selector itself is never changed."""

    selector: Selector
    features_to_use: FeatureNames = "all"

    def _selector(self) -> Selector:
        if not isinstance(self.selector, Selector):
            raise TypeError(f"selector must be one of tsselect's, such as MRMRSelector(); got {self.selector!r}.")
        return self.selector

    def params_to_tune(self) -> dict[str, BaseDistribution]:
        return top_k_range(getattr(self.selector, "top_k", None), "selector.top_k")
