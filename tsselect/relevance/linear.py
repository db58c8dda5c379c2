"""Relevance as correlation with the target."""

from dataclasses import dataclass

import numpy as np

from tsselect._utils.docs import documented
from tsselect.kernels.aggregation import aggregate
from tsselect.panel.panel import Block
from tsselect.relevance.candidates import Candidates
from tsselect.relevance.table import Relevance, RelevanceTable

_EPSILON = np.finfo(float).eps


class FStatisticRelevanceTable(RelevanceTable):
    """The F statistic of a one-feature linear fit; for categories, an ANOVA put on that scale.

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.RelevanceSelector(tsselect.FStatisticRelevanceTable(), top_k=1).fit(X, y).selection_.features
    ['promotion']
    """

    def measure(self, candidates: Candidates) -> Relevance:
        explained = candidates.explained(candidates.r)
        typical_rows = aggregate(np.where(candidates.has_evidence, candidates.rows, np.nan), "mean")
        return Relevance(
            _f(explained, candidates.rows), explained, "F statistic", lambda share: _f(share, typical_rows)
        )


@documented
@dataclass(eq=False, repr=False)
class CorrelationRelevanceTable(RelevanceTable):
    """|r| with the target; for categories, the correlation ratio.

    Parameters
    ----------
    {correlation_method}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.RelevanceSelector(tsselect.CorrelationRelevanceTable("pearson"), top_k=1).fit(X, y).selection_.features
    ['promotion']
    """

    method: str = "pearson"

    def measure(self, candidates: Candidates) -> Relevance:
        r = candidates.r
        if correlation_method(self.method) == "spearman":
            r = candidates.cells(_spearman_block)
        size = np.sqrt(candidates.explained(r))
        return Relevance(size, size, f"|{self.method.capitalize()} r|")


def correlation_method(method: str) -> str:
    if method not in ("pearson", "spearman"):
        raise ValueError(f"method must be 'pearson' or 'spearman'; got {method!r}.")
    return method


def _spearman_block(block: Block) -> np.ndarray:
    from tsselect.kernels.ranks import spearman_with_target

    return spearman_with_target(block.values, block.raw, block.categories, block.target, block.offsets)


def _f(share: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return share / np.maximum(1 - share, _EPSILON) * (rows - 2)
