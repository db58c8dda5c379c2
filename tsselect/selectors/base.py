"""What every selector shares: reading X, setting aside what cannot be judged, and scikit-learn's conventions."""

from collections.abc import Collection, Hashable
from copy import copy
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from tsselect._utils.docs import documented
from tsselect._utils.names import FeatureNames, listed, named_features
from tsselect._utils.seeds import as_seed
from tsselect._utils.threads import thread_count
from tsselect._utils.warn import warn
from tsselect.kernels import scan
from tsselect.panel.inputs import read_long
from tsselect.panel.panel import Blocks
from tsselect.panel.tables import NamedColumns
from tsselect.relevance.candidates import Candidates, screen
from tsselect.relevance.exclusion import Exclusion
from tsselect.relevance.linear import FStatisticRelevanceTable
from tsselect.selectors.groups import Groups, named_groups, with_whole_groups
from tsselect.selectors.level import with_level
from tsselect.selectors.ranking import Ranking
from tsselect.selectors.selection import Selection
from tsselect.selectors.static_columns import useless_static_columns

TOP_K = 20


def _described(argument: Any) -> str:
    """A user's own table or folds may hold data, which a repr would copy out at length."""
    if callable(argument) and not isinstance(argument, BaseEstimator):
        return type(argument).__name__
    text = repr(argument)
    return text if len(text) < 1000 else f"{text[:1000]}…"


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class Selector(SelectorMixin, BaseEstimator):
    """The base of all selectors. A method of your own supplies `rank`, and `check_params` if it has arguments.

    Parameters
    ----------
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import numpy as np
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> @dataclass(eq=False, repr=False)
    ... class WorstSegmentSelector(tsselect.Selector):
    ...     top_k: int = 1
    ...     def rank(self, candidates):
    ...         scores = np.nanmin(abs(candidates.r), axis=0)
    ...         return tsselect.Ranking(np.argsort(-scores)[: self.top_k], scores, "least |r|", "weak somewhere")
    >>> WorstSegmentSelector().fit(X, y).selection_.features
    ['promotion']
    """

    _needs_target: ClassVar[bool] = True
    __metadata_request__fit: ClassVar[dict[str, None]] = {"sample_weight": None}

    features_to_use: FeatureNames = "all"
    groups: Groups | None = None
    segment_col: Hashable | None = None
    time_col: Hashable | None = None
    keep_keys: bool = False
    n_jobs: int | None = None

    def check_params(self) -> None:
        """Raise an error that names any invalid argument."""

    def rank(self, candidates: Candidates) -> Ranking:
        """Choose among the candidates.

        Parameters
        ----------
        candidates : Candidates
            The features that can be judged, with their data.
        """
        raise NotImplementedError

    def select(self, panel: Blocks, outside: Collection[str] = ()) -> Selection:
        # The features `outside` stay, and the others are chosen beside them. This changes nothing in the selector.
        self.check_params()
        named = named_features(self.features_to_use, panel.features)
        kept_outside = [name for name in panel.features if name in outside or not (named is None or name in named)]
        forced = [at for at, name in enumerate(panel.features) if name in kept_outside] if kept_outside else []
        groups = named_groups(self.groups, panel.features)
        candidates = self._competing(screen(panel, forced, self._needs_target))
        names, excluded = candidates.names, candidates.excluded
        useless = useless_static_columns(candidates, self._needs_target)
        staying = [name for name, why in excluded.items() if why is Exclusion.STATIC and name not in useless]
        ranking = with_whole_groups(self._ranking(candidates), names, groups, self._most_kept())
        if self._needs_target and panel.has_levels:
            ranking = with_level(ranking, candidates, {*staying, *kept_outside}, groups, self._most_kept())
        relevance = ranking.relevance or FStatisticRelevanceTable().measure(candidates)
        features = [names[at] for at in np.asarray(ranking.order).tolist()]
        kept = {*features, *staying}
        companions = [name for group in groups if kept & set(group) for name in group if name in excluded.keys() - kept]
        reasons = dict.fromkeys(features, "selected") | {names[at]: why for at, why in ranking.reasons.items()}
        reasons |= {name: why.value for name, why in excluded.items()} | useless
        reasons |= dict.fromkeys(companions, "kept with its group")
        reasons |= dict.fromkeys(kept_outside, Exclusion.OUTSIDE.value)
        layers = candidates.scanned.layers
        is_gappy = (layers[scan.ROWS] < candidates.scanned.target_rows[:, None]).any(axis=0)
        return Selection(
            method=type(self).__name__.removesuffix("Selector"),
            features=features,
            passed_through=[*staying, *companions, *kept_outside],
            candidates=names,
            segments=panel.segments.tolist(),
            table=relevance.values,
            segment_scores=relevance.scores,
            segment_unit=relevance.unit if relevance.rescale is None else "r squared",
            scores=ranking.scores,
            unit=ranking.unit,
            reasons=reasons,
            default_reason=ranking.default_reason,
            note=ranking.note,
            steps=ranking.steps,
            stand_ins=ranking.stand_ins,
            arguments={argument.name: _described(getattr(self, argument.name)) for argument in fields(self)},
            blank_values={panel.features[at]: value for at, value in candidates.blocks.blank_values.items()},
            gappy=[panel.features[at] for at in np.flatnonzero(is_gappy)],
        )

    def _most_kept(self) -> int | None:
        return getattr(self, "top_k", None)

    def _competing(self, candidates: Candidates) -> Candidates:
        return candidates

    def _ranking(self, candidates: Candidates) -> Ranking:
        if not len(candidates.features):
            found = listed(f"{name}: {reason.value}" for name, reason in candidates.excluded.items())
            warn("There are no features to select from" + (f" ({found})." if found else "."))
            return Ranking(np.empty(0, dtype=int), np.empty(0), "score", "")
        candidates.require_evidence()
        seeded = copy(self)
        if hasattr(self, "random_state"):
            seeded.__dict__["random_state"] = as_seed(self.random_state)
        return seeded.rank(candidates)

    def fit(self, X: Any, y: Any = None, **params: Any) -> "Selector":
        """Select from long data.

        Parameters
        ----------
        X : array or DataFrame
            A numpy array, or a pandas, polars or Dask frame.
        y : array-like
            The target, or a column for each step ahead. A pandas one is paired with X by its index.
        **params
            Only `sample_weight`: how much each row counts; 0 leaves it out. Since rows are times, a weight is not
            the same as a repeated row to a method that validates or samples.
        """
        sample_weight = params.pop("sample_weight", None)
        if params:
            raise TypeError(f"fit takes no {listed(params)}.")
        self.check_params()
        if y is None and self._needs_target:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        panel, table, keys = read_long(X, y, self.segment_col, self.time_col, thread_count(self.n_jobs), sample_weight)
        self._remember(self.select(panel), table, keys)
        return self

    def transform(self, X: Any) -> Any:
        """The kept columns in their order in X, in the kind of table that came in.

        Parameters
        ----------
        X : array or DataFrame
            With the kept columns by name or, if it has no names, with all columns in their places.
        """
        check_is_fitted(self)
        table = NamedColumns(X)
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

    def inverse_transform(self, X: Any) -> np.ndarray:
        """An array with the kept columns in their places, and zeros in the others.

        Parameters
        ----------
        X : array or DataFrame
            What `transform` returned.
        """
        values = np.asarray(X)
        support = self._get_support_mask()
        if values.ndim != 2 or values.shape[1] != support.sum():
            raise ValueError(f"X must have the {support.sum()} kept columns; its shape is {values.shape}.")
        whole = np.zeros((len(values), len(support)), values.dtype)
        whole[:, support] = values
        return whole

    def _remember(self, selection: Selection, table: NamedColumns, keys: list[int]) -> None:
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
