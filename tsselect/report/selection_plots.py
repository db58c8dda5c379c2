"""Plots of features: their relevance, and how a method chose among them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import NullLocator
from matplotlib.transforms import ScaledTranslation

from tsselect.report.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    add_legend,
    bars_height,
    draw_bars,
    panels,
    set_ticks,
    set_title,
)

MOST_BARS = 150
MOST_SHOWN = 40
_MOST_BARS_IN_ALL_PANELS = 600
_MARK_INCHES = 0.14  # left of the axis
_VERDICT_MARKS: dict[str, dict[str, Any]] = {
    "significant": {"marker": "o", "color": INK},
    "not significant": {"marker": "o", "color": INK, "markerfacecolor": "white"},
    "not tested": {"marker": "x", "color": ORANGE},
}


def _cut_note(shown: int, total: int) -> str:
    return f" (first {shown} of {total} features)" if shown < total else ""


def relevance_bars(
    tables: dict[str, pd.DataFrame],
    unit: str,
    alpha: float,
    note: str,
    columns: int,
    size: tuple[float, float],
    most: int | None = None,
) -> Figure:
    """A panel per table of `value`, `verdict` and `remark`. By default, `most` bars are as many as stay legible."""
    most = most or int(np.clip(_MOST_BARS_IN_ALL_PANELS // len(tables), MOST_SHOWN, MOST_BARS))
    longest = min(most, max(map(len, tables.values())))
    figure, axes = panels(len(tables), columns, (size[0], max(size[1], bars_height(longest))))
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        shown = table.iloc[:most]
        draw_bars(ax, list(shown.index), shown["value"], BLUE)
        _mark_verdicts(ax, shown["verdict"])
        for row, remark in enumerate(shown["remark"]):
            if remark:
                ax.text(0, row, f" {remark}", color=INK, fontsize=8, va="center", style="italic")
        set_title(ax, title + _cut_note(len(shown), len(table)))
        ax.set_xlabel(unit)
        ax.tick_params(axis="x", labeltop=len(shown) > MOST_SHOWN)  # a tall panel's best bars are far from its foot
    if note:
        figure.suptitle(note)
    legend = {
        "bar: relevance, as selectors rank it": Patch(color=BLUE),
        f"holds up in time (significant, q ≤ {alpha:g})": _verdict_mark("significant"),
        "may be chance (not significant)": _verdict_mark("not significant"),
        "not tested": _verdict_mark("not tested"),
    }
    add_legend(figure, list(legend.values()), legend, columns=2)
    return figure


def _verdict_mark(verdict: str, x: Any = (), y: Any = (), **options: Any) -> Line2D:
    return Line2D(x, y, linestyle="none", markersize=5, label=verdict, **_VERDICT_MARKS[verdict], **options)


def _mark_verdicts(ax: Axes, verdicts: pd.Series) -> None:
    """In a column of their own, between the names and the bars."""
    ax.tick_params(axis="y", length=0, pad=20)
    beside_axis = ax.get_yaxis_transform() + ScaledTranslation(-_MARK_INCHES, 0, ax.figure.dpi_scale_trans)
    for verdict in _VERDICT_MARKS:
        rows = np.flatnonzero(verdicts == verdict)
        mark = _verdict_mark(verdict, np.zeros(len(rows)), rows, transform=beside_axis, clip_on=False, in_layout=False)
        ax.add_artist(mark)


def scores(table: pd.DataFrame, unit: str, method: str) -> Figure:
    """From `score` and `selected`, a row per feature."""
    scored = table.dropna(subset="score")
    shown = scored.iloc[:MOST_SHOWN]
    figure, (ax,) = panels(1, 1, (8, bars_height(len(shown))))
    draw_bars(ax, list(shown.index), shown["score"], [BLUE if kept else GREY for kept in shown["selected"]])
    set_title(ax, method + _cut_note(len(shown), len(scored)))
    ax.set_xlabel(unit)
    add_legend(figure, [Patch(color=BLUE), Patch(color=GREY)], ["kept", "dropped"])
    return figure


def heatmap(scores: pd.DataFrame, picks: Sequence[str], unit: str, method: str) -> Figure:
    """Segments x features: the picks first and framed, then the strongest of the rest."""
    rest = scores.drop(columns=list(picks)).mean().sort_values(ascending=False, kind="stable").index
    picks = list(picks)[:MOST_SHOWN]
    shown = scores[[*picks, *rest][: MOST_SHOWN + 10]]
    if len(shown) > MOST_SHOWN and shown.size:  # too many to name, so let alike segments lie together
        filled = shown.fillna(0).to_numpy()
        shown = shown.iloc[np.lexsort((-filled.max(axis=1), filled.argmax(axis=1)))]
    figure, (ax,) = panels(1, 1, (max(7, 4 + 0.17 * shown.shape[1]), 2.8 + 0.2 * min(len(shown), 30)))
    if shown.size:
        colours = colormaps["Blues"].with_extremes(bad="#f3e9dc")
        image = ax.imshow(
            shown.clip(lower=0), aspect="auto", cmap=colours, norm=PowerNorm(0.5, 0), interpolation="none"
        )
        figure.colorbar(image, ax=ax, label=f"{unit} (beige: no evidence)")
    frame = Rectangle((-0.5, -0.5), len(picks), len(shown), fill=False, edgecolor=ORANGE, linewidth=2.5, clip_on=False)
    ax.add_patch(frame).set_zorder(3)
    set_ticks(ax, "x", list(shown.columns))
    set_ticks(ax, "y", list(shown.index), most=30)
    for tick in ax.get_xticklabels()[: len(picks)]:
        tick.set_fontweight("bold")
    set_title(ax, f"{method}: relevance by segment, picks framed" + _cut_note(shown.shape[1], scores.shape[1]))
    return figure


def pick_path(path: pd.DataFrame, unit: str) -> Figure:
    """From `feature`, `relevance` and `redundancy`, a row per pick."""
    shown = path.iloc[:MOST_BARS]
    figure, (left, right) = panels(2, 2, (5, bars_height(len(shown))), sharey=True)
    for ax, column, colour in ((left, "relevance", BLUE), (right, "redundancy", ORANGE)):
        draw_bars(ax, list(shown["feature"]), shown[column], colour)
    left.set_xlabel(f"relevance ({unit})")
    right.set(xlabel="redundancy (|r| to earlier picks)", xlim=(0, 1))
    figure.suptitle("MRMR's picks, in order" + _cut_note(len(shown), len(path)))
    return figure


def validation(path: pd.DataFrame, chosen: int, method: str) -> Figure:
    """From `k`, `error` and, if known, `standard_error`."""
    path = path.sort_values("k")
    figure, (ax,) = panels(1, 1, (7, 4))
    ax.plot(path["k"], path["error"], "o-", color=BLUE, markersize=4)
    if "standard_error" in path:
        margin = path["standard_error"]
        ax.fill_between(path["k"], path["error"] - margin, path["error"] + margin, color=BLUE, alpha=0.15, linewidth=0)
    if path["k"].min() > 0 and path["k"].max() > 20 * path["k"].min() and len(path) <= 20:
        ax.set_xscale("log")
        ax.xaxis.set_minor_locator(NullLocator())
        ax.set_xticks(path["k"], path["k"])
    line = ax.axvline(chosen, color=ORANGE)
    ax.set(xlabel="features", ylabel="error on later blocks of time")
    ax.grid(alpha=0.3)
    set_title(ax, f"{method}: validation error by number of features")
    add_legend(figure, [line], [f"kept: {chosen}"])
    return figure


def weights(path: pd.DataFrame, method: str) -> Figure:
    """From `feature` and signed `weight`."""
    shown = path.iloc[:MOST_SHOWN]
    figure, (ax,) = panels(1, 1, (8, bars_height(len(shown))))
    draw_bars(ax, list(shown["feature"]), shown["weight"], [BLUE if w > 0 else ORANGE for w in shown["weight"]])
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_xlabel("weight on the standardised feature")
    set_title(ax, method + _cut_note(len(shown), len(path)))
    return figure


def correlation_heatmap(matrix: pd.DataFrame, method: str) -> Figure:
    side = float(np.clip(3.5 + 0.16 * len(matrix), 5, 11))
    figure, (ax,) = panels(1, 1, (side + 1, side))
    image = ax.imshow(matrix, cmap=colormaps["RdBu"].with_extremes(bad=GREY), vmin=-1, vmax=1, interpolation="none")
    figure.colorbar(image, ax=ax, shrink=0.7, label=f"{method.capitalize()} r within segments")
    for axis in "xy":
        set_ticks(ax, axis, list(matrix.index))
    set_title(ax, "Correlation between features, clustered")
    return figure
