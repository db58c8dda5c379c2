"""What every selector shares: reading X, setting aside what cannot be judged, and scikit-learn's conventions."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from tsselect._utils.names import listed
from tsselect._utils.threads import thread_count
from tsselect._utils.warn import warn
from tsselect.panel.inputs import read_long
from tsselect.panel.panel import Blocks
from tsselect.panel.tables import Table
from tsselect.relevance.candidates import SEGMENT_CODE, Candidates, screen
from tsselect.relevance.linear import FStatisticRelevanceTable
from tsselect.relevance.table import Relevance
from tsselect.selectors.selection import Selection


@dataclass
class Ranking:
    """A method's answer. Features are numbered as the candidates are."""

    order: np.ndarray
    scores: np.ndarray
    unit: str
    default_reason: str  # why a feature was dropped, unless `reasons` says otherwise
    reasons: dict[int, str] = field(default_factory=dict)
    relevance: Relevance | None = None  # a method that has no table of its own shows F statistics
    note: str = ""
    steps: dict[str, list[Any]] = field(default_factory=dict)
    stand_ins: dict[str, list[str]] = field(default_factory=dict)


def best_first(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-scores, kind="stable")


def _described(argument: Any) -> str:
    """A user's own table may hold data, which its repr would copy out at length."""
    return type(argument).__name__ if callable(argument) and not isinstance(argument, BaseEstimator) else repr(argument)


def all_but(order: np.ndarray, dropped: Iterable[int]) -> np.ndarray:
    return order[~np.isin(order, list(dropped))]


@dataclass(eq=False, repr=False, kw_only=True)
class Selector(SelectorMixin, BaseEstimator):
    """A method supplies `_rank`, and `check_params` if it has any."""

    _needs_target: ClassVar[bool] = True

    segment_col: Hashable | None = None
    time_col: Hashable | None = None
    keep_keys: bool = False
    n_jobs: int | None = None

    def check_params(self) -> None:
        """Raise an error that names any invalid argument."""

    def _rank(self, candidates: Candidates) -> Ranking:
        raise NotImplementedError

    def select(self, panel: Blocks, forced: Sequence[int] | np.ndarray = ()) -> Selection:
        """Choose among the panel's features, but for the `forced` ones. This changes nothing in the selector."""
        self.check_params()
        candidates = screen(panel, forced)
        if len(candidates.features):
            candidates.require_evidence()
            ranking = self._rank(candidates)
        else:
            found = listed(f"{name}: {reason}" for name, reason in candidates.excluded.items())
            warn("There are no features to select from" + (f" ({found})." if found else "."))
            ranking = Ranking(np.empty(0, dtype=int), np.empty(0), "score", "")
        relevance = ranking.relevance or FStatisticRelevanceTable().measure(candidates)
        names = candidates.names
        features = [names[at] for at in ranking.order.tolist()]
        reasons = dict.fromkeys(features, "selected") | {names[at]: why for at, why in ranking.reasons.items()}
        return Selection(
            method=type(self).__name__.removesuffix("Selector"),
            features=features,
            passed_through=[name for name, reason in candidates.excluded.items() if reason == SEGMENT_CODE],
            candidates=names,
            segments=panel.segments.tolist(),
            table=relevance.values,
            segment_scores=relevance.scores,
            segment_unit=relevance.unit if relevance.rescale is None else "r squared",
            scores=ranking.scores,
            unit=ranking.unit,
            reasons=reasons | candidates.excluded,
            default_reason=ranking.default_reason,
            note=ranking.note,
            steps=ranking.steps,
            stand_ins=ranking.stand_ins,
            arguments={argument.name: _described(getattr(self, argument.name)) for argument in fields(self)},
        )

    def fit(self, X: Any, y: Any = None) -> "Selector":
        """Select from long data: a numpy array, or a pandas, polars or Dask frame."""
        self.check_params()
        if y is None and self._needs_target:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        panel, table, keys = read_long(X, y, self.segment_col, self.time_col, thread_count(self.n_jobs))
        self._remember(self.select(panel), table, keys)
        return self

    def transform(self, X: Any) -> Any:
        """The kept columns in their order in X, in the kind of table that came in."""
        check_is_fitted(self)
        table = Table(X)
        positions = np.flatnonzero(self.support_)
        if table.has_names and hasattr(self, "feature_names_in_"):
            wanted = self.feature_names_in_[positions]
            position = {name: at for at, name in enumerate(table.names)}
            absent = [name for name in wanted if name not in position]
            if absent:
                raise ValueError(f"Selected features are absent from X: {listed(absent)}.")
            positions = np.array([position[name] for name in wanted], dtype=np.int64)
        elif len(table.names) != self.n_features_in_:
            raise ValueError(
                f"X has {len(table.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table.take(positions)

    def _remember(self, selection: Selection, table: Table, keys: list[int]) -> None:
        kept = set(selection.kept)
        self.support_ = np.fromiter(map(kept.__contains__, table.names), dtype=bool, count=len(table.names))
        self.support_[keys] = self.keep_keys
        self.selection_ = selection
        self.n_features_in_ = len(table.names)
        if table.has_names:
            self.feature_names_in_ = np.array(table.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = self._needs_target
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
