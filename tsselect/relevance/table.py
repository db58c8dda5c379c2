"""What all relevance tables share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from tsselect._utils.threads import thread_count
from tsselect.kernels.aggregation import aggregate
from tsselect.panel.wide import from_wide
from tsselect.relevance.candidates import Candidates, screen


@dataclass
class Relevance:
    """Segments x features, NaN where there is no evidence."""

    values: np.ndarray  # in the table's own unit
    scores: np.ndarray  # greater is better, 0 is nothing, and segments can be averaged
    unit: str  # of `score`
    rescale: Callable[[np.ndarray], np.ndarray] | None = None  # from aggregated scores to score
    is_log_p: bool = False

    def aggregate(self, mode: str = "mean") -> np.ndarray:
        """One number a feature, greater is better."""
        scores = self.scores[~np.isnan(self.scores).all(axis=1)]
        if mode != "min":
            # A feature is worth nothing where it is constant or absent. The minimum would then always be nothing.
            scores = np.where(np.isnan(scores), 0, scores)
        total = aggregate(scores, mode)
        total[np.isnan(total)] = 0
        return total if self.rescale is None else self.rescale(total)


class RelevanceTable(BaseEstimator):
    """Scores each feature in each segment, from the rows where both it and the target are present."""

    greater_is_better: ClassVar[bool] = True

    def measure(self, candidates: Candidates) -> Relevance:
        raise NotImplementedError

    def __call__(
        self, df: pd.DataFrame, df_exog: pd.DataFrame, return_ranks: bool = False, **params: Any
    ) -> pd.DataFrame:
        """Segments x features, from ETNA's wide frames of the target and of the features. Rank 1 is the best."""
        table = self.with_params(params)
        panel = from_wide(df, df_exog, thread_count())
        candidates = screen(panel)
        values = np.full((len(panel.segments), len(panel.features)), np.nan)
        if candidates.has_evidence.any():
            relevance = table.measure(candidates)
            values[:, candidates.features] = relevance.scores if return_ranks else relevance.values
        frame = pd.DataFrame(values, index=panel.segments.rename(None), columns=panel.features)
        return (
            frame.rank(axis=1, method="min", ascending=False, na_option="bottom").astype(int) if return_ranks else frame
        )

    def with_params(self, params: dict[str, Any]) -> "RelevanceTable":
        for name in params:
            if name.split("__")[0] not in self.get_params(deep=False):
                raise ValueError(f"{type(self).__name__} takes no {name!r}." + _MODEL_HINT * (name == "model"))
        return clone(self).set_params(**params) if params else self


_MODEL_HINT = " To score features with a model, use ModelRelevanceTable or PermutationRelevanceTable."
