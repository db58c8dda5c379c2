"""From a comparison's findings to its plots."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tsselect._utils.names import as_names, require_names
from tsselect.backtest.findings import Findings
from tsselect.backtest.naive import NAIVE
from tsselect.backtest.names import BASELINE
from tsselect.report import comparison_plots

_PANELS_OF_A_KIND = 3


def runtime(found: Findings) -> Figure:
    return comparison_plots.error_against_runtime(found.summary.rename(found.labels), found.metrics[0])


def typical_forecasts(found: Findings) -> Figure:
    return forecasts(found, typical_and_worst(found), main_arms(found))


def chosen_forecasts(found: Findings, segments: Sequence[Any]) -> Figure:
    require_names(as_names(segments), list(found.actuals.columns), "segments")
    return forecasts(found, {name: str(name) for name in as_names(segments)}, list(found.results))


def steps(found: Findings) -> Figure:
    return comparison_plots.error_by_step(_by_arm(found, found.by_step))


def segments(found: Findings) -> Figure:
    changes = found.by_segment.drop(columns=BASELINE).sub(found.by_segment[BASELINE], axis=0)
    return comparison_plots.segment_changes(changes, found.metrics[0], found.labels[BASELINE])


def stability(found: Findings) -> Figure:
    counts = {
        found.labels[name]: pd.Series([it for kept in folds for it in kept], dtype=object).value_counts() / len(folds)
        for name, folds in found.features.items()
        if (folds != found.features[BASELINE] or name in found.selections) and name not in found.errors
    }
    shares = pd.DataFrame(counts, dtype=float).fillna(0).sort_index()
    return comparison_plots.stability(shares.loc[shares.sum(axis=1).sort_values(ascending=False, kind="stable").index])


def calibration(found: Findings) -> Figure:
    if found.calibration.empty:
        raise ValueError("No quantiles were forecast. Pass level= or quantiles= to compare.")
    return comparison_plots.calibration(_by_arm(found, found.calibration))


PLOTS: dict[str, Callable[[Findings], Figure]] = {
    "runtime": runtime,
    "forecasts": typical_forecasts,
    "steps": steps,
    "segments": segments,
    "stability": stability,
    "calibration": calibration,
}


def forecasts(found: Findings, titles: dict[Any, str], shown: Sequence[str]) -> Figure:
    """A panel for each segment of `titles`."""
    by_arm = {
        found.labels[name]: [result.forecast for result in folds if name in shown and not result.error]
        for name, folds in found.results.items()
    }
    return comparison_plots.forecasts(by_arm, found.actuals[list(titles)], titles)


def main_arms(found: Findings) -> list[str]:
    """The recommended one, and the two that it is measured against."""
    return [name for name in found.results if name in (BASELINE, found.recommended, found.best_naive)]


def typical_and_worst(found: Findings) -> dict[Any, str]:
    """Segments, each with its title."""
    misses = pd.concat([found.misses(result) for result in found.results[found.recommended or NAIVE]])
    ranked = misses.mean().sort_values(kind="stable", na_position="first").index
    if len(ranked) <= 2 * _PANELS_OF_A_KIND:
        return {name: str(name) for name in ranked}
    first = min((len(ranked) - _PANELS_OF_A_KIND) // 2, len(ranked) - 2 * _PANELS_OF_A_KIND)
    titles = {}
    for typical, worst in zip(ranked[first : first + _PANELS_OF_A_KIND], ranked[::-1], strict=False):
        titles[typical] = f"typical: {typical}"
        titles[worst] = f"among the worst: {worst}"
    return titles


def _by_arm(found: Findings, table: pd.DataFrame) -> pd.DataFrame:
    """With a column for every arm, so that each keeps its colour."""
    return table.reindex(columns=list(found.results)).rename(columns=found.labels)
