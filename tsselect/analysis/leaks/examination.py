"""Each feature against each kind of leak, on the segments whose target tells the most."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from tsselect._utils.threads import thread_map
from tsselect.analysis.leaks import totals
from tsselect.analysis.leaks.findings import Kind, Leak
from tsselect.analysis.leaks.observations import Observations, finite
from tsselect.analysis.leaks.pairs import exact_pairs
from tsselect.analysis.leaks.templates import Matcher
from tsselect.kernels.same_time import (
    encoded_statistic,
    is_foretold,
    is_function,
    is_proxy,
    labels_are_ranges,
    mostly,
    percentiles,
    surprises,
)
from tsselect.panel.timeline import place_times

_MATCHED_ROWS = 2_000
_MOST_MATCHED_SEGMENTS = 100
_SEGMENTS = 5
_ENCODED_SEGMENTS = 3
_LEAST_MOVES = 3
_MOST_CELLS_PER_ROW = 4  # with fewer rows, too few have a neighbour to compare with
_POOLED_VALUES = 20_000_000


def leaks_in(data: Observations, horizon: int, threads: int) -> dict[str, Leak]:
    spans = _telling_spans(data)
    if not spans or not data.features:
        return {}
    examination = _Examination(data, spans, horizon)
    features = range(len(data.features))
    if threads == 1:  # merely counting the threads imports scikit-learn
        leaks = [examination.leak_of(feature) for feature in features]
    else:
        leaks = thread_map(examination.leak_of, features, threads)
    rest = np.array([at for at, leak in enumerate(leaks) if leak is None and not data.has_labels[at]], dtype=int)
    if not is_foretold(examination.ys[0]):  # a target without surprises is the sum of any two of its lags
        for first, second in exact_pairs(examination.values[0][rest], examination.ys[0]).items():
            leaks[rest[first]] = Leak(Kind.PAIR, 0, data.features[rest[second]])
    return {name: leak for name, leak in zip(data.features, leaks, strict=True) if leak is not None}


class _Examination:
    """`spans` are the rows to look at, by segment, with the most telling segment first."""

    def __init__(self, data: Observations, spans: dict[int, slice], horizon: int):
        self.data = data
        self.horizon = horizon
        self.segments = list(spans)
        rows = list(spans.values())
        self.n_matched = max(1, _MATCHED_ROWS // (rows[0].stop - rows[0].start))
        rows = rows[: max(self.n_matched, _SEGMENTS)]
        self.values = [finite(data.read(np.arange(len(data.features)), own)) for own in rows]
        self.ys = [data.target[own] for own in rows]
        self.times = [data.times[own] for own in rows]
        self.surprises = [surprises(y) for y in self.ys[:_SEGMENTS]]
        self.ranked_ys = [percentiles(y) for y in self.ys[:_SEGMENTS]]
        self.ranked_surprises = [surprises(y) for y in self.ranked_ys]
        self.total_by_time = np.bincount(data.times, np.nan_to_num(data.target))
        layouts = _layouts(data, self.times[: self.n_matched])
        self.matchers = [Matcher(self.ys[: self.n_matched], places) for places in layouts]

    def leak_of(self, feature: int) -> Leak | None:
        xs = [values[feature] for values in self.values]
        if self.data.has_labels[feature]:
            return Leak(Kind.EXACT, 0) if self._gives_target(labels_are_ranges, xs) else None
        if self._gives_target(is_function, xs):
            return Leak(Kind.EXACT, 0)
        if steps := totals.period_of_total(xs, self.ys):
            return Leak(Kind.TOTAL, 1 - steps, f"the target's total over a period of up to {steps} steps")
        if len(xs) > 1 and totals.is_total_over_segments(xs[0], self.total_by_time[self.times[0]]):
            return Leak(Kind.TOTAL, 0, "the target's total or mean over all segments")
        if statistic := self._encoding(feature):
            return Leak(Kind.ENCODING, None, statistic)
        if all(map(is_foretold, xs)):
            return None
        match = self._template(xs)
        # A match with the target itself is a noisy measurement at best, which has a test of its own.
        if match is not None and (match.kind is not Kind.LAG or match.reach):
            return match if (match.reach or 0) < self.horizon else None
        return self._to_date_or_share(xs) or self._proxy(xs)

    def _gives_target(self, test: Callable[[np.ndarray, np.ndarray], bool | None], xs: list[np.ndarray]) -> bool:
        answers = list(map(test, xs[:_SEGMENTS], self.ys))
        if any(answer is not None for answer in answers):
            return mostly(answers)
        # Short segments may tell together. Those in which the feature never changes would only tell each other apart.
        varied = [at for at, x in enumerate(xs) if np.count_nonzero(abs(np.diff(x)) > 0) >= _LEAST_MOVES]
        if len(varied) < 2:
            return False
        return bool(test(np.concatenate([xs[at] for at in varied]), np.concatenate([self.ys[at] for at in varied])))

    def _encoding(self, feature: int) -> str | None:
        """Within segments, or over all of them together."""
        data = self.data
        spans = [data.rows_of(segment) for segment in self.segments[:_ENCODED_SEGMENTS]]
        xs = [data.feature(feature, rows) for rows in spans]
        found = [encoded_statistic(x, data.target[rows]) for x, rows in zip(xs, spans, strict=True)]
        if all(found) or len(data.offsets) == 2:
            return found[0]
        is_all_different = len(np.unique(xs[0])) > 0.9 * len(xs[0]) > 400
        if is_all_different or len(data.target) > _POOLED_VALUES:
            return None
        return encoded_statistic(data.feature(feature, slice(0, len(data.target))), data.target)

    def _template(self, xs: list[np.ndarray]) -> Leak | None:
        is_flag = len(np.unique(xs[0][np.isfinite(xs[0])])) <= 2
        if is_flag and self.n_matched == 1:
            return None
        matches = [matcher.match(xs[: self.n_matched]) for matcher in self.matchers]
        return max(matches, key=lambda match: match.r).leak

    def _to_date_or_share(self, xs: list[np.ndarray]) -> Leak | None:
        xs, ys, times = xs[:_SEGMENTS], self.ys[:_SEGMENTS], self.times[:_SEGMENTS]
        reach = totals.reach_of_total_to_date(xs, ys, self.horizon)
        if reach is not None and not is_foretold(ys[0]):
            return Leak(Kind.TOTAL, reach, "a total or a balance of the target to date")
        if totals.is_share(xs, ys, times):
            return Leak(Kind.TOTAL, 0, "the target divided by a number that segments share, such as their total")
        return None

    def _proxy(self, xs: list[np.ndarray]) -> Leak | None:
        if mostly(map(is_proxy, xs, self.ys, self.surprises)):
            return Leak(Kind.PROXY, 0)
        if mostly(map(is_proxy, map(percentiles, xs[:_SEGMENTS]), self.ranked_ys, self.ranked_surprises)):
            return Leak(Kind.PROXY, 0)
        return None


def _layouts(data: Observations, times: list[np.ndarray]) -> list[list[np.ndarray]]:
    """Each row's place in its segment. Where rows are absent, a feature may have been shifted by rows or by time."""
    ticks = np.arange(data.times.max() + 1)
    if data.timestamps is not None and data.timestamps.dtype.kind in "Mi":
        with suppress(ValueError):  # irregular times have only their order
            ticks = place_times(data.timestamps, None, 0)[1]
    by_row = [np.arange(len(own)) for own in times]
    by_time = [ticks[own] - ticks[own[0]] for own in times]
    rows = sum(map(len, times))
    cells = sum(own[-1] + 1 for own in by_time)
    return [by_row, by_time] if rows < cells <= _MOST_CELLS_PER_ROW * rows else [by_row]


def _telling_spans(data: Observations) -> dict[int, slice]:
    """Segments whose target moves most often, each with its latest rows."""
    moves = np.append(0, np.cumsum(abs(np.diff(data.target)) > 0))
    counts = moves[data.offsets[1:] - 1] - moves[data.offsets[:-1]]
    spans = {}
    for segment in np.argsort(-counts, kind="stable")[:_MOST_MATCHED_SEGMENTS].tolist():
        if counts[segment] >= _LEAST_MOVES:
            rows = data.rows_of(segment)
            known = rows.start + np.flatnonzero(np.isfinite(data.target[rows]))
            stop = int(known[-1]) + 1
            spans[segment] = slice(max(int(known[0]), stop - _MATCHED_ROWS), stop)
    return spans
