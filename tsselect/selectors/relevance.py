"""Selection by each feature's own relevance."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from tsselect._utils.checks import check_count, check_number
from tsselect._utils.docs import documented
from tsselect.kernels.aggregation import aggregate, aggregation_mode
from tsselect.relevance.candidates import Candidates
from tsselect.relevance.table import Relevance
from tsselect.selectors.base import TOP_K
from tsselect.selectors.ranking import Ranking, all_but, best_first
from tsselect.selectors.with_table import TableSelector


@documented
@dataclass(eq=False, repr=False)
class RelevanceSelector(TableSelector):
    """Keep the features that meet every limit given; with none given, the best 20.

    Parameters
    ----------
    top_k : int, optional
        The most features to keep.
    threshold : float, optional
        In the table's own unit and direction.
    fdr : float, optional
        Drop what `significance` finds not significant at this false-discovery rate; never what it could not test.
    relevance_aggregation_mode : {"mean", "median", "min", "max"}, default "mean"
        How the segments' values become one.
    {table_parameters}
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.RelevanceSelector(fdr=0.01).fit(X, y).selection_.features
    ['promotion', 'weekend']
    """

    relevance_table: Any = None
    top_k: int | None = None
    threshold: float | None = None
    fdr: float | None = None
    _: KW_ONLY
    relevance_aggregation_mode: str = "mean"

    def check_params(self) -> None:
        super().check_params()
        check_count(self.top_k, "top_k", optional=True)
        check_number(self.threshold, "threshold", -np.inf, np.inf, optional=True)
        check_number(self.fdr, "fdr", 0, 1, optional=True)
        self._mode()

    def _mode(self) -> str:
        return aggregation_mode(self.relevance_aggregation_mode, "relevance_aggregation_mode")

    def _most_kept(self) -> int | None:
        has_limit = any(limit is not None for limit in (self.top_k, self.threshold, self.fdr))
        return self.top_k if has_limit else TOP_K

    def rank(self, candidates: Candidates) -> Ranking:
        relevance = self._relevance(candidates)
        scores = relevance.aggregate(self._mode())
        reasons: dict[int, str] = {}
        untested: set[int] = set()
        if self.threshold is not None:
            misses = np.flatnonzero(~self._meets(self.threshold, relevance, scores))
            reasons |= dict.fromkeys(misses.tolist(), f"does not meet the threshold of {self.threshold:g}")
        if self.fdr is not None:
            from tsselect.selectors.p_values import assess

            q = assess(candidates).q
            reasons |= {at: f"not significant (q = {q[at]:.2g})" for at in np.flatnonzero(q > self.fdr).tolist()}
            untested = set(np.flatnonzero(np.isnan(q)).tolist())
        top_k = self._most_kept()
        order = all_but(best_first(scores), reasons)[:top_k]
        reasons |= dict.fromkeys(untested.intersection(order.tolist()), "not tested, so kept")
        return Ranking(order, scores, relevance.unit, f"not in the top {top_k}", reasons, relevance)

    def _meets(self, threshold: float, relevance: Relevance, scores: np.ndarray) -> np.ndarray:
        if self.relevance_table is None or self.relevance_table.greater_is_better:
            return scores >= threshold
        if relevance.is_log_p:  # segments' p-values are averaged as logarithms
            return scores >= -np.log10(max(threshold, 1e-308))
        return -aggregate(-relevance.values, self._mode()) <= threshold
