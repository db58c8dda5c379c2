"""The values that a forecast may take. Reference levels, plans and forecasters all follow this one rule."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from tsselect.panel.grid import Grid, label_text

_LEAST_PILE = 4  # values
_PILE_RATIO, _NEIGHBOURS = 2, 5  # a pile is so many times as high as that on each of the next values below it


@dataclass(frozen=True)
class Bounds:
    """Bounds that were given always hold. Those that were found hold for a segment until it has crossed them.

    So by default, a segment that has never been negative gets no negative forecast.
    """

    least: float | None = 0.0
    most: float | None = None
    is_given: bool = False
    ceilings: tuple[tuple[str, float], ...] = ()  # of the segments that have their own, in place of `most`

    def __post_init__(self) -> None:
        object.__setattr__(self, "ceilings", tuple((str(name), float(most)) for name, most in self.ceilings))
        for end in (self.least, self.most, *dict(self.ceilings).values()):
            if end is not None and (isinstance(end, bool) or not isinstance(end, Real) or not np.isfinite(float(end))):
                raise ValueError(f"Each of the bounds must be a number or None; got {end!r}.")
        if self.least is not None and self.most is not None and self.least >= self.most:
            raise ValueError(
                f"The bounds are crossed: the least, {self.least:g}, must be below the most, {self.most:g}."
            )

    def floor(self, lowest: np.ndarray) -> np.ndarray:
        """For segments that have been as low as `lowest`, which is NaN if they have no history."""
        least = -np.inf if self.least is None else self.least
        has_crossed = (lowest < least) & (not self.is_given)
        return np.where(has_crossed, -np.inf, least)

    def of_segments(self, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most for each of the grid's segments."""
        most = np.full(len(grid.segments), np.inf if self.most is None else self.most)
        if self.ceilings:
            own = dict(self.ceilings)
            most = np.array([own.get(label_text(name), usual) for name, usual in zip(grid.segments, most, strict=True)])
        if not self.is_given:
            most[_by_segment(np.fmax, grid) > most] = np.inf
        return self.floor(_by_segment(np.fmin, grid)), most

    def clip(self, values: np.ndarray, grid: Grid, segment: np.ndarray) -> np.ndarray:
        """`values` has a last axis of rows, which lie in the segments `segment`."""
        least, most = self.of_segments(grid)
        return np.clip(values, least[segment], most[segment])


def given_bounds(bounds: Any) -> Bounds | None:
    """From what a forecaster takes as its `bounds`; None for "auto"."""
    if isinstance(bounds, str) and bounds == "auto":
        return None
    if not isinstance(bounds, tuple | list) or len(bounds) != 2:
        raise ValueError(f'bounds must be "auto" or a pair (least, most), such as (0, 100); got {bounds!r}.')
    least, most = bounds
    checked = Bounds(None if least == -np.inf else least, None if most == np.inf else most)
    least, most = (None if end is None else float(end) for end in (checked.least, checked.most))
    return Bounds(least, most, is_given=True)


def found_bounds(grid: Grid) -> Bounds:
    """The floor of zero, and the ceilings at which values pile up: that of all segments, and each one's own."""
    highest = _by_segment(np.fmax, grid)
    piles = np.add.reduceat(grid.target == np.repeat(highest, grid.lengths), grid.offsets[:-1], dtype=np.int64)
    most = float(np.nanmax(highest))
    is_shared = piles[highest == most].sum() >= _LEAST_PILE and _piles_up(grid.target)
    ceilings = [
        (label_text(grid.segments[segment]), highest[segment])
        for segment in np.flatnonzero(piles >= _LEAST_PILE)
        if _piles_up(grid.target[grid.offsets[segment] : grid.offsets[segment + 1]])
    ]
    return Bounds(0.0, most if is_shared else None, ceilings=tuple(ceilings))


def _piles_up(values: np.ndarray) -> bool:
    """Counts thin out towards their largest, and a staircase has other steps as long as its last."""
    counts = np.unique(values[values > 0], return_counts=True)[1]
    below = counts[-1 - _NEIGHBOURS : -1]
    return len(below) == _NEIGHBOURS and bool(counts[-1] >= _PILE_RATIO * below.max())


def _by_segment(extreme: np.ufunc, grid: Grid) -> np.ndarray:
    return extreme.reduceat(grid.target, grid.offsets[:-1]).astype(float)
