"""Which features can be judged, on which segments' evidence. Every method starts here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.kernels import scan
from tsselect.models.design import MIN_SHARE, Design, build_design
from tsselect.panel.panel import Block, Blocks, Kernel, Panel

MIN_ROWS = 8
SEGMENT_CODE = "constant within each segment"
CONSTANT = "constant"


@dataclass
class Candidates:
    """The features that compete. Arrays are segments x `features`, with NaN in `r` where a cell is no evidence."""

    blocks: Blocks
    features: np.ndarray
    forced: np.ndarray  # features that the model gets in any case
    r: np.ndarray
    rows: np.ndarray
    labels: np.ndarray
    segment_rows: np.ndarray  # rows with a target; 0 in a segment that gives no evidence
    min_rows: int
    excluded: dict[str, str]  # the reason why each other candidate cannot be judged

    @property
    def names(self) -> list[str]:
        return [self.blocks.features[feature] for feature in self.features.tolist()]

    @property
    def has_evidence(self) -> np.ndarray:
        return ~np.isnan(self.r)

    @property
    def panel(self) -> Panel:
        """For methods that need the rows themselves."""
        if not isinstance(self.blocks, Panel):
            raise TypeError("This method needs the data in memory. Call .compute() on it, or on some of its segments.")
        return self.blocks

    def only(self, columns: np.ndarray) -> "Candidates":
        r, rows, labels = self.r[:, columns], self.rows[:, columns], self.labels[:, columns]
        return replace(self, features=self.features[columns], r=r, rows=rows, labels=labels)

    def cells(self, kernel: Kernel) -> np.ndarray:
        """A kernel's segments x features, with NaN where there is no evidence."""
        return np.where(self.has_evidence, self.blocks.by_segment(kernel, self.features), np.nan)

    def design(self, features: np.ndarray | None = None, **options: Any) -> Design:
        """Of the candidates, or of other `features` of the panel. `options` go to `build_design`."""
        return build_design(self.panel, self.segment_rows, self.features if features is None else features, **options)

    def spread(self, most: int) -> np.ndarray:
        """A mask of up to `most` evenly spaced segments that give evidence."""
        segments = np.flatnonzero(self.segment_rows)
        chosen = np.zeros(len(self.segment_rows), dtype=bool)
        chosen[segments[np.linspace(0, len(segments) - 1, most).round().astype(int)]] = True
        return chosen

    def require_evidence(self) -> None:
        if not self.segment_rows.any():
            raise ValueError(
                "No feature can be judged: in every segment the target is constant, missing or has under 3 rows "
                f"(the longest has n_samples={int(self.rows.max(initial=0))})."
            )


def screen(blocks: Blocks, forced: Sequence[int] | np.ndarray = ()) -> Candidates:
    """Scan the panel. All of its features but the `forced` ones are candidates."""
    names = blocks.features
    layers = blocks.by_segment(_scan_block, np.arange(len(names)))
    target_r, target_count, target_infinities = layers[-3:, :, 0] if names else np.zeros((3, len(blocks.segments)))
    infinite = [names[feature] for feature in np.flatnonzero(layers[scan.INFINITE].any(axis=0))]
    infinite += ["target"] if target_infinities.any() else []
    if infinite:
        warn(f"Infinite values in {listed(infinite)} are treated as missing.")

    target_rows = np.where(np.isnan(target_r), 0, target_count)
    min_rows = int(np.clip(target_rows.max(), 3, MIN_ROWS))  # where all segments are short, they are all there is
    segment_rows = np.where(target_rows >= min_rows, target_rows, 0)
    rows, labels = layers[scan.ROWS], layers[scan.LABELS]
    enough = rows >= np.maximum(min_rows, MIN_SHARE * target_count)[:, None]
    r = np.where(enough & (labels < rows), layers[scan.R], np.nan)

    usable = ~np.isnan(r).all(axis=0)
    is_forced = np.zeros(len(names), dtype=bool)
    is_forced[np.asarray(forced, dtype=np.int64)] = True
    excluded = {
        names[feature]: "dates or durations"
        if names[feature] in blocks.time_features
        else _reason(layers[:, :, feature], enough[:, feature])
        for feature in np.flatnonzero(~usable & ~is_forced)
    }
    everything = np.arange(len(names))
    candidates = Candidates(
        blocks, everything, everything[usable & is_forced], r, rows, labels, segment_rows, min_rows, excluded
    )
    return candidates.only(np.flatnonzero(usable & ~is_forced)) if segment_rows.any() else candidates


def _reason(layers: np.ndarray, enough: np.ndarray) -> str:
    if not layers[scan.ROWS].any():
        return "all missing"
    if not enough.any():
        return "too few values"
    constants = layers[scan.CONSTANT, enough]
    if not np.isnan(constants).any():
        return CONSTANT if constants.min() == constants.max() else SEGMENT_CODE
    if (layers[scan.LABELS] == layers[scan.ROWS])[enough].any():
        return "a different label in every row"
    return "varies only where the target does not"


def _scan_block(block: Block) -> np.ndarray:
    """The features' layers, then the target's own, so that one pass over the data serves both."""
    first = np.zeros(1, dtype=np.int64)
    layers = scan.scan(block.values, block.raw, block.numeric, block.categories, block.target, block.offsets)
    target = scan.scan(block.target[None], first, first, first, block.target, block.offsets)
    return np.concatenate([layers, np.broadcast_to(target[[scan.R, scan.ROWS, scan.INFINITE]], (3, *layers.shape[1:]))])
