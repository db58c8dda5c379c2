"""What a backtest's results come to: each arm's verdict, and the one to use."""

from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from tsselect.backtest import wording
from tsselect.backtest.naive import NAIVE_ARMS
from tsselect.backtest.names import BASELINE, SCRAMBLED
from tsselect.backtest.scores import Scores
from tsselect.backtest.verdict import Change, Verdict, paired_change

_AS_GOOD = 0.02  # of the error: another seed moves it by about this much
_WORTH_A_BET = 0.1  # a gain that is not passed over merely for being unproved


class Findings(Scores):
    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per arm, the naive forecasts last. Seconds and missing targets are totals; the rest are means."""
        rows = {name: self._summarise(name) for name in self.results}
        columns = [*self.metrics, "seconds", "selection_seconds", "n_features", "change", "change_low", "change_high"]
        columns += ["verdict", "training_rows", "stability", "missing_targets", "error"]
        return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="arm"), columns)

    @property
    def labels(self) -> dict[str, str]:
        """Each arm's name in sentences and plots. A baseline that does not use all features is "as given"."""
        has_all = any(self.features[BASELINE]) and BASELINE not in self.selections
        labels = {name: str(name) for name in self.results}
        if not has_all and wording.AS_GIVEN not in labels:
            labels[BASELINE] = wording.AS_GIVEN
        return labels

    @property
    def descriptions(self) -> dict[str, str]:
        """What each arm is, in a sentence or two."""
        models = {name: wording.description(kind, self.results[name][-1]) for name, kind in self.kinds.items()}
        return models | wording.NAIVE_DESCRIPTIONS

    @property
    def verdict(self) -> str:
        """The finding, in a sentence or two. If a naive forecast won, that comes first."""
        if BASELINE in self.errors:
            return f"There is no verdict, because the baseline's backtest failed. {self.errors[BASELINE]}"
        verdicts = {name: self._changes[name].verdict for name in self.features if name != BASELINE}
        winner = self._losses.iloc[::-1].idxmin() if self._losses.notna().any() else None
        rows = self.summary["training_rows"]
        return wording.verdict(self.labels[BASELINE], verdicts, winner, rows, self.metrics[0])

    @cached_property
    def recommended(self) -> str | None:
        """The model with the fewest features, of those that are as good as any."""
        losses = self._losses.drop([*NAIVE_ARMS, SCRAMBLED], errors="ignore").dropna()
        if losses.empty:
            return None
        verdicts = pd.Series({name: self._changes[name].verdict for name in losses.index})
        if (verdicts == Verdict.BETTER).any():
            losses = losses[verdicts == Verdict.BETTER]
            limit = _plus(losses.min(), _AS_GOOD)
        elif (verdicts == Verdict.UNCLEAR).any():
            losses = losses[verdicts != Verdict.WORSE]
            limit = min(_plus(losses[BASELINE], _AS_GOOD), _plus(losses.min(), _WORTH_A_BET))
        else:
            limit = _plus(losses.min(), _AS_GOOD)
        equals = losses[losses <= limit]
        if self.best_naive is not None and equals.min() < self._losses[self.best_naive]:
            equals = equals[equals < self._losses[self.best_naive]]
        return min(equals.index, key=lambda name: (self._complexity(name), name != BASELINE, equals[name]))

    @property
    def advice(self) -> str:
        """Three sentences: what to use, how much better than a naive forecast it is, and how sure that is."""
        arm, naive = self.recommended, self.best_naive
        if arm is None or naive is None:
            return self.verdict
        metric, means, losses = self.metrics[0], self.summary[self.metrics[0]], self._losses
        name = wording.named(self.labels[arm], arm == BASELINE)
        is_beaten = bool(losses[arm] >= losses[naive])
        wins = self._as_losses(self._by_fold(arm)) < self._as_losses(self._by_fold(naive))
        sentences = (
            wording.use_naive(naive, name) if is_beaten else f"Use {name}{self._reason(arm)}.",
            wording.size(metric, means[arm], naive, means[naive], is_beaten),
            wording.sureness(self._change(arm, naive), wins, metric),
        )
        return " ".join(sentences)

    @property
    def best_naive(self) -> str | None:
        losses = self._losses[list(NAIVE_ARMS)].dropna()
        return None if losses.empty else str(losses.idxmin())

    def _reason(self, arm: str) -> str:
        others = [name for name in self.features if name not in (arm, SCRAMBLED) and name not in self.errors]
        if not others:
            return ""
        verdicts = {self._changes[name].verdict for name in (arm, *others)}
        return wording.reason(
            self._changes[arm].verdict,
            self.labels[BASELINE],
            has_verdicts=not verdicts & {Verdict.TOO_FEW, Verdict.NO_BASELINE},
            has_least_error=bool(self._losses[arm] <= self._losses[others].min()),
            features=self._complexity(arm),
            is_simpler=BASELINE not in self.errors and self._complexity(arm) < self._complexity(BASELINE),
        )

    def _complexity(self, name: str) -> float:
        """An ensemble or a pretrained model, whose features we cannot count, is not simple."""
        return round(self.summary["n_features"][name]) or np.inf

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
            "change": change.mean,
            "change_low": change.low,
            "change_high": change.high,
            "verdict": change.verdict.value,
            "stability": np.mean(overlaps) if overlaps else np.nan,
            "error": "",
        }

    @cached_property
    def _losses(self) -> pd.Series:
        return self._as_losses(self.summary[self.metrics[0]].astype(float))

    def _as_losses(self, values: Any) -> Any:
        """The first metric, such that less is better. One with no better direction is best at zero."""
        if self.greater_is_better is None:
            return abs(values)
        return -values if self.greater_is_better else values

    @cached_property
    def _changes(self) -> dict[str, Change]:
        return {name: self._change(name, BASELINE) for name in self.results}

    def _by_fold(self, name: str) -> np.ndarray:
        return np.array([result.metrics[self.metrics[0]].mean() for result in self.results[name]])

    def _change(self, name: str, than: str) -> Change:
        if name in self.errors:
            return Change(Verdict.FAILED)
        if name == than:
            return Change(Verdict.BASELINE)
        if than in self.errors:
            return Change(Verdict.NO_BASELINE)
        tried = len(self.features.keys() - {SCRAMBLED, than})
        if name in NAIVE_ARMS:  # a yardstick, which does not compete for a place
            tried = 1
        return paired_change(
            self._step_scores(name), self._step_scores(than), self.origins, tried, self.greater_is_better
        )

    def _step_scores(self, name: str) -> dict[int, np.ndarray]:
        return {origin: scores for result in self.results[name] for origin, scores in result.step_scores.items()}


def _plus(loss: float, share: float) -> float:
    return loss + share * abs(loss)
