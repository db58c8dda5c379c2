"""Plots of a forecast."""

import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from tsselect.report.canvas import BLUE, INK, label, panels, set_title

BAND = "#c5d9ec"


def outlook(history: pd.Series, forecast: pd.DataFrame, title: object) -> Figure:
    """One series. Both are indexed by time, and `forecast` has the columns `forecast`, `lower` and `upper`."""
    figure, (ax,) = panels(1, 1, (5.4, 2.6))
    if len(forecast) > 1:
        ax.fill_between(forecast.index, forecast["lower"], forecast["upper"], color=BAND, linewidth=0)
    else:
        ax.vlines(forecast.index, forecast["lower"], forecast["upper"], color=BAND, linewidth=8)
    ax.plot(history.index, history, ".-", color=INK, linewidth=1, markersize=2)
    ax.plot(forecast.index, forecast["forecast"], ".-", color=BLUE, linewidth=1.6, markersize=3)
    if isinstance(forecast.index, pd.DatetimeIndex):
        locator = AutoDateLocator(minticks=3, maxticks=7)
        ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value, 12):,.12g}"))
    ax.grid(axis="y", alpha=0.3)
    set_title(ax, label(title))
    return figure
