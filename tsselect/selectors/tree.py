"""Selection by importance in one model of all segments."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from tsselect._utils.checks import check_count
from tsselect._utils.docs import documented
from tsselect.models.booster import column_share
from tsselect.models.design import MAX_ROWS
from tsselect.models.estimators import check_model, design_options, fit_model
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.base import TOP_K, Selector
from tsselect.selectors.ranking import Ranking, best_first
from tsselect.selectors.redundancy import copies_last


@documented
@dataclass(eq=False, repr=False)
class TreeSelector(Selector):
    """Keep the most important features of one model fitted to all segments, each standardised.

    Parameters
    ----------
    {top_k}
    {model}
    {max_rows}
    {random_state}
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.TreeSelector(2).fit(X, y).selection_.features
    ['promotion', 'weekend']
    """

    top_k: int = TOP_K
    _: KW_ONLY
    model: Any = None
    max_rows: int | None = MAX_ROWS
    random_state: int | None = 0

    def check_params(self) -> None:
        check_count(self.top_k, "top_k")
        check_count(self.max_rows, "max_rows", least=100, optional=True)
        check_model(self.model)

    def rank(self, candidates: Candidates) -> Ranking:
        design = candidates.design(max_rows=self.max_rows, random_state=self.random_state, **design_options(self.model))
        model = {"colsample_bytree": column_share(design, 0.5)} if self.model is None else self.model
        importances = fit_model(model, design, candidates.blocks.threads, self.random_state).importances()
        order, reasons = copies_last(candidates, best_first(importances), int(self.top_k))
        return Ranking(order, importances, "importance", f"not in the top {self.top_k}", reasons)
