"""A p-value and a false-discovery q-value per feature, valid for time series."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.checks import check_number
from tsselect._utils.docs import documented
from tsselect.analysis.data import read_analysis_data
from tsselect.panel.panel import Blocks
from tsselect.relevance.candidates import screen
from tsselect.selectors.p_values import assess


@documented
def significance(
    ts: Any,
    y: Any = None,
    *,
    alpha: float = 0.05,
    segment_col: Hashable | None = None,
    time_col: Hashable | None = None,
) -> pd.DataFrame:
    """Test whether each feature, by itself, is related to the target, however both trend, shift or repeat.

    A lag or a window of the target is related to it if it forecasts later blocks of time better than the mean does.

    Parameters
    ----------
    {analysis_data}
    alpha : float, default 0.05
        The false-discovery rate of the verdicts. It changes no p or q.

    Returns
    -------
    DataFrame
        A row per feature, strongest first: `p_value`, `q_value`, `verdict` ("significant", "not significant" or "not
        tested") and, for the last, a `reason`, with NaN for p and q.

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.significance(X, y)["verdict"].sort_index().tolist()
    ['not significant', 'significant', 'significant']
    """
    data = read_analysis_data(ts, y, segment_col, time_col)
    if not data.has_target:
        raise ValueError("significance needs a TSDataset, or long data X with its target y.")
    return significance_table(data.panel, alpha)


def significance_table(panel: Blocks, alpha: float) -> pd.DataFrame:
    check_number(alpha, "alpha", 0, 1)
    candidates = screen(panel)
    candidates.require_evidence()
    found = assess(candidates)
    why_not = "it changes too seldom or too smoothly to tell"
    table = pd.DataFrame(
        {"p_value": found.p, "q_value": found.q, "reason": np.where(np.isnan(found.p), why_not, "")},
        index=candidates.names,
    ).reindex(pd.Index(sorted(panel.features), name="feature"))
    table["reason"] = [
        candidates.excluded[name].value if name in candidates.excluded else reason
        for name, reason in table["reason"].items()
    ]
    q = table["q_value"]
    table.insert(2, "verdict", np.select([q <= alpha, q > alpha], ["significant", "not significant"], "not tested"))
    return table.sort_values("p_value", kind="stable")
