"""Bars of relevance, marked by significance."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from tsselect._utils.checks import check_count
from tsselect._utils.names import as_names, require_names
from tsselect._utils.threads import thread_count
from tsselect.analysis.significance import significance_table
from tsselect.kernels.aggregation import aggregation_mode
from tsselect.panel.wide import dataset_features, from_dataset
from tsselect.relevance.candidates import screen
from tsselect.relevance.resolve import resolve_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PANELS = 20


def plot_feature_relevance(
    ts: Any,
    relevance_table: Any,
    normalized: bool = False,
    relevance_aggregation_mode: str = "mean",
    relevance_params: dict[str, Any] | None = None,
    top_k: int | None = None,
    alpha: float = 0.05,
    segments: Sequence[str] | None = None,
    columns_num: int = 2,
    figsize: tuple[float, float] = (10, 5),
) -> "Figure":
    """Draw each feature's relevance, best first, and mark whether the relation holds up in time.

    A bar is what a selector ranks by: for a table of p-values, -log10 p. Those assume independent rows, so the mark
    beside the bar gives the verdict of `significance`, which does not.

    Parameters
    ----------
    ts : TSDataset
        With its features.
    relevance_table : RelevanceTable
        One of ours, of ETNA's or of your own.
    normalized : bool, default False
        Whether bars are shares of the total, taken before `top_k` cuts.
    relevance_aggregation_mode : {"mean", "median", "min", "max", "per-segment"}, default "mean"
        How the segments' values become one; or a panel for each.
    relevance_params : dict, optional
        Arguments to pass on to the table.
    top_k : int, optional
        The most bars in a panel.
    alpha : float, default 0.05
        The false-discovery rate of the marks.
    segments : list of str, optional
        By default all; or, with a panel for each, the first 20.
    columns_num : int, default 2
        Panels side by side.
    figsize : tuple, default (10, 5)
        Of one panel, whose height grows if its bars need more.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import tsselect
    >>> ts = tsselect.to_tsdataset(tsselect.make_sales(), known_future=["promotion", "weekend", "noise"])
    >>> figure = tsselect.plot_feature_relevance(ts, tsselect.FStatisticRelevanceTable())
    >>> figure.axes[0].get_yticklabels()[0].get_text()
    'promotion'
    """
    from tsselect.report.selection_plots import relevance_bars

    check_count(top_k, "top_k", least=1, optional=True)
    check_count(columns_num, "columns_num", least=1)
    table = resolve_table(relevance_table, relevance_params)
    features = dataset_features(ts)
    everyone = sorted(ts.segments)
    named = [] if segments is None else as_names(segments)
    require_names(named, everyone, "segments")

    def bars(group: list[str], mode: str) -> tuple[pd.DataFrame, str]:
        panel = from_dataset(ts, features, thread_count(), group)
        candidates = screen(panel)
        if not candidates.has_evidence.any():
            return pd.DataFrame({"value": [], "verdict": [], "remark": []}), ""
        relevance = table.measure(candidates)
        tested = significance_table(panel, alpha)
        values = pd.Series(relevance.aggregate(mode), index=candidates.names)
        unit = relevance.unit
        values = values.sort_values(ascending=False, kind="stable")
        if normalized:
            values /= values.abs().sum() or 1
        # What takes no part in a selection has no relevance, and says why.
        remarks = {name: reason.value for name, reason in candidates.excluded.items()}
        frame = values.reindex([*values.index, *remarks], fill_value=0).to_frame("value")
        frame["verdict"] = tested["verdict"]
        frame["remark"] = [remarks.get(name, "") for name in frame.index]
        return frame.iloc[:top_k], f"share of {unit}" if normalized else unit

    if relevance_aggregation_mode == "per-segment":
        shown = named or everyone[:MOST_PANELS]
        drawn = {f"Feature relevance: {segment}": bars([segment], "mean") for segment in shown}
        note = "" if named or len(shown) == len(everyone) else f"The first {len(shown)} of {len(everyone)} segments"
    else:
        mode = aggregation_mode(relevance_aggregation_mode, "relevance_aggregation_mode")
        drawn = {"Feature relevance": bars(named or everyone, mode)}
        note = ""
    unit = max(unit for _, unit in drawn.values())
    if not unit:
        raise ValueError("There is nothing to plot: no feature varies where the target does.")
    tables = {title: frame for title, (frame, _) in drawn.items()}
    return relevance_bars(tables, unit, alpha, note, columns_num, figsize, most=top_k)
