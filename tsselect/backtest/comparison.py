"""What a backtest of several arms found."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tsselect._utils.checks import check_choice
from tsselect._utils.names import as_names, require_names
from tsselect._utils.writing import write_text
from tsselect.backtest.findings import BASELINE, advice_text, verdict_text
from tsselect.backtest.hosts import ArmResult
from tsselect.backtest.naive import NAIVE_ARMS
from tsselect.backtest.verdict import Change, Verdict, paired_change
from tsselect.panel.frames import Keys
from tsselect.selectors.selection import Selection

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SCRAMBLED = "scrambled target"
_PANELS_OF_A_KIND = 3


@dataclass(eq=False, repr=False)
class Comparison:
    """The result of `compare`. Print it, or start with `advice` and `summary`.

    Attributes
    ----------
    metrics : list of str
        The first decides `change` and the verdicts.
    settings : dict
        The data, folds, arms and versions, in words.

    Examples
    --------
    >>> import tsselect
    >>> sales = tsselect.make_sales()
    >>> found = tsselect.compare(tsselect.FeatureSearch(7, known_future=["promotion"]), sales, n_folds=1)
    >>> found.advice[:17]
    'Use all features.'
    """

    results: dict[str, list[ArmResult]]  # by arm, then fold
    actuals: pd.DataFrame  # time x segments: the test periods, and a little before
    greater_is_better: bool | None
    metrics: list[str]
    settings: dict[str, str]
    origins: np.ndarray
    horizon: int
    keys: Keys
    remarks: list[str] = field(default_factory=list)  # the caller's, to stand with the arms' own notes

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per arm, the naive forecasts last. Seconds and missing targets are totals; the rest are means."""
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
        return _stacked(parts, [self.keys.segment or "segment", *self.metrics])

    @cached_property
    def by_segment(self) -> pd.DataFrame:
        """Segments x arms: the first metric, averaged over folds."""
        means = self.per_segment.groupby([self.keys.segment or "segment", "arm"], sort=False)[self.metrics[0]].mean()
        return means.unstack().reindex(columns=list(self.results)).astype(float)

    @cached_property
    def by_step(self) -> pd.DataFrame:
        """Steps of the horizon x arms: the absolute error, as a share of each segment's mean absolute value."""
        sizes = self.actuals.abs().mean().replace(0, np.nan)
        parts = {
            (name, fold): ((result.forecast - self.actuals.reindex_like(result.forecast)).abs() / sizes)
            .mean(axis=1)
            .to_numpy()
            for name, fold, result in self._finished()
        }
        return (
            pd.DataFrame(parts, pd.RangeIndex(1, self.horizon + 1, name="step")).T.groupby(level=0, sort=False).mean().T
        )

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """A row per arm, fold, segment and timestamp, with `forecast` and `actual`."""
        return self._forecasts(self.actuals.columns, [self.keys.segment or "segment", self.keys.time])

    @property
    def features(self) -> dict[str, list[list[str]]]:
        """By arm and fold, the features that the model got."""
        return {name: [it.features for it in folds] for name, folds in self.results.items() if name not in NAIVE_ARMS}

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
    def notes(self) -> list[str]:
        """What a reader must know before the figures, such as that a feature was left out."""
        return list(dict.fromkeys([*self.remarks, *(note for *_, result in self._finished() for note in result.notes)]))

    @property
    def profile(self) -> pd.DataFrame | None:
        """The profile of an ETNA pipeline's features, on the last fold's training data."""
        return self.results[BASELINE][-1].profile

    @property
    def verdict(self) -> str:
        """The finding, in a sentence or two. If a naive forecast won, that comes first."""
        verdicts = {name: change.verdict for name, change in self._changes.items()}
        return verdict_text(self._losses, verdicts, self.errors, self.summary["training_rows"], self.metrics[0])

    @property
    def recommended(self) -> str | None:
        """The best of the arms that clearly beat all features; failing that, the model with the least error."""
        losses = self._losses.drop([*NAIVE_ARMS, SCRAMBLED], errors="ignore").dropna()
        better = losses[[self._changes[name].verdict is Verdict.BETTER for name in losses.index]]
        return None if losses.empty else (losses if better.empty else better).iloc[::-1].idxmin()

    @property
    def advice(self) -> str:
        """Three sentences: what to use, how much better than a naive forecast it is, and how sure that is."""
        arm, naive = self.recommended, self._losses[list(NAIVE_ARMS)].dropna()
        if arm is None or naive.empty:
            return self.verdict
        change, means = self._change(arm, naive.idxmin()), self.summary[self.metrics[0]]
        own, other = (self._as_losses(self._by_fold(name)) for name in (arm, naive.idxmin()))
        return " ".join(advice_text(arm, naive.idxmin(), means, self._losses, change, own < other, self.metrics[0]))

    def plot(self, kind: str = "runtime", segments: Sequence[str] | None = None) -> "Figure":
        """Draw the comparison.

        Parameters
        ----------
        kind : str, default "runtime"
            Error against "runtime", "forecasts" against actuals, error by "steps", the change in "segments", or the
            "stability" of the features.
        segments : list, optional
            Whose forecasts to draw. By default three typical ones and the three worst.
        """
        from tsselect.report import comparison_plots

        check_choice(kind, "kind", ("runtime", "forecasts", "steps", "segments", "stability"))
        metric, arms, errors = self.metrics[0], list(self.results), self.by_segment
        if kind == "runtime":
            return comparison_plots.error_against_runtime(self.summary, metric)
        if kind == "stability":
            return comparison_plots.stability(self._share_of_folds())
        if kind == "steps":
            return comparison_plots.error_by_step(self.by_step.reindex(columns=arms))
        if kind == "segments":
            return comparison_plots.segment_changes(errors[arms[1:]].sub(errors[BASELINE], axis=0), metric)
        titles = self._typical_and_worst() if segments is None else {name: str(name) for name in as_names(segments)}
        require_names(titles, list(self.actuals.columns), "segments")
        naive = self._losses[list(NAIVE_ARMS)].fillna(np.inf).idxmin()
        shown = [name for name in arms if name in (BASELINE, self.recommended, naive) or segments is not None]
        table = self._forecasts(pd.Index(list(titles)), ["segment", "timestamp"])
        return comparison_plots.forecasts(table, self.actuals[list(titles)], titles, arms, shown)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """The report as one self-contained page.

        Parameters
        ----------
        path : path, optional
            A file to write it to as well.
        """
        from tsselect.backtest.page import comparison_page

        return write_text(comparison_page(self), path)

    def _repr_html_(self) -> str:
        from tsselect.report.pages import framed

        return framed(self.to_html())

    def __repr__(self) -> str:
        from tsselect.report.text import summary_table, terminal_table

        metrics = self.metrics if len(self.metrics) <= 3 else self.metrics[:1]
        return f"{terminal_table(summary_table(self.summary, metrics))}\n\n{self.verdict}"

    def _finished(self) -> list[tuple[str, int, ArmResult]]:
        return [
            (name, fold, it) for name, folds in self.results.items() for fold, it in enumerate(folds) if not it.error
        ]

    def _forecasts(self, segments: pd.Index, keys: list[Any]) -> pd.DataFrame:
        parts = {}
        for name, fold, result in self._finished():
            forecast = result.forecast[result.forecast.columns.intersection(segments, sort=False)]
            actual = self.actuals.reindex_like(forecast)
            parts[name, fold] = pd.DataFrame({"forecast": forecast.unstack(), "actual": actual.unstack()})
        return _stacked(parts, [*keys, "forecast", "actual"])

    def _typical_and_worst(self) -> dict[Any, str]:
        arm, sizes = self.recommended or NAIVE_ARMS[0], self.actuals.abs().mean().replace(0, np.nan)
        misses = pd.concat([(it.forecast - self.actuals.reindex_like(it.forecast)).abs() for it in self.results[arm]])
        ranked = (misses.mean() / sizes).sort_values(kind="stable", na_position="first").index
        if len(ranked) <= 2 * _PANELS_OF_A_KIND:
            return {name: str(name) for name in ranked}
        first = min((len(ranked) - _PANELS_OF_A_KIND) // 2, len(ranked) - 2 * _PANELS_OF_A_KIND)
        pairs = zip(ranked[first : first + _PANELS_OF_A_KIND], ranked[::-1], strict=False)
        return {
            name: f"{kind}: {name}"
            for pair in pairs
            for kind, name in zip(("typical", "among the worst"), pair, strict=True)
        }

    def _share_of_folds(self) -> pd.DataFrame:
        counts = {
            name: pd.Series([feature for kept in folds for feature in kept], dtype=object).value_counts() / len(folds)
            for name, folds in self.features.items()
            if (folds != self.features[BASELINE] or name in self.selections) and name not in self.errors
        }
        shares = pd.DataFrame(counts, dtype=float).fillna(0).sort_index()
        return shares.loc[shares.sum(axis=1).sort_values(ascending=False, kind="stable").index]

    def _summarise(self, name: str) -> dict[str, Any]:
        change = self._changes[name]
        if name in self.errors:
            return {"verdict": change.verdict.value, "error": self.errors[name]}
        folds, kept = self.per_fold[self.per_fold["arm"] == name], self.features.get(name, ())
        overlaps = [len({*a} & {*b}) / len({*a, *b}) if a or b else 1 for a, b in combinations(kept, 2)]
        return {
            **pd.concat([result.metrics for result in self.results[name]]).mean(),
            **folds[["seconds", "selection_seconds", "missing_targets"]].sum(),
            **folds[["n_features", "training_rows"]].mean(),
            **{"change": change.mean, "change_low": change.low, "change_high": change.high},
            "verdict": change.verdict.value,
            "stability": np.mean(overlaps) if overlaps else np.nan,
            "error": "",
        }

    @cached_property
    def _losses(self) -> pd.Series:
        return self._as_losses(self.summary[self.metrics[0]].astype(float))

    def _as_losses(self, values: Any) -> Any:
        """The first metric, such that less is better. One with no better direction is best at zero."""
        return {False: values, True: -values, None: abs(values)}[self.greater_is_better]

    @cached_property
    def _changes(self) -> dict[str, Change]:
        return {name: self._change(name, BASELINE) for name in self.results}

    def _by_fold(self, name: str) -> np.ndarray:
        return np.array([result.metrics.iloc[:, 0].mean() for result in self.results[name]])

    def _change(self, name: str, than: str) -> Change:
        if name in self.errors or name == than or than in self.errors:
            return Change(
                Verdict.FAILED if name in self.errors else Verdict.BASELINE if name == than else Verdict.NO_BASELINE
            )
        arm, other = self._by_fold(name), self._by_fold(than)
        tried = len(self.results.keys() - {*NAIVE_ARMS, SCRAMBLED}) - (than == BASELINE)
        return paired_change(arm, other, self.origins, self.horizon, tried, self.greater_is_better)


def _stacked(parts: dict[tuple[str, int], pd.DataFrame], columns: list[Any]) -> pd.DataFrame:
    return pd.concat(parts).reset_index(allow_duplicates=True).set_axis(["arm", "fold", *columns], axis=1)
