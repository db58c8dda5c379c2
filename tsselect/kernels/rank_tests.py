"""Kendall, Kolmogorov-Smirnov and Kruskal-Wallis tests of many features against one target, as log p."""

import numpy as np
from scipy import special

from tsselect._utils.jit import compiled

_NONE, _KENDALL, _KRUSKAL, _SMIRNOV_EXACT, _SMIRNOV_LARGE = range(5)
_LARGEST_EXACT_SAMPLE = 10_000  # where scipy, and so tsfresh, changes to the asymptotic distribution
_TINY = 1e-305
_RUN = 16


def log_p_values(
    values: np.ndarray,
    rows: np.ndarray,
    categories: np.ndarray,
    target: np.ndarray,
    offsets: np.ndarray,
    clustering: np.ndarray | float = 1.0,
) -> np.ndarray:
    """Segments x features. The test follows the number of distinct values that a feature has in the segment.

    `clustering` is the design effect of labels that come in runs, by which Kruskal-Wallis overstates.
    """
    test, statistic, size, exact = _statistics(values, rows, categories, target, offsets)
    log_p = np.full(test.shape, np.nan)
    chosen = test == _KENDALL
    log_p[chosen] = np.log(2) + special.log_ndtr(-abs(statistic[chosen]))
    chosen = test == _KRUSKAL
    log_p[chosen] = log_chi2_tail((statistic / clustering)[chosen], size[chosen])
    chosen = test == _SMIRNOV_LARGE
    if chosen.any():
        from scipy.stats import kstwo

        exact[chosen] = kstwo.sf(statistic[chosen], np.round(size[chosen]))
    chosen |= test == _SMIRNOV_EXACT
    p, distance = exact[chosen], statistic[chosen]
    # Past underflow, the limiting tail and then the distance itself keep the order.
    beyond = np.minimum(np.log(2) - 2 * size[chosen] * distance**2, np.log(_TINY)) - distance
    log_p[chosen] = np.where(p > _TINY, np.log(np.maximum(p, _TINY)), beyond)
    return np.minimum(log_p, 0)


def log_chi2_tail(statistic: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    a, x = degrees / 2, statistic / 2
    p = special.gammaincc(a, x)
    log_p = np.log(np.maximum(p, _TINY))
    far = p <= _TINY
    a, x = a[far], x[far]
    log_p[far] = a * np.log(x) - x - special.gammaln(a) - np.log(x - a + 1)  # the continued fraction's first term
    return log_p


@compiled
def _statistics(
    values: np.ndarray, rows: np.ndarray, categories: np.ndarray, target: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    out = np.zeros((4, len(offsets) - 1, len(rows)))
    for segment in range(len(offsets) - 1):
        start, stop = offsets[segment], offsets[segment + 1]
        # Sorted by target once, each test needs only the feature's values in that order.
        order = np.argsort(target[start:stop]) + start
        x = np.empty(len(order))
        y = np.empty(len(order))
        spare = np.empty(len(order))
        for feature in range(len(rows)):
            n = present_pairs(values[rows[feature]], target, order, x, y)
            distinct = 0
            first = np.nan
            second = np.nan
            for value in x[:n]:
                if value != first and value != second:
                    distinct += 1
                    first, second = value, first
                    if distinct == 3:
                        break
            if distinct < 2 or y[0] == y[n - 1]:
                continue
            if distinct == 2:
                result = _smirnov(x[:n], y[:n])
            elif categories[feature]:
                result = _kruskal(x[:n], y[:n], categories[feature])
            else:
                result = _kendall(x[:n], y[:n], spare)
            for layer in range(4):
                out[layer, segment, feature] = result[layer]
    return out


@compiled
def present_pairs(feature: np.ndarray, target: np.ndarray, order: np.ndarray, x: np.ndarray, y: np.ndarray) -> int:
    """Copy the rows of `order` that have both values to the start of `x` and `y`, and count them."""
    n = 0
    for i in order:
        if np.isfinite(feature[i]) and np.isfinite(target[i]):
            x[n], y[n] = feature[i], target[i]
            n += 1
    return n


@compiled
def tie_end(ordered: np.ndarray, start: int) -> int:
    stop = start + 1
    while stop < len(ordered) and ordered[stop] == ordered[start]:
        stop += 1
    return stop


@compiled
def _tie_sums(ordered: np.ndarray) -> tuple[float, float, float]:
    """Over runs of t equal values: the tied pairs, and the two sums that correct Kendall's variance."""
    pairs = triples = spread = 0.0
    t = 1.0
    for i in range(1, len(ordered) + 1):
        if i < len(ordered) and ordered[i] == ordered[i - 1]:
            t += 1
        elif t > 1:
            pairs += t * (t - 1) / 2
            triples += t * (t - 1) * (t - 2)
            spread += t * (t - 1) * (2 * t + 5)
            t = 1.0
    return pairs, triples, spread


@compiled
def _sort_counting_inversions(x: np.ndarray, spare: np.ndarray) -> int:
    """Merge sort in place. Neither stage branches on the data, which is most of its speed."""
    n = len(x)
    inversions = 0
    for start in range(0, n, _RUN):
        run = x[start : start + _RUN]
        for i in range(len(run)):
            greater_before = smaller_after = 0
            for j in range(i):
                greater_before += run[j] > run[i]
            for j in range(i + 1, len(run)):
                smaller_after += run[j] < run[i]
            inversions += greater_before
            spare[start + i - greater_before + smaller_after] = run[i]
    source = spare
    into = x
    width = _RUN
    in_spare = True
    while width < n:
        for start in range(0, n, 2 * width):
            middle, stop = min(start + width, n), min(start + 2 * width, n)
            i = start
            j = middle
            k = start
            while i < middle and j < stop:
                a, b = source[np.uint64(i)], source[np.uint64(j)]
                takes_right = int(b < a)
                into[np.uint64(k)] = min(a, b)
                inversions += takes_right * (middle - i)
                i = i + 1 - takes_right
                j = j + takes_right
                k = k + 1
            rest = i if i < middle else j
            for step in range(stop - k):
                into[k + step] = source[rest + step]
        source, into = into, source
        width *= 2
        in_spare = not in_spare
    if in_spare:
        for i in range(n):
            x[i] = spare[i]
    return inversions


@compiled
def _kendall(x: np.ndarray, y: np.ndarray, spare: np.ndarray) -> tuple[float, float, float, float]:
    both_tied, start = 0.0, 0
    while start < len(y):
        stop = tie_end(y, start)
        if stop - start > 1:  # pairs tied in y must not count as inversions
            _sort_counting_inversions(x[start:stop], spare)
            both_tied += _tie_sums(x[start:stop])[0]
        start = stop
    discordant = _sort_counting_inversions(x, spare)
    x_pairs, x_triples, x_spread = _tie_sums(x)
    y_pairs, y_triples, y_spread = _tie_sums(y)
    n = float(len(x))
    ordered_pairs = n * (n - 1)
    surplus = ordered_pairs / 2 - x_pairs - y_pairs + both_tied - 2 * discordant
    variance = (
        (ordered_pairs * (2 * n + 5) - x_spread - y_spread) / 18
        + 2 * x_pairs * y_pairs / ordered_pairs
        + x_triples * y_triples / (9 * ordered_pairs * (n - 2))
    )
    return float(_KENDALL), surplus / np.sqrt(variance), 0.0, 0.0


@compiled
def _kruskal(codes: np.ndarray, y: np.ndarray, n_labels: int) -> tuple[float, float, float, float]:
    """H is (n - 1) times the share of the ranks' variance that lies between labels, which allows for ties."""
    rank_sum, count = np.zeros(n_labels), np.zeros(n_labels)
    total, start = 0.0, 0
    while start < len(y):
        stop = tie_end(y, start)
        centred_rank = (start + stop - len(y)) / 2
        for i in range(start, stop):
            rank_sum[int(codes[i])] += centred_rank
            count[int(codes[i])] += 1
        total += (stop - start) * centred_rank**2
        start = stop
    between, labels = 0.0, 0.0
    for label in range(n_labels):
        if count[label]:
            between += rank_sum[label] ** 2 / count[label]
            labels += 1
    return float(_KRUSKAL), (len(y) - 1) * between / total, labels - 1, 0.0


@compiled
def _smirnov(flag: np.ndarray, y: np.ndarray) -> tuple[float, float, float, float]:
    m = 0
    for value in flag:
        m += value == flag[0]
    n = len(flag) - m
    gap = widest = 0  # between the two empirical distributions, in units of 1 / (m n)
    for i in range(len(y)):
        gap += n if flag[i] == flag[0] else -m
        if i + 1 == len(y) or y[i + 1] != y[i]:
            widest = max(widest, abs(gap))
    distance, size = widest / (m * n), m * n / (m + n)
    if max(m, n) > _LARGEST_EXACT_SAMPLE:
        return float(_SMIRNOV_LARGE), distance, size, 0.0
    return float(_SMIRNOV_EXACT), distance, size, _share_of_paths_reaching(min(m, n), max(m, n), widest)


@compiled
def _share_of_paths_reaching(m: int, n: int, gap: int) -> float:
    """The share of lattice paths from (0, 0) to (m, n) on which |i n - j m| reaches `gap`: the exact p-value.

    `reached[j]` is that share among paths to (i, j). It is 1 outside the band, so only the band is computed.
    """
    if gap == 0:
        return 1.0
    inverse = 1 / np.maximum(np.arange(m + n + 1), 1)
    reached = np.ones(n + 1)
    reached[: (gap - 1) // m + 1] = 0.0
    for i in range(1, m + 1):
        low, high = max(0, (i * n - gap) // m + 1), min(n, (i * n + gap - 1) // m)
        left = 1.0
        for j in range(low, high + 1):
            left = reached[j] * (i * inverse[i + j]) + left * (j * inverse[i + j])
            reached[j] = left
    return reached[n]
