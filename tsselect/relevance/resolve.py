"""From whatever a user passes as a relevance table to one of ours."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.names import listed
from tsselect.panel.wide import to_wide
from tsselect.relevance.candidates import Candidates
from tsselect.relevance.model import ModelRelevanceTable
from tsselect.relevance.rank_tests import StatisticsRelevanceTable
from tsselect.relevance.table import Relevance, RelevanceTable

_SERVED_BY_OURS = {"StatisticsRelevanceTable": StatisticsRelevanceTable, "ModelRelevanceTable": ModelRelevanceTable}


def resolve_table(table: Any, params: dict[str, Any] | None = None, model: Any = None) -> RelevanceTable:
    params = dict(params or {})
    if model is not None:
        params["model"] = model
    if isinstance(table, type) or not (callable(table) and hasattr(table, "greater_is_better")):
        raise TypeError(f"relevance_table must be a table object, such as FStatisticRelevanceTable(); got {table!r}.")
    kind = type(table)
    if kind.__module__.startswith("etna.") and kind.__name__ in _SERVED_BY_OURS:
        table = _SERVED_BY_OURS[kind.__name__]()
    if type(table).__call__ is RelevanceTable.__call__:
        return table.with_params(params)
    return _UserTable(table, params)


@dataclass(eq=False, repr=False)
class _UserTable(RelevanceTable):
    """A table that follows ETNA's calling convention."""

    table: Any
    params: dict[str, Any]

    def measure(self, candidates: Candidates) -> Relevance:
        df, df_exog = to_wide(candidates.panel.unweighted(), candidates.features)
        frame = self.table(df=df, df_exog=df_exog, **self.params)
        name = type(self.table).__name__
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"{name} must return a DataFrame of segments x features; got {type(frame).__name__}.")
        absent = [feature for feature in candidates.names if feature not in frame.columns]
        if absent or not candidates.blocks.segments.isin(frame.index).any():
            raise ValueError(f"{name} gave no relevance for {listed(absent) or 'any segment'}.")
        values = frame.reindex(index=candidates.blocks.segments, columns=candidates.names).to_numpy(dtype=float)
        values = np.where(candidates.has_evidence, values, np.nan)
        if self.table.greater_is_better:
            return Relevance(values, np.clip(values, -1e300, 1e300), "relevance")
        known = values[np.isfinite(values)]
        if known.min(initial=0) < 0:
            return Relevance(values, np.clip(known.max() - values, 0, 1e300), "distance from the worst value")
        # Right for p-values, and for errors or ranks it is the log ratio to the worst.
        worst = known.max(initial=1)
        scores = abs(np.log10(np.clip(values / worst, np.finfo(float).tiny, 1)))
        return Relevance(
            values, scores, "-log10 p" if worst == 1 else "log10 of worst value / value", is_log_p=worst == 1
        )
