"""How clearly each input moves with the target, at the same time or ahead of it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import fft

from tsselect.panel.grid import Grid

_CELLS = 40_000
_MOVES_VARIANCE = 1.5  # of a correlation between differences of noise, against that of the noise itself


_CLEAR = 6.0


@dataclass
class Relation:
    strength: float
    is_immediate: bool  # whether the target clearly moves with the input at the same time
    lead: int | None  # the delay at which it clearly leads the target most


def find_relations(grid: Grid, names: Iterable[str], period: int, longest_delay: int) -> dict[str, Relation]:
    found = {}
    for name, by_delay in _evidence(grid, names, period, longest_delay).items():
        lead = None
        if by_delay[1:].max(initial=0) > 2 * _CLEAR:
            lead = 1 + int(by_delay[1:].argmax())
        found[name] = Relation(float(by_delay.max()), bool(by_delay[0] > _CLEAR), lead)
    return found


def _evidence(grid: Grid, names: Iterable[str], period: int, longest_delay: int) -> dict[str, np.ndarray]:
    """By delay, how far beyond chance the segments' correlations of changes over a period are, in standard errors."""
    grid = grid.sample(_CELLS)
    start = max(int(grid.starts.min()), grid.end + 1 - _CELLS)
    size = fft.next_fast_len(grid.end + 1 - start + longest_delay, real=True)

    def moves(name: str | None) -> tuple[np.ndarray, np.ndarray]:
        values = grid.window(start, grid.end + 1, name).astype(float)
        changes = values[period:] - values[:-period]
        rows, changes = np.isfinite(changes).sum(axis=0), np.nan_to_num(changes)
        lengths = np.linalg.norm(changes, axis=0)
        return fft.rfft(changes / np.where(lengths > 0, lengths, 1), size, axis=0), rows * (lengths > 0)

    (target, rows), found = moves(None), {}
    for name in names:
        own, own_rows = moves(name)
        r = fft.irfft(target * own.conj(), size, axis=0)[: longest_delay + 1]
        is_used = np.minimum(rows, own_rows) > 0
        squares = (r**2 * rows / _MOVES_VARIANCE)[:, is_used]
        found[name] = (squares - 1).sum(axis=1) / np.sqrt(2 * max(1, is_used.sum()))
        # Changes over a period repeat an effect, at half its size, a period before and after it.
        found[name][1:] *= found[name][1:] > found[name][0] / 2
    return found
