"""Statistics of trailing windows within segments. They skip NaN, and are NaN where a window has no value.

A window holds `size` cells that lie `stride` apart, and ends with the cell that its result is written to.
"""

import numpy as np

from tsselect._utils.jit import compiled


@compiled
def gather(values: np.ndarray, cells: np.ndarray, first: np.ndarray, back: int) -> np.ndarray:
    """`values[cells - back]`, with NaN where that lies before `first`."""
    out = np.empty(len(cells))
    for row in range(len(cells)):
        cell = cells[row] - back
        out[row] = values[np.uint64(cell)] if cell >= first[row] else np.nan
    return out


@compiled
def add_whole_pairs(
    first: np.ndarray, second: np.ndarray, first_total: np.ndarray, second_total: np.ndarray, count: np.ndarray
) -> None:
    """To the totals, wherever both have a value."""
    for row in range(len(count)):
        is_whole = not np.isnan(first[row] + second[row])
        first_total[row] += first[row] if is_whole else 0.0
        second_total[row] += second[row] if is_whole else 0.0
        count[row] += is_whole


@compiled
def shifted(values: np.ndarray, offsets: np.ndarray, lag: int) -> np.ndarray:
    out = np.empty(len(values))
    for segment in range(len(offsets) - 1):
        x, into = values[offsets[segment] :], out[offsets[segment] : offsets[segment + 1]]
        for i in range(len(into)):
            into[i] = x[np.uint64(i - lag)] if i >= lag else np.nan
    return out


@compiled
def carried_forward(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    out = np.empty(len(values))
    for segment in range(len(offsets) - 1):
        last = np.nan
        for i in range(offsets[segment], offsets[segment + 1]):
            last = last if np.isnan(values[i]) else values[i]
            out[i] = last
    return out


@compiled(error_model="numpy")
def rolling_mean(values: np.ndarray, offsets: np.ndarray, size: int, stride: int, decay: float) -> np.ndarray:
    """Each value weighs `decay` times as much as the next. A window of equal values gives exactly that value."""
    out, leaving = np.empty(len(values)), decay**size
    for segment in range(len(offsets) - 1):
        for start in range(offsets[segment], min(offsets[segment] + stride, offsets[segment + 1])):
            x, into = values[start : offsets[segment + 1] : stride], out[start : offsets[segment + 1] : stride]
            total, weight, count, last, run = 0.0, 0.0, 0, np.nan, 0
            for i in range(len(x)):
                added, added_weight = 0.0, 0.0
                if not np.isnan(x[i]):
                    added, added_weight, count = x[i], 1.0, count + 1
                    run, last = run * (x[i] == last) + 1, x[i]
                if i >= size and not np.isnan(x[i - size]):
                    added, added_weight, count = added - leaving * x[i - size], added_weight - leaving, count - 1
                total, weight = decay * total + added, decay * weight + added_weight
                into[i] = (last if run >= count else total / weight) if count else np.nan
    return out


def rolling_quantile(values: np.ndarray, offsets: np.ndarray, size: int, stride: int, share: float) -> np.ndarray:
    if share == 0:
        return _rolling_extreme(np.fmin, values, offsets, size, stride)
    if share == 1:
        return _rolling_extreme(np.fmax, values, offsets, size, stride)
    return _sorted_windows(values, offsets, min(size, len(values)), stride, share)


def _rolling_extreme(extreme: np.ufunc, values: np.ndarray, offsets: np.ndarray, size: int, stride: int) -> np.ndarray:
    """Each pass joins two windows into one that is up to twice as long."""
    out, covered = values.copy(), 1
    while covered < size:
        more = min(covered, size - covered)
        extreme(out, shifted(out, offsets, more * stride), out=out)
        covered += more
    return out


@compiled
def _sorted_windows(values: np.ndarray, offsets: np.ndarray, size: int, stride: int, share: float) -> np.ndarray:
    """The window is kept in order, with infinity for each cell that has no value."""
    out, ordered = np.empty(len(values)), np.empty(size + 1)
    for segment in range(len(offsets) - 1):
        for start in range(offsets[segment], min(offsets[segment] + stride, offsets[segment + 1])):
            x, into = values[start : offsets[segment + 1] : stride], out[start : offsets[segment + 1] : stride]
            ordered[:], count = np.inf, 0
            for i in range(len(x)):
                old, new, below = np.inf, np.inf, -np.inf
                if i >= size and not np.isnan(x[i - size]):
                    old, count = x[i - size], count - 1
                if not np.isnan(x[i]):
                    new, count = x[i], count + 1
                for at in range(size):  # takes `old` out and puts `new` in, with no branch to mispredict
                    own, above = ordered[at], ordered[at + 1]
                    here = own if own < old else above
                    capped = here if here < new else new
                    ordered[at], below = capped if capped > below else below, here
                place = share * (count - 1)
                low = int(place)
                high = min(low + 1, count - 1)
                into[i] = ordered[low] + (place - low) * (ordered[high] - ordered[low]) if count else np.nan
    return out


@compiled
def steps_since(mask: np.ndarray, offsets: np.ndarray, limit: int) -> np.ndarray:
    """Cells since `mask` last held, up to `limit`, which also stands for never."""
    out = np.empty(len(mask))
    for segment in range(len(offsets) - 1):
        steps = limit
        for i in range(offsets[segment], offsets[segment + 1]):
            steps = 0 if mask[i] else min(steps + 1, limit)
            out[i] = steps
    return out


@compiled(error_model="numpy")
def matching_mean(
    values: np.ndarray,
    keys: np.ndarray,
    cells: np.ndarray,
    ends: np.ndarray,
    first: np.ndarray,
    size: int,
    stride: int,
    decay: float,
) -> np.ndarray:
    """For each of `cells`, the mean of the cells with its key in the window at `ends`. Weights decay by match."""
    out = np.empty(len(cells))
    for row in range(len(cells)):
        total, weights, weight, key = 0.0, 0.0, 1.0, keys[cells[row]]
        for cell in range(ends[row], max(first[row] - 1, ends[row] - size * stride), -stride):
            if keys[np.uint64(cell)] == key and not np.isnan(values[np.uint64(cell)]):
                total, weights, weight = total + weight * values[np.uint64(cell)], weights + weight, weight * decay
        out[row] = total / weights
    return out


@compiled(error_model="numpy")
def rolling_ridge(x: np.ndarray, y: np.ndarray, offsets: np.ndarray, size: int, penalty: float) -> np.ndarray:
    """Cells x weights of a regression through zero of `y` on `x`, which has no NaN.

    Each column is shrunk as if `penalty` more rows of its usual size had shown no effect.
    """
    width = x.shape[1]
    out, system, changes = np.zeros(x.shape), np.empty((width, width + 1)), np.zeros(width, dtype=np.int64)
    for segment in range(len(offsets) - 1):
        sums, count = np.zeros((width, width + 1)), 0
        changes[:] = 0
        for i in range(offsets[segment], offsets[segment + 1]):
            for cell, sign in ((i, 1), (i - size, -1)):
                if cell >= offsets[segment] and not np.isnan(y[cell]):
                    count += sign
                    for a in range(width):
                        changes[a] += sign * (x[cell, a] != 0)
                        sums[a, width] += sign * x[cell, a] * y[cell]
                        for b in range(a, width):
                            sums[a, b] += sign * x[cell, a] * x[cell, b]
            for a in range(width):
                for b in range(a, width + 1):  # rounding must not leave an effect of a column that is all zero
                    system[a, b] = sums[a, b] if changes[a] and (b == width or changes[b]) else 0.0
                system[a, a] = system[a, a] * (1 + penalty / count) if system[a, a] > 0 else 1.0
            for a in range(width):
                for b in range(a + 1, width):
                    factor = system[a, b] / system[a, a]
                    for c in range(b, width + 1):
                        system[b, c] -= factor * system[a, c]
            for a in range(width - 1, -1, -1):
                rest = system[a, width]
                for b in range(a + 1, width):
                    rest -= system[a, b] * out[i, b]
                out[i, a] = rest / system[a, a]
    return out


@compiled
def without_spikes(values: np.ndarray, offsets: np.ndarray, size: int, factor: float, least: int) -> np.ndarray:
    """A value over `factor` times the largest in the window before it is cut to that one's size, if the window has
    `least` values other than 0."""
    out = values.copy()
    for segment in range(len(offsets) - 1):
        for i in range(offsets[segment], offsets[segment + 1]):
            limit, largest, count, at = abs(values[i]) / factor, 0.0, 0, i - 1
            while largest < limit and at >= max(offsets[segment], i - size):  # seldom more than a step or two
                if abs(values[at]) > 0:
                    largest, count = max(largest, abs(values[at])), count + 1
                at -= 1
            if largest < limit and count >= least:
                out[i] = np.sign(values[i]) * largest
    return out
