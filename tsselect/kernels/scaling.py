"""Put every segment on one scale before a model sees them together."""

import numpy as np

from tsselect._utils.jit import compiled

AS_IS, CENTRE, SCALE = range(3)


@compiled
def _mean_and_inverse_deviation(x: np.ndarray, target: np.ndarray) -> tuple[float, float]:
    origin = np.nan
    n = 0
    total = 0.0
    squares = 0.0
    for i in range(len(x)):
        if np.isfinite(x[i]) and np.isfinite(target[i]):
            origin = origin if n else x[i]
            n += 1
            total += x[i] - origin
            squares += (x[i] - origin) ** 2
    if not n:
        return np.nan, 0.0
    variance = squares / n - (total / n) ** 2
    return origin + total / n, 1 / np.sqrt(variance) if variance > 0 else 0.0


@compiled
def standardise(
    values: np.ndarray, rows: np.ndarray, treatment: np.ndarray, target: np.ndarray, kept: np.ndarray, out: np.ndarray
) -> None:
    """Write one segment's `kept` columns of `values[rows]` to `out`, scaled by the rows that have a target."""
    for feature in range(len(rows)):
        x = values[rows[feature]]
        mean, inverse = (0.0, 1.0) if treatment[feature] == AS_IS else _mean_and_inverse_deviation(x, target)
        inverse = inverse if treatment[feature] == SCALE else 1.0
        for at in range(len(kept)):
            value = x[kept[at]]
            out[feature, at] = (value - mean) * inverse if np.isfinite(value) else np.nan


def standardise_by_training(
    train: np.ndarray, train_segment: np.ndarray, test: np.ndarray, test_segment: np.ndarray, features: np.ndarray
) -> None:
    """In place, both being features x rows sorted by segment."""
    edges = np.append(np.unique(train_segment), np.iinfo(np.int64).max)
    test_spans = [np.searchsorted(test_segment, edges[:-1], side) for side in ("left", "right")]
    _standardise_spans(train, np.searchsorted(train_segment, edges), test, *test_spans, features)


@compiled
def _standardise_spans(
    train: np.ndarray, offsets: np.ndarray, test: np.ndarray, first: np.ndarray, stop: np.ndarray, features: np.ndarray
) -> None:
    for segment in range(len(first)):
        for feature in features:
            own = train[feature, offsets[segment] : offsets[segment + 1]]
            mean, inverse = _mean_and_inverse_deviation(own, own)
            for values in (own, test[feature, first[segment] : stop[segment]]):
                for i in range(len(values)):
                    values[i] = (values[i] - mean) * inverse


@compiled
def hide_late_starts(x: np.ndarray) -> None:
    """Fill the blanks before each row's first value with scattered later ones, or a tree would use them as a date."""
    for values in x:
        first = 0
        while first < len(values) and np.isnan(values[first]):
            first += 1
        for at in range(first if first < len(values) else 0):
            values[at] = values[first + int((at * 0.618034) % 1 * (len(values) - first))]


@compiled
def past_effects(codes: np.ndarray, target: np.ndarray, n_labels: int) -> np.ndarray:
    """A category as a number: how far its label's earlier rows lay from all earlier rows. No row sees its target."""
    total, count = np.zeros(n_labels), np.zeros(n_labels)
    out = np.full(len(codes), np.nan)
    mean, seen = 0.0, 0
    for i in range(len(codes)):
        if np.isfinite(codes[i]):
            label = int(codes[i])
            out[i] = (total[label] - count[label] * mean) / (count[label] + 1)
            if np.isfinite(target[i]):
                total[label] += target[i]
                count[label] += 1
                seen += 1
                mean += (target[i] - mean) / seen
    return out
