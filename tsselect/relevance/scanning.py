"""The first pass over a panel, and a second look at the columns whose blanks or whole numbers may mean something."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tsselect.kernels import scan
from tsselect.kernels.aggregation import aggregate
from tsselect.kernels.chance import exceeds_chance, explained_share
from tsselect.kernels.summary import HIGH, LOW, summarise
from tsselect.panel.panel import Block, Blocks, Kernel
from tsselect.panel.stores import read_only

_LEAST_RUNS = 3  # of values between blanks, in some segment: fewer is a late start or an outage
_CLEARLY_MORE = 1.25  # times the share that a straight line explains
# The layers that follow the features' own in a block's result.
_TARGET_LAYERS = ("varies", "rows", "infinities", "mean", "variance", "weight")


@dataclass
class Scan:
    """`layers` are those of `kernels.scan`; the other arrays are per segment."""

    blocks: Blocks
    layers: np.ndarray
    target_varies: np.ndarray
    target_rows: np.ndarray
    target_infinities: np.ndarray
    target_mean: np.ndarray
    target_variance: np.ndarray
    weight: np.ndarray  # the mean of its rows'


def scan_panel(blocks: Blocks, uses_target: bool) -> Scan:
    """The blocks of the result read events as flags and codes as categories, where that explains the target better."""
    kernel = partial(_scan_block, uses_target=uses_target)
    found = blocks.by_segment(kernel, np.arange(len(blocks.features)))
    layers = found[: scan.N_LAYERS]
    if blocks.features:
        target = dict(zip(_TARGET_LAYERS, found[scan.N_LAYERS :, :, 0], strict=True))
    else:
        target = dict.fromkeys(_TARGET_LAYERS, np.zeros(len(blocks.segments)))
    blocks = _with_blanks_as_values(blocks, layers, kernel, uses_target)
    if uses_target:
        blocks = _with_codes_as_labels(blocks, layers, kernel)
    return Scan(
        blocks,
        layers,
        target_varies=target["varies"] > 0,
        target_rows=target["rows"],
        target_infinities=target["infinities"],
        target_mean=target["mean"],
        target_variance=target["variance"],
        weight=target["weight"],
    )


def _with_blanks_as_values(blocks: Blocks, layers: np.ndarray, kernel: Kernel, uses_target: bool) -> Blocks:
    """It brings `layers` up to date."""
    proposed = _blank_values(blocks, layers)
    if not proposed:
        return blocks
    features = np.array(list(proposed))
    again = blocks.reading(blank_values=proposed, is_brief=True).by_segment(kernel, features)[: scan.N_LAYERS]
    if uses_target:
        is_better = _explains_more(again, layers[:, :, features])
        features, again = features[is_better], again[:, :, is_better]
    if not len(features):
        return blocks
    layers[:, :, features] = again
    return blocks.reading(blank_values={feature: proposed[feature] for feature in features.tolist()})


def _with_codes_as_labels(blocks: Blocks, layers: np.ndarray, kernel: Kernel) -> Blocks:
    """It brings `layers` up to date."""
    proposed = _code_counts(blocks, layers)
    if not proposed:
        return blocks
    features = np.array(list(proposed))
    again = blocks.reading(code_counts=proposed, is_brief=True).by_segment(kernel, features)[: scan.N_LAYERS]
    for layer in (scan.MEAN, scan.VARIANCE):  # to the user's model they are still numbers
        again[layer] = layers[layer][:, features]
    is_better = _is_not_a_line(again, layers[:, :, features])
    if not is_better.any():
        return blocks
    layers[:, :, features[is_better]] = again[:, :, is_better]
    return blocks.reading(code_counts={feature: proposed[feature] for feature in features[is_better].tolist()})


def _blank_values(blocks: Blocks, layers: np.ndarray) -> dict[int, float]:
    """For columns whose blanks recur, and are all that varies in them or go with the target: a value for "off"."""
    features = np.flatnonzero((layers[scan.RUNS] >= _LEAST_RUNS).any(axis=0))
    if not len(features):
        return {}
    r = layers[scan.FILLED_R][:, features]
    rows = layers[scan.ROWS].max(axis=1, keepdims=True)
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
    rows = new[scan.ROWS] / new[scan.CLUSTERING]
    labels = new[scan.LABELS]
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
    """The features' layers, then the target's own, so that one pass over the data serves both."""
    target, offsets = block.target, block.offsets
    layers = scan.scan(block.values, block.raw, block.numeric, block.categories, target, block.weights, offsets)
    own = _scan_target(block)
    if not uses_target:  # against a count of the rows, whatever varies has an r
        counter = read_only(np.where(np.isfinite(target), np.arange(len(target)), np.nan))
        as_numbers = np.zeros_like(block.categories)
        layers[scan.R] = scan.scan(block.values, block.raw, block.raw, as_numbers, counter, block.weights, offsets)[
            scan.R
        ]
        own["varies"][:] = True
    stacked = np.array([own[name] for name in _TARGET_LAYERS])
    return np.concatenate([layers, np.broadcast_to(stacked[:, :, None], (len(stacked), *layers.shape[1:]))])


def _scan_target(block: Block) -> dict[str, np.ndarray]:
    target = block.target
    offsets = block.offsets
    first = np.zeros(1, dtype=np.int64)
    layers = scan.scan(target[None], first, first, first, target, block.weights, offsets)[:, :, 0]
    rows = layers[scan.ROWS]
    weight = np.minimum(rows, 1)
    if len(block.weights):
        span = slice(offsets[0], offsets[-1])
        weights = np.where(np.isfinite(target[span]), block.weights[span], 0)
        weight = np.add.reduceat(weights, offsets[:-1] - offsets[0]) / np.maximum(rows, 1)
    return {
        "varies": ~np.isnan(layers[scan.R]),
        "rows": rows,
        "infinities": layers[scan.INFINITE],
        "mean": layers[scan.MEAN],
        "variance": layers[scan.VARIANCE],
        "weight": weight,
    }
