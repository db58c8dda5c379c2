"""Relevance as mutual information, which sees effects of any shape."""

import numpy as np

from tsselect.kernels.mutual_info import mutual_information
from tsselect.panel.panel import Block
from tsselect.relevance.candidates import Candidates
from tsselect.relevance.table import Relevance, RelevanceTable


class MutualInfoRelevanceTable(RelevanceTable):
    """Mutual information with the target in nats, estimated from three nearest neighbours.

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.RelevanceSelector(tsselect.MutualInfoRelevanceTable(), top_k=2).fit(X, y).selection_.features
    ['weekend', 'promotion']
    """

    def measure(self, candidates: Candidates) -> Relevance:
        nats = candidates.cells(_information_block)
        return Relevance(nats, nats, "mutual information (nats)")


def _information_block(block: Block) -> np.ndarray:
    return mutual_information(block.values, block.raw, block.categories, block.target, block.offsets)
