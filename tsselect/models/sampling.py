"""Which rows of a large panel a model sees."""

from dataclasses import dataclass

import numpy as np

from tsselect.kernels.events import strong_event_rows
from tsselect.panel.panel import Panel

MIN_SAMPLED_SEGMENTS = 200  # many short pieces say more about a panel than a few whole series
NO_ROWS = np.empty(0, dtype=np.int64)


@dataclass
class RowSample:
    segments: np.ndarray
    rows: list[np.ndarray]  # of each of those segments, counted from its start


def sample_rows(
    panel: Panel,
    segment_rows: np.ndarray,
    segments: np.ndarray,
    max_rows: int | None,
    random_state: int | None,
    required: np.ndarray = NO_ROWS,
) -> RowSample:
    """About `max_rows` of the rows that have a target, and the panel's `required` rows, which are sorted."""
    random = np.random.default_rng(random_state)
    share = 1.0
    home = np.searchsorted(panel.offsets, required, side="right") - 1
    if max_rows is not None and segment_rows[segments].sum() > max_rows:
        wanted = max(MIN_SAMPLED_SEGMENTS, int(max_rows / segment_rows[segments].mean()))
        segments = np.union1d(random.permutation(segments)[:wanted], home)
        share = min(1.0, max_rows / segment_rows[segments].sum())
    kept = []
    for segment in segments:
        start, stop = panel.offsets[segment : segment + 2]
        rows = np.flatnonzero(np.isfinite(panel.target[start:stop]))
        if share < 1:
            drawn = random.permutation(rows)[: max(1, int(share * len(rows)))]
            rows = np.union1d(drawn, required[home == segment] - start)
        kept.append(rows)
    return RowSample(segments, kept)


def event_rows(panel: Panel, features: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """The panel's rows, in these segments, in which one of the features has a rare event that moves the target."""
    first = segments.min()
    last = segments.max() + 1
    is_wanted = np.repeat(np.isin(np.arange(first, last), segments), np.diff(panel.offsets[first : last + 1]))
    found = [NO_ROWS]
    for feature in features:
        block = panel.block(np.array([feature]), first, last)
        span = slice(block.offsets[0], block.offsets[-1])
        target = np.where(is_wanted, block.target[span], np.nan)
        found.append(strong_event_rows(block.values[block.raw[0], span], target, block.offsets - block.offsets[0]))
    return panel.offsets[first] + np.unique(np.concatenate(found))
