"""Plots of a backtest of several arms. An arm has the same colour in all of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tsselect.report.canvas import INK, SERIES, add_legend, label, panels, set_ticks, set_title

_MARKERS = "os^Dv"


def _colour(position: int) -> str:
    """Grey, the first of the series, is too like the actuals for the baseline."""
    return SERIES[(position + 1) % len(SERIES)]


def error_against_runtime(summary: pd.DataFrame, metric: str) -> Figure:
    """From a row per arm, the baseline first. Whiskers are the interval of the change, placed about the baseline."""
    figure, (ax,) = panels(1, 1, (8, 4.6))
    baseline = summary[metric].iloc[0]
    handles, names = [], []
    for position, (name, arm) in enumerate(summary.iterrows()):
        if np.isnan(arm[metric]):
            continue
        colour, marker = _colour(position), _MARKERS[position % len(_MARKERS)]
        if position and not np.isnan(arm["change_low"]):
            ax.vlines(arm["seconds"], baseline + arm["change_low"], baseline + arm["change_high"], colour, alpha=0.6)
        handles += ax.plot(arm["seconds"], arm[metric], marker, color=colour, markersize=9)
        names.append(f"{label(name)} ({arm['n_features']:.0f})")
    if not np.isnan(baseline):
        ax.axhline(baseline, color=SERIES[0], linestyle="--", linewidth=1)
    ax.set_xlim(np.array([-0.03, 1.08]) * (summary["seconds"].fillna(0).max() or 1))
    ax.set_xlabel("backtest seconds")
    ax.set_ylabel(metric, parse_math=False)
    ax.grid(alpha=0.3)
    set_title(ax, "Error against runtime (features in brackets; whiskers: 95% interval of the change)")
    if handles:
        add_legend(figure, handles, names)
    return figure


def forecasts(by_arm: Mapping[str, Sequence[pd.DataFrame]], actuals: pd.DataFrame, titles: Mapping[Any, str]) -> Figure:
    """Frames are time x segments: `actuals` has the segments to draw, and each arm a frame for each fold to draw."""
    figure, axes = panels(actuals.shape[1], 2, (5.5 if actuals.shape[1] > 1 else 9, 2.6))
    colours = {arm: _colour(position) for position, arm in enumerate(by_arm) if len(by_arm[arm])}
    for ax, segment in zip(axes, actuals.columns, strict=True):
        ax.plot(actuals.index, actuals[segment], color=INK, linewidth=1.3)
        for arm, colour in colours.items():
            for fold in by_arm[arm]:
                if segment in fold:
                    ax.plot(fold.index, fold[segment], ".-", markersize=2, color=colour, linewidth=1)
        if isinstance(actuals.index, pd.DatetimeIndex):
            locator = AutoDateLocator(minticks=3, maxticks=7)
            ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
        set_title(ax, label(titles[segment]))
    figure.suptitle("Backtest forecasts against actuals")
    add_legend(figure, [Line2D([], [], color=colour) for colour in (INK, *colours.values())], ["actual", *colours])
    return figure


def calibration(shares: pd.DataFrame) -> Figure:
    """From quantiles x arms: the share of actual values at or below each."""
    figure, (ax,) = panels(1, 1, (8, 4.4))
    ax.plot([0, 1], [0, 1], "--", color=INK, linewidth=0.8)
    lines = {
        arm: ax.plot(shares.index, shares[arm], "o-", color=_colour(at), linewidth=0.8, clip_on=False)[0]
        for at, arm in enumerate(shares)
        if shares[arm].notna().any()
    }
    ax.set(xlabel="quantile", ylabel="actual values at or below it", xlim=(0, 1), ylim=(0, 1))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.grid(alpha=0.3)
    set_title(ax, "Calibration of the quantiles")
    add_legend(figure, list(lines.values()), lines)
    return figure


def error_by_step(errors: pd.DataFrame) -> Figure:
    """From steps x arms."""
    figure, (ax,) = panels(1, 1, (8, 4.4))
    lines = [ax.plot(errors.index, errors[arm], ".-", color=_colour(at))[0] for at, arm in enumerate(errors)]
    ax.set(xlabel="steps ahead", ylabel="error, as a share of a usual value", ylim=(0, None))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.grid(alpha=0.3)
    set_title(ax, "Error by step of the horizon")
    add_legend(figure, lines, errors.columns)
    return figure


def segment_changes(changes: pd.DataFrame, metric: str, baseline: str) -> Figure:
    """From segments x arms: a dot per segment, and the median."""
    figure, (ax,) = panels(1, 1, (8, 1.6 + 0.55 * changes.shape[1]))
    jitter = (np.arange(len(changes)) * 0.618 % 1 - 0.5) * 0.55
    size, opacity = (22, 0.8) if len(changes) < 100 else (6, 0.35)
    for row, arm in enumerate(changes):
        ax.scatter(changes[arm], row + jitter, size, _colour(row + 1), alpha=opacity, linewidths=0)
        if changes[arm].notna().any():
            ax.vlines(changes[arm].median(), row - 0.38, row + 0.38, INK, linewidth=2)
    ax.axvline(0, color=SERIES[0], linestyle="--", linewidth=1)
    set_ticks(ax, "y", list(changes.columns))
    ax.set_ylim(max(1, changes.shape[1]) - 0.5, -0.5)
    ax.set_xlabel(f"change in {metric} against {baseline}", parse_math=False)
    set_title(ax, f"Change in each of {len(changes)} segments (bar: median)")
    return figure


def stability(shares: pd.DataFrame) -> Figure:
    """From features x arms: the share of folds that kept the feature."""
    shown = shares.iloc[:50]
    figure, (ax,) = panels(1, 1, (5 + 0.6 * shown.shape[1], 2.2 + 0.19 * len(shown)))
    if shown.size:
        figure.colorbar(ax.imshow(shown, aspect="auto", cmap="Blues", vmin=0, vmax=1), ax=ax, label="share of folds")
    set_ticks(ax, "x", list(shown.columns))
    set_ticks(ax, "y", list(shown.index))
    set_title(ax, "How often each feature was kept" + (" (top 50)" if len(shares) > 50 else ""))
    return figure
