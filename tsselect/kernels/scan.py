"""The one pass over the data that every method starts with."""

import numpy as np

from tsselect._utils.jit import compiled
from tsselect.kernels.correlation import paired_moments, pearson, weighted_pearson

# The layers of the result.
N_LAYERS = 11
R, ROWS, LABELS, CONSTANT, INFINITE, RUNS, FILLED_R, CODES, CLUSTERING, MEAN, VARIANCE = range(N_LAYERS)
MOST_CODES = 54  # the weeks of a year, from 1
_CHANCE_CLUSTERING = 2.0  # labels in random order stay below it
_PIECES_PER_LABEL = 3


@compiled
def scan(
    values: np.ndarray,
    raw: np.ndarray,
    numeric: np.ndarray,
    categories: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
) -> np.ndarray:
    """Layers x segments x features. `weights` is empty where rows weigh the same.

    R, ROWS: r with the target, and the rows shared with it. LABELS: those seen on these rows, 2 for a number.
    CONSTANT: the value if there is only one, else NaN. INFINITE: the count of infinities.
    RUNS, FILLED_R: the unbroken runs of values, and r between the target and having a value, from the first on.
    CODES: 1 + the largest value if all are small whole numbers, else inf. CLUSTERING: see `_design_effect`.
    MEAN, VARIANCE: of a number, on the rows shared with the target; NaN for a category.
    """
    out = np.empty((N_LAYERS, len(offsets) - 1, len(raw)))
    for segment in range(len(offsets) - 1):
        start, stop = offsets[segment], offsets[segment + 1]
        y = target[start:stop]
        with_target = 0
        for value in y:  # numpy's functions take long to compile
            with_target += np.isfinite(value)
        for feature in range(len(raw)):
            x, as_number = values[raw[feature], start:stop], values[numeric[feature], start:stop]
            cell = out[:, segment, feature]
            r, rows, mean, variance = paired_moments(as_number, y)
            if len(weights) and not np.isnan(r):
                r = weighted_pearson(as_number, y, weights[start:stop])
            cell[R], cell[ROWS] = r, rows
            if categories[feature]:
                cell[LABELS], cell[CLUSTERING] = _design_effect(x, as_number, y, categories[feature])
                cell[MEAN], cell[VARIANCE] = np.nan, np.nan
            else:
                cell[LABELS], cell[CLUSTERING] = 2, 1.0
                cell[MEAN], cell[VARIANCE] = mean, variance
            cell[RUNS], cell[FILLED_R] = _blanks(x, y) if rows < with_target else (1, np.nan)
            cell[CONSTANT] = _only_value(x) if np.isnan(r) else np.nan
            cell[INFINITE] = _infinities(x) if rows < len(x) else 0
            cell[CODES] = _codes(x)
    return out


@compiled
def _design_effect(codes: np.ndarray, means: np.ndarray, y: np.ndarray, n_labels: int) -> tuple[int, float]:
    """The labels seen, and how many times more their mean targets vary by chance than with independent rows.

    The hours of one day share its date and its weather, so together they say little more than one of them.
    """
    count, squares, run_squares, pieces = np.zeros(n_labels), np.zeros(n_labels), np.zeros(n_labels), np.zeros(n_labels)
    seen, rows = 0, 0
    for i in range(len(codes)):
        if np.isfinite(codes[i]) and np.isfinite(y[i]):
            seen += count[int(codes[i])] == 0
            rows += 1
            count[int(codes[i])] += 1
    label = -1
    total = 0.0
    length = 0
    for i in range(len(codes) + 1):
        is_pair = i < len(codes) and np.isfinite(codes[i]) and np.isfinite(y[i])
        ends = i == len(codes) or (is_pair and (codes[i] != label or length * _PIECES_PER_LABEL >= count[label]))
        if ends and length:
            run_squares[label] += total**2
            pieces[label] += 1
            total, length = 0.0, 0
        if is_pair:
            label = int(codes[i])
            total = total + y[i] - means[i]
            length += 1
            squares[label] += (y[i] - means[i]) ** 2
    clustered = 0.0
    independent = 0.0
    for label in range(n_labels):
        if pieces[label] > 1:
            share = 1 - count[label] / rows
            clustered += share * run_squares[label] / count[label] * pieces[label] / (pieces[label] - 1)
            independent += share * squares[label] / (count[label] - 1)
    return seen, clustered / independent if clustered > _CHANCE_CLUSTERING * independent else 1.0


@compiled
def _blanks(x: np.ndarray, y: np.ndarray) -> tuple[int, float]:
    is_filled = np.full(len(x), np.nan)
    runs, was_filled = 0, False
    for i in range(len(x)):
        if np.isfinite(y[i]):
            has_value = not np.isnan(x[i])
            if has_value and not was_filled:
                runs += 1
            if runs:
                is_filled[i] = has_value
            was_filled = has_value
    return runs, pearson(is_filled, y)[0] if runs > 1 else np.nan


@compiled
def _codes(x: np.ndarray) -> float:
    count = 0.0
    for value in x:
        if not np.isnan(value):
            if not 0 <= value < MOST_CODES or value != int(value):
                return np.inf
            count = max(count, value + 1)
    return count


@compiled
def _only_value(x: np.ndarray) -> float:
    only = np.nan
    for value in x:
        if np.isfinite(value):
            if value != only and not np.isnan(only):
                return np.nan
            only = value
    return only


@compiled
def _infinities(x: np.ndarray) -> int:
    count = 0
    for i in range(len(x)):
        count += abs(x[i]) == np.inf
    return count
