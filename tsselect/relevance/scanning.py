"""The first pass over a panel, and a second look at the columns whose blanks or whole numbers may mean something."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tsselect.kernels import scan
from tsselect.kernels.aggregation import aggregate
from tsselect.kernels.chance import exceeds_chance, explained_share
from tsselect.kernels.summary import HIGH, LOW, summarise
from tsselect.panel.panel import Block, Blocks
from tsselect.panel.stores import read_only

_LEAST_RUNS = 3  # of values between blanks, in some segment: fewer is a late start or an outage
_CLEARLY_MORE = 1.25  # times the share that a straight line explains


@dataclass
class Scan:
    """`layers` are those of `kernels.scan`; the other arrays are per segment."""

    blocks: Blocks
    layers: np.ndarray
    target_varies: np.ndarray
    target_rows: np.ndarray
    target_infinities: np.ndarray
    target_mean: np.ndarray
    weight: np.ndarray  # the mean of its rows'


def scan_panel(blocks: Blocks, uses_target: bool) -> Scan:
    """The blocks of the result read events as flags and codes as categories, where that explains the target better."""
    kernel = partial(_scan_block, uses_target=uses_target)
    found = blocks.by_segment(kernel, np.arange(len(blocks.features)))
    layers, target = found[:-5], found[-5:, :, 0] if blocks.features else np.zeros((5, len(blocks.segments)))
    readings: list[tuple[str, Any, Any]] = [
        ("blank_values", _blank_values, _explains_more),
        ("code_counts", _code_counts, _is_not_a_line),
    ]
    for kind, propose, explains_better in readings[: 1 + uses_target]:
        proposed: dict[str, Any] = {kind: propose(blocks, layers)}
        features = np.array(list(proposed[kind]), dtype=np.int64)
        if not len(features):
            continue
        again = blocks.reading(**proposed, is_brief=True).by_segment(kernel, features)[:-5]
        is_better = explains_better(again, layers[:, :, features]) | (not uses_target)
        if is_better.any():
            proposed[kind] = {feature: proposed[kind][feature] for feature in features[is_better].tolist()}
            blocks = blocks.reading(**proposed)
            layers[:, :, features[is_better]] = again[:, :, is_better]
    return Scan(blocks, layers, ~np.isnan(target[0]), *target[1:])


def _blank_values(blocks: Blocks, layers: np.ndarray) -> dict[int, float]:
    """For columns whose blanks recur, and are all that varies in them or go with the target: a value for "off"."""
    features = np.flatnonzero((layers[scan.RUNS] >= _LEAST_RUNS).any(axis=0))
    if not len(features):
        return {}
    r, rows = layers[scan.FILLED_R][:, features], layers[scan.ROWS].max(axis=1, keepdims=True)
    is_single = np.isnan(layers[scan.R][:, features]).all(axis=0)
    features = features[is_single | exceeds_chance(r**2 * rows, np.ones(r.shape))]
    if not len(features):
        return {}
    ranges = blocks.by_segment(_range_block, features)
    low, high = ranges[0].min(axis=0), ranges[1].max(axis=0)
    off = np.where((low > 0) | (high < 0) | ((low == 0) & (high > 0)), 0, low - np.where(high > low, high - low, 1))
    return dict(zip(features.tolist(), off.tolist(), strict=True))


def _code_counts(blocks: Blocks, layers: np.ndarray) -> dict[int, int]:
    """For columns of a few whole numbers, such as a weekday: the labels that they would have as a category."""
    counts = layers[scan.CODES].max(axis=0)
    is_number = (layers[scan.LABELS] == 2).all(axis=0) & ~np.isnan(layers[scan.R]).all(axis=0)
    return {at: int(counts[at]) for at in np.flatnonzero(is_number & (counts > 2) & (counts < np.inf)).tolist()}


def _explained(layers: np.ndarray) -> np.ndarray:
    return explained_share(*layers[[scan.R, scan.ROWS, scan.LABELS, scan.CLUSTERING]])


def _explains_more(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    now, before = (np.nansum(_explained(layers) * layers[scan.ROWS], axis=0) for layers in (new, old))
    return now > before


def _is_not_a_line(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    rows, labels = new[scan.ROWS] / new[scan.CLUSTERING], new[scan.LABELS]
    unexplained = np.maximum(1 - new[scan.R] ** 2, np.finfo(float).eps)
    chi_square = (new[scan.R] ** 2 - old[scan.R] ** 2) / unexplained * np.maximum(rows - labels - 2, 0)
    as_labels, as_line = (aggregate(_explained(layers), "mean") for layers in (new, old))
    # Segments share their shocks, so they count as one.
    mean_degrees = aggregate(np.where(np.isnan(chi_square), np.nan, np.maximum(labels - 2, 0)), "mean")
    return exceeds_chance(aggregate(chi_square, "mean")[None], mean_degrees[None]) & (
        as_labels > _CLEARLY_MORE * as_line
    )


def _range_block(block: Block) -> np.ndarray:
    return summarise(block.values, block.raw, block.offsets)[[LOW, HIGH]]


def _scan_block(block: Block, uses_target: bool) -> np.ndarray:
    """The features' layers, then five of the target's own, so that one pass over the data serves both."""
    first, target, offsets = np.zeros(1, dtype=np.int64), block.target, block.offsets
    own = scan.scan(target[None], first, first, first, target, block.weights, offsets)[
        [scan.R, scan.ROWS, scan.INFINITE]
    ]
    layers = scan.scan(block.values, block.raw, block.numeric, block.categories, target, block.weights, offsets)
    if not uses_target:  # against a count of the rows, whatever varies has an r
        counter = read_only(np.where(np.isfinite(target), np.arange(len(target)), np.nan))
        layers[scan.R] = scan.scan(
            block.values, block.raw, block.raw, 0 * block.categories, counter, block.weights, offsets
        )[scan.R]
        own[0] = 1
    span = slice(offsets[0], offsets[-1])
    has_target, rows = np.isfinite(target[span]), np.maximum(own[1, :, 0], 1)
    terms = (target[span], block.weights[span] if len(block.weights) else 1.0)
    means = [np.add.reduceat(np.where(has_target, term, 0), offsets[:-1] - offsets[0]) / rows for term in terms]
    own = np.concatenate([own, np.array(means)[:, :, None]])
    return np.concatenate([layers, np.broadcast_to(own, (5, *layers.shape[1:]))])
