"""Any selector as an ETNA transform."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from etna.datasets import TSDataset
from etna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from tsselect._utils.docs import documented
from tsselect._utils.names import FeatureNames, as_names
from tsselect._utils.threads import thread_count
from tsselect.features.plan import LEVEL, SIZE
from tsselect.panel.wide import dataset_features, from_dataset
from tsselect.relevance.exclusion import Exclusion
from tsselect.selectors.base import Selector
from tsselect.selectors.fixed import FixedSelector
from tsselect.selectors.selection import Selection
from tsselect.selectors.with_table import TableSelector
from tsselect.transforms.dropping import DroppingTransform
from tsselect.transforms.gaps import filled_columns, warn_of_lost_rows
from tsselect.transforms.roles import assign_roles, normalise_names

_USUAL_MOST = 50
# For selectors that take no top_k, the setting that decides how much they keep.
_RANGES = {"max_correlation": (0.7, 0.99), "max_missing": (0.1, 0.9), "min_wins": (0.5, 1.0)}


class SelectingTransform(DroppingTransform):
    """After `fit`, `selected_features` lists the picks in order and `selection_` says why."""

    features_to_use: FeatureNames
    selection_: Selection
    ignored_: Sequence[str] = ()  # kept, but not known in advance

    @property
    def in_column(self) -> list[str]:
        # Tells `make_future` that these are meant to change.
        return [] if self.dropped_ is None else list(self.selection_.blank_values)

    def __post_init__(self) -> None:
        self.features_to_use = normalise_names(self.features_to_use)
        self._selector().check_params()

    def _selector(self) -> Selector:
        raise NotImplementedError

    @property
    def selected_features(self) -> list[str]:
        """The picks in order; empty before `fit`. As in ETNA, assign to it to keep other columns."""
        return [] if self.dropped_ is None else self.selection_.features

    @selected_features.setter
    def selected_features(self, names: FeatureNames) -> None:
        if self.dropped_ is None:
            self.selection_ = Selection.of(as_names(names))
            self.dropped_ = []
            self.last_timestamp_ = None
        else:
            self.selection_ = replace(self.selection_, features=as_names(names))

    @property
    def greater_is_better(self) -> bool:
        """The direction of the relevance table, as ETNA's transforms have it."""
        selector = self._selector()
        return selector.table().greater_is_better if isinstance(selector, TableSelector) else True

    def fit(self, ts: TSDataset) -> "SelectingTransform":
        """Select.

        Parameters
        ----------
        ts : TSDataset
            It is not changed.
        """
        selector = self._selector()
        roles = assign_roles(ts, self.features_to_use, known_only=not isinstance(selector, FixedSelector))
        forced = sorted(set(roles.outside) & set(ts.regressors) - {LEVEL, SIZE})
        selection = selector.select(
            from_dataset(ts, [*roles.candidates, *forced], thread_count(selector.n_jobs)), forced
        )
        ignored = [name for name in roles.outside if name not in forced]
        reasons = dict.fromkeys(ignored, Exclusion.OUTSIDE.value)
        reasons |= dict.fromkeys(roles.unknown, Exclusion.NOT_KNOWN.value)
        selection = replace(
            selection, passed_through=[*selection.passed_through, *ignored], reasons=selection.reasons | reasons
        )
        if selection.candidates and not selection.kept and getattr(selector, "top_k", None) != 0:
            raise ValueError(
                f"{type(selector).__name__} kept none of the {len(selection.candidates)} features, so a model would "
                "have nothing to learn from. Use a selector with a top_k, or a model that needs no features."
            )
        self.selection_, self.ignored_ = selection, ignored
        self._remember_dropped(ts, list({*roles.candidates, *roles.unknown} - set(selection.kept)))
        suspects = {*selection.gappy, *ignored} - selection.blank_values.keys()
        warn_of_lost_rows(ts, [name for name in selection.kept if name in suspects])
        return self

    def transform(self, ts: TSDataset) -> TSDataset:
        """Drop what was not selected, and fill the blanks that mean "off".

        Parameters
        ----------
        ts : TSDataset
            It is changed in place.
        """
        dropped = self._require_fitted()
        selection = self.selection_
        self._require_columns(ts, selection.features)
        # The user may have assigned other features since `fit`.
        competed = selection.candidates or assign_roles(ts, self.features_to_use, known_only=False).candidates
        present = set(selection.kept).intersection(dataset_features(ts))
        blanks = {name: value for name, value in selection.blank_values.items() if name in present}
        filled = filled_columns(ts, blanks) if blanks else None
        self.dropped_ = sorted({*dropped, *competed} - set(selection.kept) | blanks.keys())
        self._check_horizon(ts, [name for name in selection.kept if name in present - {*blanks, *self.ignored_}])
        self._drop(ts)
        if filled is not None:
            ts.add_features_from_pandas(filled, regressors=filled.columns.unique("feature").tolist())
            ts.regressors.sort()
        return ts


def top_k_range(top_k: Any, name: str = "top_k") -> dict[str, BaseDistribution]:
    return {name: IntDistribution(low=1, high=int(top_k or _USUAL_MOST))}


@documented
@dataclass(eq=False, repr=False)
class FeatureSelectionTransform(SelectingTransform):
    """Put any of tsselect's selectors into an ETNA pipeline.

    Parameters
    ----------
    selector : Selector
        It is never changed.
    {features_to_use}
    {return_features}

    Attributes
    ----------
    {transform_attributes}

    Examples
    --------
    >>> import tsselect
    >>> ts = tsselect.to_tsdataset(tsselect.make_sales(), known_future=["promotion", "weekend", "noise"])
    >>> tsselect.FeatureSelectionTransform(tsselect.SequentialSelector(top_k=2)).fit_transform(ts).features
    ['promotion', 'target', 'weekend']
    """

    selector: Selector
    features_to_use: FeatureNames = "all"

    def _selector(self) -> Selector:
        if not isinstance(self.selector, Selector):
            raise TypeError(f"selector must be one of tsselect's, such as MRMRSelector(); got {self.selector!r}.")
        return self.selector

    def params_to_tune(self) -> dict[str, BaseDistribution]:
        if hasattr(self.selector, "top_k"):
            return top_k_range(self.selector.top_k, "selector.top_k")
        return {
            f"selector.{name}": FloatDistribution(*ends)
            for name, ends in _RANGES.items()
            if hasattr(self.selector, name)
        }
