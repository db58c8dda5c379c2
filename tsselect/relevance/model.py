"""Relevance as importance in a model fitted to each segment."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from tsselect._utils.docs import documented
from tsselect._utils.seeds import as_seed
from tsselect._utils.threads import model_map, thread_count
from tsselect.models.design import Design, build_design
from tsselect.models.estimators import design_options, fit_model
from tsselect.panel.panel import Panel
from tsselect.relevance.candidates import Candidates
from tsselect.relevance.table import Relevance, RelevanceTable


@documented
@dataclass(eq=False, repr=False)
class ModelRelevanceTable(RelevanceTable):
    """Per segment, shares of a tree model's gain, or a linear model's absolute weights on standardised features.

    Parameters
    ----------
    {model}
    {random_state}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.RelevanceSelector(tsselect.ModelRelevanceTable(), top_k=1).fit(X, y).selection_.features
    ['promotion']
    """

    _without_evidence = 0.0  # as in ETNA, whose users add these up

    model: Any = None
    _: KW_ONLY
    random_state: int | None = 0

    def measure(self, candidates: Candidates) -> Relevance:
        def importances(design: Design, panel: Panel, threads: int) -> np.ndarray:
            return fit_model(self.model, design, threads, as_seed(self.random_state)).importances()

        values = score_each_segment(candidates, importances, self.model, as_seed(self.random_state))
        return Relevance(values, values, "importance")


def score_each_segment(
    candidates: Candidates, score: Callable[[Design, Panel, int], np.ndarray], model: Any, random_state: int | None
) -> np.ndarray:
    """Segments x features, from `score(design, panel, threads)` on the features that each segment can judge."""
    has_evidence = candidates.has_evidence
    features = candidates.features
    segment_rows = candidates.segment_rows

    options = design_options(model)

    def score_panel(panel: Panel) -> np.ndarray:
        values = np.full((len(panel.segments), len(features)), np.nan)
        usable, rows = has_evidence[panel.segment_numbers], segment_rows[panel.segment_numbers]

        def fill(segment: int) -> None:
            design = build_design(
                panel,
                rows,
                features[usable[segment]],
                segments=np.array([segment]),
                random_state=random_state,
                **options,
            )
            values[segment, usable[segment]] = score(design, panel, thread_count(panel.threads))

        model_map(fill, np.flatnonzero(usable.any(axis=1)).tolist(), panel.threads)
        return values

    return candidates.blocks.map_panels(score_panel)
