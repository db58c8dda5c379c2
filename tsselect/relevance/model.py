"""Relevance as importance in a model fitted to each segment."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from tsselect.panel.panel import Panel
from tsselect.panel.threads import model_map, thread_count
from tsselect.relevance.contest import Contest
from tsselect.relevance.design import Design, sample_design
from tsselect.relevance.estimators import fit_model, is_linear
from tsselect.relevance.table import Relevance, RelevanceTable


@dataclass(eq=False, repr=False)
class ModelRelevanceTable(RelevanceTable):
    """Shares of a tree model's gain, or a linear model's absolute weights on standardised features."""

    model: Any = None
    _: KW_ONLY
    random_state: int | None = 0

    def measure(self, contest: Contest) -> Relevance:
        def importances(design: Design, threads: int) -> np.ndarray:
            return fit_model(self.model, design, threads, self.random_state).importances()

        values = score_each_segment(contest, importances, self.model, self.random_state)
        return Relevance(values, values, "importance")


def score_each_segment(
    contest: Contest, score: Callable[[Design, int], np.ndarray], model: Any, random_state: int | None
) -> np.ndarray:
    """Segments x features, from `score(design, threads)` on the features that each segment can judge."""
    judged, features, segment_rows = contest.judged, contest.features, contest.segment_rows

    def score_panel(panel: Panel) -> np.ndarray:
        values = np.full((len(panel.segments), len(features)), np.nan)
        usable, rows = judged[panel.segment_numbers], segment_rows[panel.segment_numbers]

        def fill(segment: int) -> None:
            only = np.where(np.arange(len(rows)) == segment, rows, 0)
            design = sample_design(panel, only, features[usable[segment]], is_linear(model), random_state=random_state)
            values[segment, usable[segment]] = score(design, thread_count(panel.threads))

        model_map(fill, np.flatnonzero(usable.any(axis=1)).tolist(), panel.threads)
        return values

    return contest.blocks.map_panels(score_panel)
