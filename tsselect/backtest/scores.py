"""A backtest's results as tables."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from tsselect.backtest.metrics import COVERAGE, PINBALL
from tsselect.backtest.naive import NAIVE_ARMS
from tsselect.backtest.names import BASELINE
from tsselect.backtest.results import ArmResult
from tsselect.panel.frames import Keys
from tsselect.selectors.selection import Selection


@dataclass(eq=False, repr=False)
class Scores:
    results: dict[str, list[ArmResult]]  # by arm, then fold
    actuals: pd.DataFrame  # time x segments: the test periods, and a little before
    greater_is_better: bool | None
    metrics: list[str]
    settings: dict[str, str]
    origins: list[int]
    horizon: int
    keys: Keys
    reach: str = ""  # the horizon in words
    remarks: list[str] = field(default_factory=list)  # the caller's, to stand with the arms' own notes
    kinds: dict[str, str] = field(default_factory=dict)  # of the arms, in words
    meanings: dict[str, str] = field(default_factory=dict)  # of the metrics that we know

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
        parts = {(name, fold): self.misses(result).mean(axis=1).to_numpy() for name, fold, result in self._finished()}
        by_fold = pd.DataFrame(parts, pd.RangeIndex(1, self.horizon + 1, name="step"))
        return by_fold.T.groupby(level=0, sort=False).mean().T

    @cached_property
    def totals(self) -> pd.DataFrame:
        """A row per arm: the sums of `forecast` and `actual` over all that was tested, and `bias` as a share."""
        rows = []
        for name, _, result in self._finished():
            actual = self._actual(result)
            rows.append((name, result.forecast.where(actual.notna()).sum().sum(), actual.sum().sum()))
        totals = pd.DataFrame(rows, columns=["arm", "forecast", "actual"]).groupby("arm", sort=False).sum()
        size = totals["actual"].abs()
        return totals.assign(bias=(totals["forecast"] - totals["actual"]) / size.where(size > 0))

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """Quantiles x the arms that gave them: the share of actual values at or below each."""
        rows = []
        for name, _, result in self._finished():
            actual = self._actual(result)
            for quantile, values in result.quantiles.items():
                rows.append((quantile, name, (actual <= values).sum().sum(), actual.count().sum()))
        counts = pd.DataFrame(rows, columns=["quantile", "arm", "below", "tested"])
        counts = counts.groupby(["quantile", "arm"], sort=False).sum()
        shares = (counts["below"] / counts["tested"]).astype(float).unstack()
        return shares[[name for name in self.results if name in shares]]

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """A row per arm, fold, segment and timestamp, with `forecast`, `actual` and any quantiles, such as `q0.1`."""
        parts = {}
        for name, fold, result in self._finished():
            columns = {"forecast": result.forecast, "actual": self._actual(result)}
            columns |= {f"q{quantile:.12g}": values for quantile, values in result.quantiles.items()}
            parts[name, fold] = pd.DataFrame({key: values.unstack() for key, values in columns.items()})
        return _stacked(parts, [self.keys.segment or "segment", self.keys.time])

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
    def quantile_metrics(self) -> list[str]:
        return [name for name in self.metrics if name == PINBALL.name or name.startswith(COVERAGE)]

    def _finished(self) -> list[tuple[str, int, ArmResult]]:
        return [
            (name, fold, it) for name, folds in self.results.items() for fold, it in enumerate(folds) if not it.error
        ]

    def _actual(self, result: ArmResult) -> pd.DataFrame:
        return self.actuals.reindex_like(result.forecast)

    def misses(self, result: ArmResult) -> pd.DataFrame:
        """Time x segments: absolute errors, as a share of each segment's mean absolute value."""
        sizes = self.actuals.abs().mean()
        return (result.forecast - self._actual(result)).abs() / sizes.where(sizes > 0)


def _stacked(parts: dict[tuple[str, int], pd.DataFrame], names: list[Any]) -> pd.DataFrame:
    """`names` are for the first columns after the arm and the fold."""
    table = pd.concat(parts).reset_index(allow_duplicates=True)
    first = ["arm", "fold", *names]
    return table.set_axis([*first, *table.columns[len(first) :]], axis=1)
