"""The result of every selector: what was kept, and why."""

import json
import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tsselect import __version__
from tsselect._utils.writing import write_text
from tsselect.relevance.exclusion import Exclusion

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILE_FORMAT, FILE_VERSION = "tsselect-selection", 1
_RENAMED_SINCE_0_1 = {"strength": "segment_scores", "strength_unit": "segment_unit"}


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """The result of every selector: what was kept, and why.

    It holds only lists, dicts and arrays, so that a saved one does not depend on the version of pandas.

    Attributes
    ----------
    features : list of str
        The picks, in order.
    passed_through : list of str
        What stayed without competing: columns that tell segments apart, and those outside `features_to_use`.
    candidates : list of str
        The features that could be judged.
    note : str
        The method's remark.
    stand_ins : dict
        For each pick of `AutoSelector`, the dropped features that are nearly the same.
    blank_values : dict
        For the features whose blanks were read as "off", the value that they took.

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.MRMRSelector(2).fit(X, y).selection_.to_frame()["selected"].to_dict()
    {'promotion': True, 'weekend': True, 'noise': False}
    """

    method: str
    features: list[str]  # in pick order
    passed_through: list[str]  # kept without competing: segment codes, and columns outside the selection
    candidates: list[str]  # the features that could be judged
    segments: list[Hashable]
    table: np.ndarray  # segments x candidates, in the relevance table's own unit
    segment_scores: np.ndarray  # the same, as greater-is-better numbers in `segment_unit`
    segment_unit: str
    scores: np.ndarray  # per candidate, greater is better, in `unit`
    unit: str
    reasons: dict[str, str]  # for all but the candidates that `default_reason` covers
    default_reason: str = "not selected"
    note: str = ""
    steps: dict[str, list[Any]] = field(default_factory=dict)  # the columns of `path`
    stand_ins: dict[str, list[str]] = field(default_factory=dict)
    arguments: dict[str, str] = field(default_factory=dict)  # of the selector
    version: str = __version__
    blank_values: dict[str, float] = field(default_factory=dict)  # of the features whose blanks mean "off"
    gappy: list[str] = field(default_factory=list)  # the features that may lack values where the target has one

    def __setstate__(self, state: dict[str, Any]) -> None:
        renamed = {_RENAMED_SINCE_0_1.get(name, name): value for name, value in state.items()}
        vars(self).update({"blank_values": {}, "gappy": []} | renamed)

    @classmethod
    def of(
        cls, features: list[str], candidates: Sequence[str] = (), outside: Sequence[str] = (), **more: Any
    ) -> "Selection":
        # Features that someone named, rather than scored.
        no_segments = np.empty((0, len(candidates)))
        return cls(
            method="Fixed",
            features=features,
            passed_through=list(outside),
            candidates=list(candidates),
            segments=[],
            table=no_segments,
            segment_scores=no_segments,
            segment_unit="",
            scores=np.isin(candidates, features).astype(float),
            unit="listed",
            reasons=dict.fromkeys(features, "selected") | dict.fromkeys(outside, Exclusion.OUTSIDE.value),
            default_reason="not listed",
            **more,
        )

    @property
    def kept(self) -> list[str]:
        """The picks, then what passed through."""
        return [*self.features, *self.passed_through]

    @property
    def settings(self) -> dict[str, str]:
        return {"method": self.method, **self.arguments, "tsselect": self.version}

    @property
    def relevance(self) -> pd.DataFrame:
        """Segments x features; NaN where a segment gave no evidence."""
        return pd.DataFrame(self.table, pd.Index(self.segments, name="segment"), self.candidates)

    @property
    def path(self) -> pd.DataFrame:
        """The method's own steps: MRMR's picks, Gale-Shapley's matches, or validation error by number of features."""
        return pd.DataFrame(self.steps)

    def to_frame(self) -> pd.DataFrame:
        """A row per feature, kept ones first, with `selected`, `rank`, `score` and `reason`."""
        by_score = [self.candidates[at] for at in np.argsort(-self.scores, kind="stable")]
        names = pd.Index(list(dict.fromkeys([*self.kept, *by_score, *sorted(self.reasons)])), name="feature")
        ranks = pd.Series(range(1, len(self.features) + 1), index=self.features, dtype="Int64")
        frame = pd.DataFrame(
            {
                "selected": names.isin(self.kept),
                "rank": ranks.reindex(names),
                "score": pd.Series(self.scores, index=self.candidates, dtype=float).reindex(names),
                "reason": [self.reasons.get(name, self.default_reason) for name in names],
            },
            index=names,
        )
        if self.stand_ins:
            frame["stand_ins"] = [", ".join(self.stand_ins.get(name, ())) for name in names]
        return frame

    def plot(self, kind: str | None = None) -> "Figure":
        """Draw how the features were chosen.

        Parameters
        ----------
        kind : str, optional
            "scores", "heatmap" or, by default where the method has one, its "path", "validation" or "weights".
        """
        from tsselect.report import selection_plots

        needs = {"path": "redundancy", "weights": "weight", "validation": "error"}
        kinds = [*(name for name, column in needs.items() if column in self.steps), "scores", "heatmap"]
        kind = kind or kinds[0]
        if kind not in kinds:
            raise ValueError(f"kind must be one of {', '.join(kinds)} for {self.method}; got {kind!r}.")
        if kind == "scores":
            return selection_plots.scores(self.to_frame(), self.unit, self.method)
        if kind == "heatmap":
            by_segment = pd.DataFrame(self.segment_scores, self.segments, self.candidates)
            return selection_plots.heatmap(
                by_segment, [name for name in self.features if name in by_segment], self.segment_unit, self.method
            )
        if kind == "validation":
            return selection_plots.validation(self.path, len(self.features), self.method)
        if kind == "weights":
            return selection_plots.weights(self.path, self.method)
        return selection_plots.pick_path(self.path, self.unit)

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        """The versioned text that `FixedSelector.load` reads.

        Parameters
        ----------
        path : path, optional
            A file to write it to as well.
        """
        details = self.to_frame().reset_index().astype(object)
        document = {
            "format": FILE_FORMAT,
            "version": FILE_VERSION,
            "method": self.method,
            "features": self.features,
            "passed_through": self.passed_through,
            "blank_values": {name: value for name, value in self.blank_values.items() if name in self.kept},
            "note": self.note,
            "settings": self.settings,
            "details": details.where(details.notna(), None).to_dict("records"),
        }
        return write_text(json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n", path)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """The report as one self-contained page.

        Parameters
        ----------
        path : path, optional
            A file to write it to as well.
        """
        from tsselect.selectors.page import selection_page

        return write_text(selection_page(self), path)

    def _repr_html_(self) -> str:
        from tsselect.report.pages import framed

        return framed(self.to_html())

    def __repr__(self) -> str:
        note = f" {self.note}" if self.note else ""
        return f"<Selection by {self.method}: {len(self.features)} of {len(self.candidates)}, {self.features}.{note}>"
