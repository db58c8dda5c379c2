"""The matrix that models are fitted on: segments on one scale, and a bounded sample of a large panel."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from tsselect._utils.threads import thread_map
from tsselect.kernels.aggregation import aggregate
from tsselect.kernels.events import RARE_EVENT_SHARE
from tsselect.kernels.scaling import AS_IS, CENTRE, SCALE, hide_late_starts, past_effects, standardise
from tsselect.models.sampling import RowSample, event_rows, sample_rows
from tsselect.panel.panel import Panel
from tsselect.panel.stores import read_only

MAX_ROWS = 50_000
MIN_SHARE = 0.1  # of the segment's rows: fewer values can be lucky, and would cost a model its history
_MAX_CELLS, _LEAST_ROWS = 10_000_000, 2_000  # a wide panel gets fewer rows
BINNED_ROWS = 5_000  # LightGBM places its bins by a sample of this size


@dataclass
class Design:
    """Rows that have a target, by segment and then time. Numbers and the target are standardised per segment."""

    x: np.ndarray  # rows x features, NaN where missing
    y: np.ndarray
    segment: np.ndarray
    time: np.ndarray
    is_code: np.ndarray  # per feature: whether it holds category codes
    row: np.ndarray  # in the panel
    weights: np.ndarray | None = None
    names: tuple[str, ...] = ()  # of all of the panel's features, in the caller's order
    position: np.ndarray | None = None  # per feature, in `names`
    output_size: int | None = None  # the segments of each column of a two-dimensional y
    is_event: np.ndarray | None = None  # the rows of rare events that move the target, which every sample must keep

    def outputs(self) -> dict[int, np.ndarray]:
        """A mask of the rows for each column of y. A feature may act on them in opposite ways, so none are pooled."""
        output = self.segment // self.output_size if self.output_size else np.zeros(len(self.segment), dtype=int)
        return {number: output == number for number in np.flatnonzero(np.bincount(output)).tolist()}

    def rows(self, chosen: np.ndarray) -> "Design":
        """By a mask. Each column stays contiguous."""
        return self.with_rows(self.x.T.compress(chosen, axis=1).T, chosen)

    def take(self, rows: np.ndarray) -> "Design":
        return self.with_rows(self.x[rows], rows)

    def columns(self, chosen: np.ndarray) -> "Design":
        position = None if self.position is None else self.position[chosen]
        return replace(self, x=self.x.T[chosen].T, is_code=self.is_code[chosen], position=position)

    def beside(self, x: np.ndarray, like: np.ndarray | None = None) -> "Design":
        """With more columns: numbers, or each of the kind of the column in `like`."""
        is_code = np.append(self.is_code, np.zeros(x.shape[1], dtype=bool) if like is None else self.is_code[like])
        position = None if self.position is None or like is None else np.append(self.position, self.position[like])
        return replace(
            self, x=np.concatenate([self.x.T, x.T], dtype=self.x.dtype).T, is_code=is_code, position=position
        )

    def error(self, predictions: np.ndarray | float, quantile: float | None = None) -> float:
        """The mean absolute error, tilted for a model that aims at a `quantile`."""
        errors = self.y - predictions
        return float(np.average(abs(errors) + (2 * (quantile or 0.5) - 1) * errors, weights=self.weights))

    def with_rows(self, x: np.ndarray, chosen: np.ndarray) -> "Design":
        by_row = {name: getattr(self, name) for name in ("y", "segment", "time", "row", "weights", "is_event")}
        return replace(self, x=x, **{name: values[chosen] for name, values in by_row.items() if values is not None})

    @cached_property
    def spans(self) -> list[slice]:
        starts = np.flatnonzero(np.diff(self.segment)) + 1
        return [slice(*ends) for ends in pairwise([0, *starts.tolist(), len(self.y)])]

    def without_gaps(self) -> np.ndarray:
        """The complete rows of `x` if they are most of it, since filled values hide collinearity; else `filled`."""
        complete = ~np.isnan(self.x).any(axis=1)
        return self.rows(complete).x if complete.mean() > 0.5 else self.filled()

    def filled(self) -> np.ndarray:
        """`x` with each gap set to its segment's median, or to 0 where the segment has none."""
        gappy = np.flatnonzero(np.isnan(self.x).any(axis=0))
        if not len(gappy):
            return self.x
        x = self.x.copy(order="F")
        for span in self.spans:
            values = x[span, gappy]
            x[span, gappy] = np.where(np.isnan(values), np.nan_to_num(aggregate(values, "median")), values)
        return x


def build_design(
    panel: Panel,
    segment_rows: np.ndarray,
    features: np.ndarray,
    *,
    segments: np.ndarray | None = None,
    linear: bool = False,
    scale: bool = True,
    positive: bool = False,
    max_rows: int | None = MAX_ROWS,
    random_state: int | None = 0,
) -> Design:
    """From `segments`; by default, those whose `segment_rows` are not 0.

    With `linear`, categories become numbers (their past effect on the target), and `x` is float64.
    Without `scale`, features are only centred, which keeps the linear relations between them exact.
    With `positive`, the target is divided by its mean and not centred, as a model of counts needs.
    """
    segments = np.flatnonzero(segment_rows) if segments is None else segments
    if max_rows is not None:
        max_rows = min(max_rows, max(_LEAST_ROWS, _MAX_CELLS // max(1, len(features))))
    fill = partial(_design_of, panel, features, linear=linear, scale=scale, positive=positive)
    design = fill(sample_rows(panel, segment_rows, segments, max_rows, random_state))
    is_sampled = len(design.y) < segment_rows[segments].sum()
    if not scale or not (is_sampled or len(design.y) > BINNED_ROWS):
        return design
    events = event_rows(panel, features[_seldom_moves(design)], segments)
    if not len(events):
        return design
    if is_sampled:
        design = fill(sample_rows(panel, segment_rows, segments, max_rows, random_state, required=events))
    return replace(design, is_event=np.isin(design.row, events))


def _seldom_moves(design: Design) -> np.ndarray:
    """Which columns may hold rare events, to judge by this sample. Only those are then read in full."""
    unusual = np.count_nonzero(abs(design.x) > 1, axis=0)
    for column in np.flatnonzero(design.is_code):
        codes = design.x[np.isfinite(design.x[:, column]), column].astype(int)
        unusual[column] = len(codes) - np.bincount(codes).max(initial=0)
    return unusual <= 2 * RARE_EVENT_SHARE * len(design.y)  # twice, for the luck of the draw


def _design_of(
    panel: Panel, features: np.ndarray, sample: RowSample, linear: bool, scale: bool, positive: bool
) -> Design:
    segments, kept = sample.segments, sample.rows
    starts = np.concatenate([[0], np.cumsum([len(rows) for rows in kept])])
    x = np.empty((len(features), starts[-1]), dtype=np.float64 if linear else np.float32)
    y = np.empty((1, starts[-1]))
    is_code = panel.categories[features] > 0
    if not linear:  # a tree finds its own way among whole numbers
        is_code &= ~np.isin(features, list(panel.code_counts))
    first = np.zeros(1, dtype=np.int64)
    scaled = np.array([SCALE])
    treatment = np.where(is_code, AS_IS, SCALE if scale else CENTRE)
    panel.block(features[:0])  # a panel that is kept whole is read here, not in each thread

    def fill(at: int) -> None:
        block = panel.block(features, segments[at], segments[at] + 1)
        span, into = slice(*block.offsets), slice(starts[at], starts[at + 1])
        values, target = block.values[:, span], block.target[span]
        standardise(values, block.raw, treatment, target, kept[at], x[:, into])
        standardise(target[None], first, scaled, target, kept[at], y[:, into])
        if positive:
            y[0, into] = target[kept[at]] / (abs(target[kept[at]]).mean() or 1)
        for column in np.flatnonzero(is_code & linear):
            effects = past_effects(values[block.raw[column]], target, block.categories[column])
            standardise(read_only(effects[None]), first, scaled, target, kept[at], x[column : column + 1, into])
        too_few = np.isfinite(x[:, into]).mean(axis=1) < MIN_SHARE
        x[too_few, into] = np.nan
        if not linear:
            hide_late_starts(x[:, into])

    thread_map(fill, range(len(segments)), panel.threads)
    row = np.concatenate([panel.offsets[segment] + rows for segment, rows in zip(segments, kept, strict=True)])
    weights = None if panel.weights is None else panel.weights[row] / panel.weights[row].mean()
    names, places = panel.original_places
    return Design(
        x.T,
        y[0],
        segment=np.repeat(segments, np.diff(starts)),
        time=panel.times[row],
        is_code=np.zeros_like(is_code) if linear else is_code,
        row=row,
        weights=weights,
        names=names,
        position=places[features],
        output_size=len(panel.segments) // panel.n_outputs if panel.n_outputs > 1 else None,
    )
