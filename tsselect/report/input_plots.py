"""Plots of a forecast's inputs."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tsselect.report.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    add_legend,
    bars_height,
    draw_bars,
    label,
    panels,
    set_ticks,
    set_title,
)

_COLOURS = {"helps": BLUE, "no clear difference": GREY, "hurts": ORANGE}


def worth(table: pd.DataFrame) -> Figure:
    """From a row per input: `change` with its interval and `verdict`, and `perfect_change`."""
    figure, (ax,) = panels(1, 1, (8.5, 0.6 + bars_height(2 * len(table))))
    rows = np.arange(len(table))
    draw_bars(ax, list(table.index), -table["change"], [_COLOURS[verdict] for verdict in table["verdict"]])
    ax.hlines(rows, -table["change_high"], -table["change_low"], INK, linewidth=1.2)
    ax.plot(-table["perfect_change"], rows, "D", color=INK, markerfacecolor="white")
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel("fall in error (lines: 95% interval)")
    set_title(ax, "What each input is worth")
    perfect = Line2D([], [], marker="D", color=INK, markerfacecolor="white", linestyle="")
    add_legend(
        figure, [*(Patch(color=colour) for colour in _COLOURS.values()), perfect], [*_COLOURS, "added if foreseen"]
    )
    return figure


def lags(correlations: pd.DataFrame, chance: float) -> Figure:
    """From lags x inputs."""
    figure, axes = panels(correlations.shape[1], 3, (3.8, 2.4), sharey=True)
    for ax, (name, values) in zip(axes, correlations.items(), strict=True):
        ax.axhspan(-chance, chance, color=GREY, alpha=0.4, linewidth=0)
        ax.bar(values.index, values, color=[BLUE if abs(value) > chance else GREY for value in values])
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        set_title(ax, label(name))
    figure.supxlabel("steps from the input to the target", fontsize=10)
    figure.suptitle("At which lags each input acts: correlation of surprises (band: chance)")
    return figure


def effects(tables: dict[str, pd.DataFrame]) -> Figure:
    """From each input's `mean` and `error`, by its value."""
    figure, axes = panels(len(tables), 3, (3.8, 2.6), sharey=True)
    for ax, (name, table) in zip(axes, tables.items(), strict=True):
        is_number = table.index.dtype.kind in "fiu"
        places = table.index if is_number else np.arange(len(table))
        ax.errorbar(
            places,
            table["mean"],
            2 * table["error"].fillna(0),
            fmt="o-" if is_number else "o",
            color=BLUE,
            markersize=4,
        )
        if not is_number:
            set_ticks(ax, "x", list(table.index))
        ax.axhline(0, color=INK, linewidth=0.8)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        set_title(ax, label(name))
    figure.suptitle("The target against its usual value, by each input's value")
    return figure
