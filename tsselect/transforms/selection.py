"""Any selector as an ETNA transform."""

import warnings
from dataclasses import dataclass
from typing import Any

import pandas as pd
from etna.datasets import TSDataset
from etna.distributions import BaseDistribution, IntDistribution

from tsselect.panel.names import listed
from tsselect.panel.threads import thread_count
from tsselect.panel.wide import TARGET, dataset_frame, from_dataset, last_values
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
        given = sorted(set(roles.outside) & set(ts.regressors))
        panel = from_dataset(ts, [*roles.candidates, *given], thread_count(selector.n_jobs))
        selection = selector.select(panel, panel.positions(given))
        selection.passed_through += roles.outside
        selection.reasons |= dict.fromkeys(roles.outside, "outside features_to_use")
        selection.reasons |= dict.fromkeys(roles.unknown, "not known in advance")
        self.selection_ = selection
        self.last_timestamp_ = dataset_frame(ts).index[-1]
        self._remember_dropped(list({*roles.candidates, *roles.unknown} - set(selection.kept)))
        return self

    def transform(self, ts: TSDataset) -> TSDataset:
        self._require_fitted()
        self._require_present(ts, self.selection_.features)
        self._warn_of_gaps_ahead(ts)
        return self._drop(ts)

    def _warn_of_gaps_ahead(self, ts: TSDataset) -> None:
        frame = dataset_frame(ts)
        last = frame.index[-1]
        if type(last) is type(self.last_timestamp_) and last <= self.last_timestamp_:
            return
        features = self.selection_.features
        missing = pd.isna(last_values(frame, [TARGET, *features]))
        short = [name for name, gaps in zip(features, missing[1:], strict=True) if gaps.any()]
        # Past the training data, a known target means later history, not a forecast; unless an imputer filled it.
        if short and (missing[0].all() or missing[1:].all(axis=1).any()):
            warnings.warn(
                f"Selected features are missing over the forecast horizon: {listed(short)}. "
                "A lag must be at least as long as the horizon, and a regressor must be known that far ahead.",
                stacklevel=3,
            )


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
