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
    """What `RelevanceTable.measure` returns. Its arrays are segments x candidates, NaN where there is no evidence.

    Parameters
    ----------
    values : ndarray
        In the table's own unit and direction.
    scores : ndarray
        The same such that greater is better, 0 is nothing, and segments can be averaged.
    unit : str
        Of the aggregated scores.
    rescale : callable, optional
        Turns aggregated scores into that unit.
    is_log_p : bool, default False
        Whether the scores are -log10 p.

    Examples
    --------
    >>> import numpy as np
    >>> import tsselect
    >>> r = np.array([[0.5, 0.25], [0.75, np.nan]])
    >>> tsselect.Relevance(r, r, "r").aggregate().tolist()
    [0.625, 0.125]
    """

    values: np.ndarray
    scores: np.ndarray
    unit: str
    rescale: Callable[[np.ndarray], np.ndarray] | None = None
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
    """The base of the tables that score each feature in each segment. One of your own supplies `measure`.

    Like ETNA's, a table can be called with wide frames of the target and of the features.

    Attributes
    ----------
    greater_is_better : bool
        The direction of its own values.

    Examples
    --------
    >>> import numpy as np
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> class SignedTable(tsselect.RelevanceTable):
    ...     def measure(self, candidates):
    ...         return tsselect.Relevance(candidates.r, np.maximum(candidates.r, 0), "positive r")
    >>> tsselect.MRMRSelector(1, relevance_table=SignedTable()).fit(X, y).selection_.features
    ['promotion']
    """

    greater_is_better: ClassVar[bool] = True
    _without_evidence: ClassVar[float] = np.nan

    def measure(self, candidates: Candidates) -> Relevance:
        """Score the candidates.

        Parameters
        ----------
        candidates : Candidates
            The features that can be judged, with their data.

        Returns
        -------
        Relevance
        """
        raise NotImplementedError

    def __call__(
        self, df: pd.DataFrame, df_exog: pd.DataFrame, return_ranks: bool = False, **params: Any
    ) -> pd.DataFrame:
        """Segments x features. Where a segment gives no evidence, an importance is 0, and anything else NaN.

        Parameters
        ----------
        df, df_exog : DataFrame
            ETNA's wide frames of the target and of the features.
        return_ranks : bool, default False
            Whether to give ranks within each segment instead; 1 is the best.
        **params
            In place of the table's own arguments.
        """
        table = self.with_params(params)
        panel = from_wide(df, df_exog, thread_count())
        candidates = screen(panel)
        values = np.full((len(panel.segments), len(panel.features)), np.nan)
        if candidates.has_evidence.any():
            relevance = table.measure(candidates)
            values[:, candidates.features] = relevance.scores if return_ranks else relevance.values
        frame = pd.DataFrame(values, index=panel.segments.rename(None), columns=panel.features)
        if return_ranks:
            return frame.rank(axis=1, method="min", ascending=False, na_option="bottom").astype(int)
        return frame.fillna(self._without_evidence)

    def with_params(self, params: dict[str, Any]) -> "RelevanceTable":
        for name in params:
            if name.split("__")[0] not in self.get_params(deep=False):
                hint = _MODEL_HINT if name == "model" else ""
                raise ValueError(f"{type(self).__name__} takes no {name!r}.{hint}")
        return clone(self).set_params(**params) if params else self


_MODEL_HINT = " To score features with a model, use ModelRelevanceTable or PermutationRelevanceTable."
