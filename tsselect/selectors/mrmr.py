"""Selection for most relevance and least redundancy."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from tsselect._utils.checks import check_choice, check_count, check_number
from tsselect._utils.docs import documented
from tsselect.kernels.aggregation import aggregation_mode
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.base import TOP_K
from tsselect.selectors.ranking import Ranking
from tsselect.selectors.redundancy import Redundancy, greedy_search
from tsselect.selectors.with_table import TableSelector


@documented
@dataclass(eq=False, repr=False)
class MRMRSelector(TableSelector):
    """Pick, one at a time, the feature that is most relevant and least like those already kept.

    The default table is of F statistics.

    Parameters
    ----------
    {top_k}
    {mrmr_parameters}
    {table_parameters}
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.MRMRSelector(2).fit(X, y).selection_.features
    ['promotion', 'weekend']
    """

    top_k: int = TOP_K
    _: KW_ONLY
    fast_redundancy: bool = True
    drop_zero: bool = False
    relevance_aggregation_mode: str = "mean"
    redundancy_aggregation_mode: str = "mean"
    atol: float | None = None
    scheme: str = "quotient"

    def check_params(self) -> None:
        super().check_params()
        check_count(self.top_k, "top_k")
        check_number(self.atol, "atol", 0, 1, optional=True)
        check_choice(self.scheme, "scheme", ("quotient", "product"))
        self._modes()

    def _modes(self) -> tuple[str, str]:
        return (
            aggregation_mode(self.relevance_aggregation_mode, "relevance_aggregation_mode"),
            aggregation_mode(self.redundancy_aggregation_mode, "redundancy_aggregation_mode"),
        )

    def _floor(self, candidates: Candidates) -> float:
        if self.scheme == "product":
            return float(self.atol or 0)
        if self.atol is not None:
            return max(float(self.atol), 1e-12)
        return min(1.0, 2 / float(np.sqrt(np.median(candidates.segment_rows[candidates.segment_rows > 0]))))

    def rank(self, candidates: Candidates) -> Ranking:
        relevance_mode, redundancy_mode = self._modes()
        relevance = self._relevance(candidates)
        scores = relevance.aggregate(relevance_mode)
        redundancy = Redundancy(candidates, redundancy_mode, across_segments=not self.fast_redundancy)
        # Both schemes would reward redundancy in a feature of negative relevance.
        found, reasons = greedy_search(
            candidates,
            np.maximum(scores, 0),
            int(self.top_k),
            redundancy,
            self._floor(candidates),
            self.scheme == "product",
            bool(self.drop_zero),
        )
        names = candidates.blocks.features
        steps = {
            "feature": [names[feature] for feature in candidates.features[found.picks]],
            "relevance": scores[found.picks].tolist(),
            "redundancy": found.redundancy.tolist(),
            "score": found.scores.tolist(),
        }
        why_not = f"less relevant or more redundant than the top {self.top_k}"
        return Ranking(found.picks, scores, relevance.unit, why_not, reasons, relevance, steps=steps)
