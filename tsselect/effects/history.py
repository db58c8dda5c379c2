"""The history that effects are estimated from, as steps x segments."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsselect.effects.baseline import Smoother
from tsselect.effects.causes import Effect, by_segment
from tsselect.effects.effects import Adjustment
from tsselect.effects.evidence import Estimates, Noise

_LONE = 3.0  # times the segment's next largest value
_CHANCE_RUN = 1e-4  # a run of zeros that is less likely than this is an outage


@dataclass
class TargetWindow:
    target: np.ndarray
    segments: pd.Index
    smoother: Smoother
    units: np.ndarray | None  # by segment, if effects are added rather than multiplied

    def excess_and_exposure(self, target: np.ndarray, baseline: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far a target lies above its baseline, and what an effect of size 1 would add; 0 where unknown."""
        excess = target - baseline
        is_known = ~np.isnan(excess)
        exposure = baseline if self.units is None else self.units
        return np.where(is_known, excess, 0), np.where(is_known, np.maximum(exposure, 0), 0)

    def noise(self, ordinary: np.ndarray, baseline: np.ndarray, block: int = 1) -> Noise:
        excess, exposure = self.excess_and_exposure(ordinary, baseline)
        return Noise.of(block_sums(excess, block), block_sums(exposure, block))

    def without(self, changes: list[tuple[np.ndarray, bool]]) -> np.ndarray:
        """The target less these changes, each with whether it is an event's."""
        if not changes:
            return self.target
        adjustment = Adjustment.none(self.target.shape)
        for change, is_event in changes:
            adjustment.add(change, self.units, is_event)
        return adjustment.take_out(self.target)

    def effect(self, estimates: Estimates, label: int, value: object, seen: int, on_weekends: float = 1.0) -> Effect:
        size = _rounded(estimates.size[label])
        sizes = np.array([_rounded(own) for own in estimates.by_segment[label].tolist()])
        error = estimates.pooled.error[label]
        error = _rounded(error) if np.isfinite(error) else 0.0
        return Effect(value, size, error, int(seen), by_segment(self.segments, sizes, size), on_weekends)


def block_sums(values: np.ndarray, block: int) -> np.ndarray:
    return values if block == 1 else np.add.reduceat(values, np.arange(0, len(values), block), axis=0)


def cleaned(target: np.ndarray, is_flagged: np.ndarray) -> np.ndarray:
    """Without the zeros before each launch, and an unflagged value that towers over its segment and its time."""
    sizes = np.nan_to_num(abs(target))
    target = np.where(np.maximum.accumulate(sizes, axis=0) > 0, target, np.nan)
    if len(target) < 2:
        return target
    next_largest = np.partition(sizes, -2, axis=0)[-2]
    is_lone = (sizes > _LONE * next_largest) & (next_largest > 0)
    is_shared = is_lone.sum(axis=1) > 1
    return np.where(is_lone & ~is_shared[:, None] & ~is_flagged, np.nan, target)


def without_outages(target: np.ndarray) -> np.ndarray:
    """Without runs of zeros that are too long to be chance, such as a time out of stock."""
    is_zero = target == 0
    if not is_zero.any():
        return target
    steps = np.arange(len(target))[:, None]
    before = np.maximum.accumulate(np.where(is_zero, -1, steps), axis=0)
    after = np.minimum.accumulate(np.where(is_zero, len(target), steps)[::-1], axis=0)[::-1]
    share = (is_zero.sum(axis=0) + 1) / ((~np.isnan(target)).sum(axis=0) + 2)
    is_outage = is_zero & ((after - before - 1) * np.log(share) < np.log(_CHANCE_RUN))
    return np.where(is_outage, np.nan, target)


def _rounded(value: float) -> float:
    return float(f"{value:.5g}")
