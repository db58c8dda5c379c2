"""Relevance as the p-value of a rank test."""

from typing import ClassVar

import numpy as np

from tsselect.kernels.rank_tests import log_p_values
from tsselect.kernels.scan import CLUSTERING, scan
from tsselect.panel.panel import Block
from tsselect.relevance.candidates import Candidates
from tsselect.relevance.table import Relevance, RelevanceTable


class StatisticsRelevanceTable(RelevanceTable):
    """p-values: Kendall for numbers, Kolmogorov-Smirnov for flags, Kruskal-Wallis for categories.

    They assume independent rows, so they rank features but do not show significance; `significance` does.

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.RelevanceSelector(tsselect.StatisticsRelevanceTable(), threshold=1e-4).fit(X, y).transform(X).shape[1]
    2
    """

    greater_is_better: ClassVar[bool] = False

    def measure(self, candidates: Candidates) -> Relevance:
        log_p = candidates.cells(_test_block)
        return Relevance(np.exp(log_p), abs(log_p) / np.log(10), "-log10 p", is_log_p=True)


def _test_block(block: Block) -> np.ndarray:
    clustering = np.ones((len(block.segments), len(block.raw)))
    coded = np.flatnonzero(block.categories)
    if len(coded):
        features = (block.raw[coded], block.numeric[coded], block.categories[coded])
        clustering[:, coded] = scan(block.values, *features, block.target, block.weights, block.offsets)[CLUSTERING]
    return log_p_values(block.values, block.raw, block.categories, block.target, block.offsets, clustering)
