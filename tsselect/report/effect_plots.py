"""Plots of a plan's effects, and of a forecast's parts."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from tsselect.report.canvas import BLUE, INK, ORANGE, SERIES, add_legend, bars_height, draw_bars, panels, set_title

_ELASTICITY_STEP = 0.1  # an elasticity is drawn as what so much more of the input does
_MOST_PARTS = len(SERIES) - 1


def effect_sizes(table: pd.DataFrame, most: int) -> Figure:
    """From the table of `FeaturePlan.effects`."""
    shown = table[table["size"] != 0].head(most)
    figure, (ax,) = panels(1, 1, (8, bars_height(len(shown))))
    if shown.empty:
        set_title(ax, "No input or occasion has a clear effect that the segments share")
        ax.set_axis_off()
        return figure
    numbers = shown[["size", "lower", "upper"]].to_numpy(dtype=float, copy=True)
    is_elasticity = (shown["kind"] == "elasticity").to_numpy()
    numbers[is_elasticity] = (1 + _ELASTICITY_STEP) ** numbers[is_elasticity] - 1
    is_added = (shown["unit"] == "target").any()
    if is_added:
        numbers[(shown["unit"] != "target").to_numpy()] = np.nan  # a closure has no size in the target's units
    size, lower, upper = numbers.T if is_added else 100 * numbers.T
    endings = {"elasticity": f", {_ELASTICITY_STEP:.0%} more", "slope": ", 1 more", "closure": " (closed)"}
    names = shown["effect"] + shown["kind"].map(endings).fillna("")
    draw_bars(ax, names.tolist(), size, np.where(size > 0, BLUE, ORANGE))
    ax.hlines(np.arange(len(size)), lower, upper, color=INK, linewidth=1)
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_xlabel(f"change in the target{'' if is_added else ', %'}, with its 95% interval")
    set_title(ax, "Effects" if len(shown) == len(table) else f"{len(shown)} of {len(table)} effects")
    return figure


def forecast_parts(by_segment: dict[object, pd.DataFrame]) -> Figure:
    """Each frame is indexed by time, and has `forecast`, `base` and the other parts."""
    sizes = pd.concat(by_segment.values()).drop(columns=["forecast", "base"]).abs().sum()
    largest = sizes[sizes > 0].nlargest(_MOST_PARTS).index.tolist()
    figure, axes = panels(len(by_segment), 2, (5.5, 3))
    for ax, (segment, parts) in zip(axes, by_segment.items(), strict=True):
        shown = parts[largest]
        if len(largest) < np.count_nonzero(sizes):
            shown = shown.assign(**{"all other parts": parts["forecast"] - parts["base"] - shown.sum(axis=1)})
        handles = _draw_parts(ax, parts["base"], shown, parts["forecast"])
        set_title(ax, str(segment))
    add_legend(figure, handles, ["forecast", "base", *shown])
    return figure


def _draw_parts(ax: Axes, base: pd.Series, parts: pd.DataFrame, forecast: pd.Series) -> list:
    """Parts that add are stacked up from the base, and those that take away down from it."""
    times = base.index
    width = 0.8 * (times[1:] - times[:-1]).min() if len(times) > 1 else 0.8
    top, bottom = base.to_numpy(copy=True), base.to_numpy(copy=True)
    bars = []
    for colour, (_, part) in zip((*SERIES[1:], SERIES[0]), parts.items(), strict=False):
        values = part.to_numpy()
        bars.append(ax.bar(times, values, width, bottom=np.where(values > 0, top, bottom), color=colour))
        top += np.maximum(values, 0)
        bottom += np.minimum(values, 0)
    (base_line,) = ax.plot(times, base, color=SERIES[0], linestyle="--", linewidth=1, marker="_")
    (line,) = ax.plot(times, forecast, color=INK, marker="o", markersize=3, linewidth=1)
    ax.use_sticky_edges = False
    if isinstance(times, pd.DatetimeIndex):
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    return [line, base_line, *bars]
