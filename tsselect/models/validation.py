"""Validation on later blocks of time. Rows are never shuffled across time."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

import numpy as np

from tsselect.kernels.scaling import standardise_by_training
from tsselect.models.design import Design
from tsselect.panel.panel import Panel

N_FOLDS = 4
VALIDATED_SHARE = 0.5  # of the history, in all blocks together, where the horizon allows
_LEAST_TRAINING_SHARE = 0.4
_LEAST_TRAINING_ROWS = 5
_LEAST_PERMUTED_ROWS, _MOST_PERMUTED_ROWS = 500, 1_000  # a smaller block is repeated, a larger one sampled
_PERMUTED_CELLS = 250_000
_MOST_REPEATS = 10
_CELLS_PER_CALL = 4_000_000


Item = TypeVar("Item")
Split = tuple[np.ndarray, np.ndarray]  # masks of the rows to train on and to test on


class Predictor(Protocol):
    quantile: float | None

    def predict(self, design: Design) -> np.ndarray: ...

    def importances(self) -> np.ndarray: ...


@dataclass
class TrainTest:
    train: Design
    test: Design

    def columns(self, chosen: np.ndarray) -> "TrainTest":
        return TrainTest(self.train.columns(chosen), self.test.columns(chosen))

    def rescaled(self, scaled: np.ndarray) -> "TrainTest":
        """With the target and the `scaled` columns standardised by each segment's training rows, if it has enough."""
        train = self.train
        size = max(self.train.segment.max(), self.test.segment.max()) + 1
        count = np.bincount(train.segment, None, size)
        mean = np.bincount(train.segment, train.y, size) / np.maximum(count, 1)
        deviation = np.sqrt(
            np.bincount(train.segment, (train.y - mean[train.segment]) ** 2, size) / np.maximum(count, 1)
        )
        is_known = (count >= _LEAST_TRAINING_ROWS) & (deviation > 1e-9)
        if not is_known[self.test.segment].any():
            return self
        parts = [part.rows(is_known[part.segment]) for part in (train, self.test)]
        for part in parts:
            part.y = (part.y - mean[part.segment]) / deviation[part.segment]
        standardise_by_training(parts[0].x.T, parts[0].segment, parts[1].x.T, parts[1].segment, scaled)
        return TrainTest(*parts)


def time_blocks(time: np.ndarray, horizon: int, n_folds: int) -> list[tuple[int, int]]:
    """Up to `n_folds` adjacent (start, stop) blocks that end with the data, each a whole number of horizons."""
    end = int(time.max()) + 1
    history = min(end - int(time.min()), 2 * (end - float(np.median(time))))  # one old series does not make it long
    length = horizon * max(1, round(history * VALIDATED_SHARE / n_folds / horizon))
    starts = [end - number * length for number in range(n_folds, 0, -1)]
    return [
        (start, start + length)
        for start in starts
        if end - start <= (1 - _LEAST_TRAINING_SHARE) * history
        and np.count_nonzero(time < start) >= _LEAST_TRAINING_ROWS
        and ((time >= start) & (time < start + length)).any()
    ]


def time_splits(design: Design, horizon: int, n_folds: int) -> list[Split]:
    """Each block, with all that came before it to train on."""
    time = design.time
    return [(time < start, (time >= start) & (time < stop)) for start, stop in time_blocks(time, horizon, n_folds)]


def user_splits(cv: Any, design: Design, panel: Panel) -> list[Split]:
    """A splitter or a count divides the distinct times, so that all segments are cut at the same dates.

    Pairs of index arrays number the rows of X, as in scikit-learn.
    """
    from sklearn.model_selection import TimeSeriesSplit

    cv = TimeSeriesSplit(cv) if isinstance(cv, int | np.integer) else cv
    if hasattr(cv, "test_fold"):  # a PredefinedSplit
        cv = list(cv.split())
    if hasattr(cv, "split") and not isinstance(cv, str):
        times = np.arange(panel.n_times)
        groups = {"groups": times} if "Group" in type(cv).__name__ else {}
        pairs = list(cv.split(times[:, None], **groups))
        labels = design.time
    elif isinstance(cv, Iterable) and not isinstance(cv, str):
        order = getattr(panel.store, "order", None)
        pairs = list(cv)
        labels = design.row if order is None else order[design.row]
    else:
        raise ValueError(f"cv must be a splitter, a number of splits or pairs of row numbers; got {cv!r}.")
    splits = [(np.isin(labels, train), np.isin(labels, test)) for train, test in pairs]
    splits = [(train, test) for train, test in splits if train.sum() >= _LEAST_TRAINING_ROWS and test.any()]
    if not splits:
        raise ValueError("cv gives no split with rows to train on and rows to test on.")
    return splits


def as_folds(design: Design, splits: Sequence[Split]) -> list[TrainTest]:
    return [TrainTest(design.rows(train), design.rows(test)) for train, test in splits]


def require_folds(folds: list[Item], horizon: int) -> list[Item]:
    if not folds:
        raise ValueError(f"The history is too short to validate on a later block of horizon={horizon} steps.")
    return folds


def standard_error(values: np.ndarray) -> np.ndarray:
    """Of the mean over the first axis; 0 for a single value."""
    return values.std(axis=0, ddof=min(1, len(values) - 1)) / np.sqrt(len(values))


def is_clearly_better(errors: np.ndarray, than: np.ndarray, standard_errors: float, margin: float) -> bool:
    """From each fold's error."""
    gains = np.log(than / errors)
    return bool(gains.mean() > max(standard_errors * float(standard_error(gains)), margin))


def permutation_losses(
    model: Predictor,
    test: Design,
    groups: Sequence[np.ndarray],
    random: np.random.Generator,
    donors: Design | None = None,
) -> tuple[float, np.ndarray]:
    """The mean absolute error, and how much it grows when each group of columns is shuffled together.

    With `donors`, the values come from those rows instead, which also moves a feature that a block holds still.
    """
    sample = _rows_to_permute(test, random)
    source = (donors or test).x
    drawn = np.concatenate([random.permutation(len(source)) for _ in range(math.ceil(len(sample.y) / len(source)))])
    shuffled = source[drawn[: len(sample.y)]]
    x = np.ascontiguousarray(sample.x)

    def errors(batch: Sequence[np.ndarray]) -> np.ndarray:
        copies = np.tile(x, (len(batch), 1, 1))
        for copy, group in zip(copies, batch, strict=True):
            copy[:, group] = shuffled[:, group]
        stacked = sample.with_rows(copies.reshape(-1, x.shape[1]), np.tile(np.arange(len(x)), len(batch)))
        return np.array([sample.error(each, model.quantile) for each in model.predict(stacked).reshape(len(batch), -1)])

    trials = [np.empty(0, dtype=int), *groups]
    size = max(1, _CELLS_PER_CALL // x.size)
    losses = np.concatenate([errors(trials[at : at + size]) for at in range(0, len(trials), size)])
    return float(losses[0]), losses[1:] - losses[0]


def _rows_to_permute(test: Design, random: np.random.Generator) -> Design:
    """Every group costs a prediction from every column, so a wide design gets fewer rows."""
    affordable = max(100, _PERMUTED_CELLS // test.x.shape[1])
    n = len(test.y)
    least, most = min(_LEAST_PERMUTED_ROWS, affordable), min(_MOST_PERMUTED_ROWS, affordable)
    if n <= most:
        return test.take(np.tile(np.arange(n), min(_MOST_REPEATS, math.ceil(least / n))))
    rows = np.sort(random.permutation(n)[:most])
    if test.is_event is None:
        return test.take(rows)
    # An event's rows are all there, so each stands for fewer rows than a sampled one.
    rows = np.union1d(rows, np.flatnonzero(test.is_event))
    weights = np.where(test.is_event[rows], most / n, 1.0)
    if test.weights is not None:
        weights *= test.weights[rows]
    return replace(test.take(rows), weights=weights)
