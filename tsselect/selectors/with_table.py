"""The arguments of a selector that works from a relevance table."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from tsselect.relevance.candidates import Candidates
from tsselect.relevance.linear import FStatisticRelevanceTable
from tsselect.relevance.resolve import resolve_table
from tsselect.relevance.table import Relevance, RelevanceTable
from tsselect.selectors.base import Selector


@dataclass(eq=False, repr=False, kw_only=True)
class TableSelector(Selector):
    """`model` and `relevance_params` are passed on to the table."""

    _default_table: ClassVar[type[RelevanceTable]] = FStatisticRelevanceTable

    relevance_table: Any = None
    model: Any = None
    relevance_params: dict[str, Any] | None = None

    def check_params(self) -> None:
        self.table()

    def _relevance(self, candidates: Candidates) -> Relevance:
        """Each segment counts by the weight of its rows."""
        relevance = self.table().measure(candidates)
        weight = candidates.scanned.weight
        if np.ptp(used := weight[candidates.segment_rows > 0]):
            return replace(relevance, scores=relevance.scores * (weight / used.mean())[:, None])
        return relevance

    def table(self) -> RelevanceTable:
        table = self._default_table() if self.relevance_table is None else self.relevance_table
        return resolve_table(table, self.relevance_params, self.model)
