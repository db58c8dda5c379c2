"""What a backtest of several arms found."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tsselect._utils.checks import check_choice
from tsselect._utils.names import require_names
from tsselect.pipelines.arms import ArmResult
from tsselect.selectors.selection import Selection

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BASELINE = "all features"
MIN_FOLDS = 3
_FORECAST_PANELS = 6


@dataclass(eq=False, repr=False)
class Comparison:
    """Start with `summary`. The first metric decides `change` and `verdict`."""

    results: dict[str, list[ArmResult]]  # by arm, then fold
    actuals: pd.DataFrame  # time x segments: the test periods, and a little before
    greater_is_better: bool | None
    metrics: list[str]
    settings: dict[str, str]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per arm. Seconds and missing targets are totals over folds; the rest are means."""
        rows = {name: self._summarise(name) for name in self.results}
        columns = [*self.metrics, "seconds", "selection_seconds", "n_features", "change", "change_low", "change_high"]
        columns += ["verdict", "training_rows", "stability", "missing_targets", "error"]
        return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="arm"), columns)

    @cached_property
    def per_fold(self) -> pd.DataFrame:
        """A row per arm and finished fold."""
        counts = ["seconds", "selection_seconds", "training_rows", "missing_targets"]
        rows = [
            [name, fold, *result.metrics.mean(), len(result.features), *(getattr(result, count) for count in counts)]
            for name, fold, result in self._finished()
        ]
        return pd.DataFrame(rows, columns=["arm", "fold", *self.metrics, "n_features", *counts])

    @cached_property
    def per_segment(self) -> pd.DataFrame:
        """A row per arm, fold and segment."""
        parts = {(name, fold): result.metrics for name, fold, result in self._finished()}
        return _stacked(parts, ["segment", *self.metrics])

    @cached_property
    def by_segment(self) -> pd.DataFrame:
        """Segments x arms: the first metric, averaged over folds."""
        means = self.per_segment.groupby(["segment", "arm"], sort=False)[self.metrics[0]].mean()
        return means.unstack().reindex(columns=list(self.results)).astype(float)

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """A row per arm, fold, segment and timestamp, with `forecast` and `actual`."""
        parts = {
            (name, fold): pd.DataFrame(
                {"forecast": result.forecast.unstack(), "actual": self.actuals.reindex_like(result.forecast).unstack()}
            )
            for name, fold, result in self._finished()
        }
        return _stacked(parts, ["segment", "timestamp", "forecast", "actual"])

    @property
    def features(self) -> dict[str, list[list[str]]]:
        """By arm and fold, the features that the model got."""
        return {name: [result.features for result in folds] for name, folds in self.results.items()}

    @property
    def selections(self) -> dict[str, list[Selection | None]]:
        """By arm and fold, for the arms that end in one of tsselect's selectors."""
        found = {name: [result.selection for result in folds] for name, folds in self.results.items()}
        return {name: folds for name, folds in found.items() if any(folds)}

    @property
    def errors(self) -> dict[str, str]:
        """The first failure of each arm that had one."""
        return {
            name: next(f"Fold {fold}: {result.error}" for fold, result in enumerate(folds) if result.error)
            for name, folds in self.results.items()
            if any(result.error for result in folds)
        }

    @property
    def verdict(self) -> str:
        """The finding, in a sentence or two."""
        verdicts = self.summary["verdict"].iloc[1:]
        if BASELINE in self.errors:
            return f"There is no verdict, because the backtest with all features failed. {self.errors[BASELINE]}"
        if verdicts.isin(["too few folds", "failed"]).all() and (verdicts == "too few folds").any():
            return f"There is no verdict: that takes at least {MIN_FOLDS} folds with test values.{self._lost_rows()}"
        named = {kind: ", ".join(map(str, verdicts.index[verdicts == kind])) for kind in ("better", "worse", "failed")}
        sentences = [
            f"Better than all features: {named['better']}."
            if named["better"]
            else "No selector clearly beat all features.",
            named["worse"] and f"Worse: {named['worse']}.",
            named["failed"] and f"Failed: {named['failed']}.",
        ]
        return " ".join(filter(None, sentences)) + self._lost_rows()

    def _lost_rows(self) -> str:
        rows = self.summary["training_rows"]
        if not rows[BASELINE] < 0.75 * rows.max():
            return ""
        share = 1 - rows[BASELINE] / rows.max()
        return f" Gaps in columns cost all features {share:.0%} of the training rows, which may explain a difference."

    def plot(self, kind: str = "runtime", segments: Sequence[str] | None = None) -> "Figure":
        """Draw error against `"runtime"`, `"forecasts"` against actuals, the change in `"segments"`, or `"stability"`.

        Forecasts are drawn for `segments`, by default six from the best to the worst forecast.
        """
        from tsselect.report import comparison_plots

        check_choice(kind, "kind", ("runtime", "forecasts", "segments", "stability"))
        metric, arms = self.metrics[0], list(self.results)
        if kind == "runtime":
            return comparison_plots.error_against_runtime(self.summary, metric)
        if kind == "stability":
            return comparison_plots.stability(self._share_of_folds())
        errors = self.by_segment
        if kind == "segments":
            return comparison_plots.segment_changes(errors[arms[1:]].sub(errors[BASELINE], axis=0), metric)
        ranked = errors.mean(axis=1).reindex(self.actuals.columns).sort_values(kind="stable").index
        spread = ranked[np.unique(np.linspace(0, len(ranked) - 1, _FORECAST_PANELS).round().astype(int))]
        shown = list(spread) if segments is None else [segments] if isinstance(segments, str) else list(segments)
        require_names(shown, list(self.actuals.columns), "segments")
        note = (
            f" ({len(shown)} of {len(ranked)} segments, by {metric})"
            if not segments and len(shown) < len(ranked)
            else ""
        )
        return comparison_plots.forecasts(self.forecasts, self.actuals[shown], arms, note)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """The report as one self-contained page, also written to `path` if given."""
        from tsselect.report.pages import comparison_page

        return comparison_page(self, path)

    def _repr_html_(self) -> str:
        from tsselect.report.pages import framed

        return framed(self.to_html())

    def __repr__(self) -> str:
        from tsselect.report.text import summary_table, terminal_table

        return f"{terminal_table(summary_table(self.summary, self.metrics))}\n\n{self.verdict}"

    @property
    def profile(self) -> pd.DataFrame | None:
        """The profile of all features, on the last fold's training data."""
        return self.results[BASELINE][-1].profile

    def _finished(self) -> list[tuple[str, int, ArmResult]]:
        return [
            (name, fold, result)
            for name, folds in self.results.items()
            for fold, result in enumerate(folds)
            if not result.error
        ]

    def _share_of_folds(self) -> pd.DataFrame:
        counts = {
            name: pd.Series([feature for kept in folds for feature in kept], dtype=object).value_counts() / len(folds)
            for name, folds in self.features.items()
            if folds != self.features[BASELINE] and name not in self.errors
        }
        shares = pd.DataFrame(counts, dtype=float).fillna(0).sort_index()
        return shares.loc[shares.sum(axis=1).sort_values(ascending=False, kind="stable").index]

    def _summarise(self, name: str) -> dict[str, Any]:
        if name in self.errors:
            return {"verdict": "failed", "error": self.errors[name]}
        folds = self.per_fold[self.per_fold["arm"] == name]
        overlaps = [len({*a} & {*b}) / len({*a, *b}) if a or b else 1 for a, b in combinations(self.features[name], 2)]
        return {
            **pd.concat([result.metrics for result in self.results[name]]).mean(),
            **folds[["seconds", "selection_seconds", "missing_targets"]].sum(),
            **folds[["n_features", "training_rows"]].mean(),
            **self._change(name),
            "stability": np.mean(overlaps) if overlaps else np.nan,
            "error": "",
        }

    def _change(self, name: str) -> dict[str, Any]:
        """A t-interval over folds. Segments are not counted as evidence of their own: they share shocks."""
        if name == BASELINE or BASELINE in self.errors:
            return {"verdict": "baseline" if name == BASELINE else "no baseline"}
        means = self.per_fold.set_index(["arm", "fold"])[self.metrics[0]]
        arm, baseline = means[name], means[BASELINE]
        changes = (arm - baseline).dropna()
        if len(changes) < MIN_FOLDS:
            return {"change": changes.mean(), "verdict": "too few folds"}
        low, high = _interval(changes)
        # A metric with no better direction, such as a bias, is best at zero.
        losses = {False: changes, True: -changes, None: (arm.abs() - baseline.abs()).dropna()}[self.greater_is_better]
        least, most = _interval(losses)
        verdict = "better" if most < 0 else "worse" if least > 0 else "no clear difference"
        return {"change": changes.mean(), "change_low": low, "change_high": high, "verdict": verdict}


def _interval(values: pd.Series) -> tuple[float, float]:
    margin = stdtrit(len(values) - 1, 0.975) * values.sem()
    return values.mean() - margin, values.mean() + margin


def _stacked(parts: dict[tuple[str, int], pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    if not parts:
        return pd.DataFrame(columns=["arm", "fold", *columns])
    return pd.concat(parts).reset_index().set_axis(["arm", "fold", *columns], axis=1)
