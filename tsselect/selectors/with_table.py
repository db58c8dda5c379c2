"""The arguments of a selector that works from a relevance table."""

from dataclasses import dataclass
from typing import Any, ClassVar

from tsselect.relevance.linear import FStatisticRelevanceTable
from tsselect.relevance.resolve import resolve_table
from tsselect.relevance.table import RelevanceTable
from tsselect.selectors.base import Selector


@dataclass(eq=False, repr=False, kw_only=True)
class TableSelector(Selector):
    """`model` and `relevance_params` are passed on to the table."""

    _default_table: ClassVar[type[RelevanceTable]] = FStatisticRelevanceTable

    relevance_table: Any = None
    model: Any = None
    relevance_params: dict[str, Any] | None = None

    def check_params(self) -> None:
        self._table()

    def _table(self) -> RelevanceTable:
        table = self._default_table() if self.relevance_table is None else self.relevance_table
        return resolve_table(table, self.relevance_params, self.model)
