"""What each feature looks like before anything is selected."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tsselect._utils.docs import documented
from tsselect._utils.threads import thread_map
from tsselect.analysis.data import read_analysis_data, read_panel
from tsselect.kernels.correlation import CentredRows
from tsselect.panel.panel import Panel, in_memory
from tsselect.relevance.candidates import Candidates, screen
from tsselect.relevance.linear import correlation_method
from tsselect.selectors.column_faults import MAX_DOMINANCE, MAX_MISSING, Quality

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RARE_SHARE = 0.01
CLOSE = 0.95
_COLUMNS_READ_TOGETHER = 8  # a cache line of a row-major table


@documented
def profile(
    ts: Any,
    y: Any = None,
    *,
    method: str = "pearson",
    segment_col: Hashable | None = None,
    time_col: Hashable | None = None,
) -> pd.DataFrame:
    """Describe each feature before anything is selected. It needs no target.

    Parameters
    ----------
    {analysis_data}
    {correlation_method}

    Returns
    -------
    DataFrame
        A row per feature: `type`, shares `missing` and `zero`, `distinct` values, `variance`, `rare_categories` (labels
        on under 1% of the rows), the `closest` other feature with its `correlation` within segments, and `warnings`.

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.profile(X)["type"].to_dict()
    {'noise': 'number', 'promotion': 'flag', 'weekend': 'flag'}
    """
    data = read_analysis_data(ts, y, segment_col, time_col)
    panel = in_memory(data.panel)
    candidates = screen(panel, uses_target=False)
    everything = np.arange(len(panel.features))
    rows = len(panel.target)
    quality = Quality(panel, everything)
    distinct, rare = _count_values(panel)
    kinds = np.select([panel.categories > 0, distinct == 2], ["category", "flag"], "number")
    is_number = (kinds != "category") & (quality.present > 0)
    table = pd.DataFrame(
        {
            "type": kinds.astype(object),
            "missing": 1 - quality.present / rows,
            "zero": np.where(is_number, quality.zeros / rows, np.nan),
            "distinct": distinct,
            "variance": quality.squares / np.where(is_number & (quality.present > 1), quality.present - 1, np.nan),
            "rare_categories": rare,
        },
        index=pd.Index(panel.features, name="feature", dtype=object),
    )
    table.loc[panel.time_features, ["type", "missing"]] = ["time", np.nan]
    table = table.join(_closest(_correlations(candidates, method)))
    found = quality.faults(table["missing"].to_numpy(), MAX_MISSING, MAX_DOMINANCE)
    faults = {panel.features[at]: fault for at, fault in found.items()}
    faults |= {name: reason.value for name, reason in candidates.excluded.items()}
    table["warnings"] = [
        _warnings(row, faults.get(name), name in data.not_known_in_advance)
        for name, row in zip(panel.features, table.itertuples(), strict=True)
    ]
    return table


@documented
def plot_correlation(
    ts: Any,
    y: Any = None,
    *,
    method: str = "pearson",
    segment_col: Hashable | None = None,
    time_col: Hashable | None = None,
) -> "Figure":
    """Draw the features' correlations within segments, with alike features side by side.

    Parameters
    ----------
    {analysis_data}
    {correlation_method}

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> len(tsselect.plot_correlation(X).axes[0].get_yticklabels())
    3
    """
    from scipy.cluster.hierarchy import leaves_list, linkage

    from tsselect.report.selection_plots import correlation_heatmap

    matrix = _correlations(screen(read_panel(ts, y, segment_col, time_col), uses_target=False), method)
    if len(matrix) < 2:
        raise ValueError("There is nothing to plot: fewer than two numeric features vary.")
    distances = 1 - matrix.abs().fillna(0).to_numpy()[np.triu_indices(len(matrix), 1)]
    order = leaves_list(linkage(distances, "average"))
    return correlation_heatmap(matrix.iloc[order, order], method)


def _warnings(row: Any, fault: str | None, is_unknown: bool) -> str:
    warnings = []
    if fault:
        warnings.append(fault)
    else:
        if abs(row.correlation) >= CLOSE:
            warnings.append(f"close to {row.closest}")
        if row.rare_categories:
            warnings.append("rare categories")
    if is_unknown:
        warnings.append("not known in advance")
    return "; ".join(warnings)


def _count_values(panel: Panel) -> tuple[np.ndarray, np.ndarray]:
    def count(values: np.ndarray) -> tuple[int, int]:
        counts = np.unique(values[np.isfinite(values)], return_counts=True)[1]
        return len(counts), int((counts < RARE_SHARE * counts.sum()).sum())

    found = []
    for first in range(0, len(panel.features), _COLUMNS_READ_TOGETHER):
        block = panel.block(np.arange(first, min(first + _COLUMNS_READ_TOGETHER, len(panel.features))))
        found += thread_map(count, [block.values[row] for row in block.raw], panel.threads)
    distinct, rare = np.array(found, dtype=int).reshape(-1, 2).T
    return distinct, np.where(panel.categories > 0, rare, 0)


def _correlations(candidates: Candidates, method: str) -> pd.DataFrame:
    correlation_method(method)
    candidates = candidates.only(np.flatnonzero(candidates.panel.categories[candidates.features] == 0))
    if not candidates.has_evidence.any():
        return pd.DataFrame()
    x = candidates.design(linear=True).x
    series = CentredRows(x.T if method == "pearson" else pd.DataFrame(x).rank().to_numpy().T)
    return pd.DataFrame(series.correlations(series, candidates.min_rows), candidates.names, candidates.names)


def _closest(matrix: pd.DataFrame) -> pd.DataFrame:
    r = matrix.to_numpy(dtype=float, copy=True)
    np.fill_diagonal(r, np.nan)
    rows = np.flatnonzero(~np.isnan(r).all(axis=1))
    best = np.nanargmax(abs(r[rows]), axis=1) if len(rows) else rows
    return pd.DataFrame({"closest": matrix.index[best], "correlation": r[rows, best]}, index=matrix.index[rows])
