"""Validation on later blocks of time. Rows are never shuffled across time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from tsselect.models.design import Design

N_FOLDS = 4
VALIDATED_SHARE = 0.5  # of the history, in all blocks together, where the horizon allows
_LEAST_TRAINING_SHARE = 0.4
_LEAST_TRAINING_ROWS = 5
_PERMUTED_ROWS = (500, 1_000)  # a smaller block is repeated, a larger one sampled
_PERMUTED_CELLS = 250_000
_MOST_REPEATS = 10
_CELLS_PER_CALL = 4_000_000


class Predictor(Protocol):
    def predict(self, design: Design) -> np.ndarray: ...


@dataclass
class Fold:
    train: Design
    test: Design

    def columns(self, chosen: np.ndarray) -> "Fold":
        return Fold(self.train.columns(chosen), self.test.columns(chosen))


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


def time_folds(design: Design, horizon: int, n_folds: int) -> list[Fold]:
    """Each block, with all that came before it to train on."""
    return [
        Fold(design.rows(design.time < start), design.rows((design.time >= start) & (design.time < stop)))
        for start, stop in time_blocks(design.time, horizon, n_folds)
    ]


def require_folds(folds: Sequence[object], horizon: int) -> None:
    if not folds:
        raise ValueError(f"The history is too short to validate on a later block of horizon={horizon} steps.")


def permutation_losses(
    model: Predictor, test: Design, groups: Sequence[np.ndarray], random: np.random.Generator
) -> tuple[float, np.ndarray]:
    """The mean absolute error, and how much it grows when each group of columns is shuffled together."""
    # Every group costs a prediction from every column, so a wide design gets fewer rows.
    least, most = (min(rows, max(100, _PERMUTED_CELLS // test.x.shape[1])) for rows in _PERMUTED_ROWS)
    n = len(test.y)
    rows = (
        np.sort(random.permutation(n)[:most]) if n > most else np.tile(np.arange(n), min(_MOST_REPEATS, -(-least // n)))
    )
    donors = np.concatenate([random.permutation(n) for _ in range(-(-len(rows) // n))])[: len(rows)]
    x, shuffled = np.ascontiguousarray(test.x[rows]), test.x[donors]

    def errors(batch: Sequence[np.ndarray]) -> np.ndarray:
        copies = np.tile(x, (len(batch), 1, 1))
        for copy, group in zip(copies, batch, strict=True):
            copy[:, group] = shuffled[:, group]
        again = np.tile(rows, len(batch))
        stacked = replace(test, x=copies.reshape(len(again), -1), y=test.y[again], segment=test.segment[again])
        return abs(model.predict(stacked) - stacked.y).reshape(len(batch), -1).mean(axis=1)

    trials = [np.empty(0, dtype=int), *groups]
    size = max(1, _CELLS_PER_CALL // x.size)
    losses = np.concatenate([errors(trials[at : at + size]) for at in range(0, len(trials), size)])
    return float(losses[0]), losses[1:] - losses[0]
