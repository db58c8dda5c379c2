"""The faults that a column can have by itself."""

import numpy as np

from tsselect.kernels import summary
from tsselect.panel.panel import Block, Blocks

MAX_MISSING = 0.5
MAX_DOMINANCE = 0.995
_ROUNDING = 1e-12  # of the values' size
_RECURRING = 3  # rows of the rarer value, from which a two-valued column is an event and not a glitch


class Quality:
    """Per feature, over all segments."""

    def __init__(self, blocks: Blocks, features: np.ndarray):
        layers = blocks.by_segment(_summarise_block, features)
        self.names = [blocks.features[feature] for feature in features.tolist()]
        counts = layers[summary.PRESENT]
        self.present = counts.sum(axis=0)
        self.zeros, self.unusual = layers[summary.ZEROS].sum(axis=0), layers[summary.UNUSUAL].sum(axis=0)
        self.low, self.high = layers[summary.LOW].min(axis=0), layers[summary.HIGH].max(axis=0)
        self.is_two_valued = ~layers[summary.INNER].any(axis=0)
        means = layers[summary.MEAN]
        mean = (counts * means).sum(axis=0) / np.maximum(self.present, 1)
        with np.errstate(over="ignore", invalid="ignore"):  # the variance of huge values is then inf or NaN
            self.squares = (layers[summary.SQUARES] + counts * (means - mean) ** 2).sum(axis=0)
        first: dict[bytes, int] = {}
        self.original = [first.setdefault(cells.tobytes(), at) for at, cells in enumerate(layers[summary.DIGEST].T)]

    def faults(self, missing: np.ndarray, max_missing: float, max_dominance: float) -> dict[int, str]:
        """The first fault of each feature that has one, given each one's share of missing values."""
        is_flag = self.is_two_valued & (((self.low == 0) & (self.high == 1)) | (self.unusual >= _RECURRING))
        is_dominated = ~is_flag & (self.unusual < (1 - max_dominance) * self.present)
        is_rounding = self.high - self.low <= _ROUNDING * np.maximum(abs(self.low), abs(self.high))
        faults = {at: f"duplicate of {self.names[first]}" for at, first in enumerate(self.original) if first != at}
        faults |= dict.fromkeys(np.flatnonzero(is_dominated | is_rounding).tolist(), "nearly constant")
        return faults | dict.fromkeys(np.flatnonzero(missing > max_missing).tolist(), "mostly missing")


def _summarise_block(block: Block) -> np.ndarray:
    return summary.summarise(block.values, block.raw, block.offsets)
