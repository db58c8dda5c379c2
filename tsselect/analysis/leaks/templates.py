"""Recognise a feature as a lag, a window or a difference of the target, by building those and finding the best match.

Both sides are compared as changes of their ranks, so any monotone transform matches too. A feature that is shifted far
enough finds its match at that shift, so no season or trend can make it look like a leak.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import fft

from tsselect.analysis.leaks.findings import Kind, Leak
from tsselect.kernels.same_time import correlation

_MATCH, _CERTAIN, _HINT = 0.9, 0.995, 0.4
_USUAL_WINDOWS = (*range(2, 16), 20, 21, 24, 26, 28, 30, 36, 48, 52, 56, 60, 90, 168)
_STATISTICS = {"mean": "mean", "median": "median", "min": "minimum", "max": "maximum", "std": "deviation"}
_SMOOTHINGS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)
_SEASONS = (7, 12, 24, 168)
_SEASONS_AVERAGED = (2, 3, 4, 8, 12)
_LONGEST_WINDOW = 370
_CHECKED = 4
_LEAST_ROWS, _LEAST_MOVES = 20, 6


@dataclass
class Template:
    kind: Kind
    what: str
    values: np.ndarray
    family: str = "difference"  # the one whose every size is worth trying, if this one nearly matches


@dataclass
class Match:
    r: float = 0.0  # its size
    template: Template | None = None
    shift: int = 0

    @property
    def leak(self) -> Leak | None:
        """What the feature is, however far it is shifted."""
        if self.template is None or self.r < _MATCH:
            return None
        return Leak(self.template.kind, self.shift, self.template.what)


class _Bank:
    """Templates with their spectra, so that one feature meets them all at every shift at once."""

    def __init__(self, templates: list[Template], changes: np.ndarray):
        self.templates = templates
        self.changes = changes
        self.size = fft.next_fast_len(2 * changes.shape[1], real=True)
        self.spectra = fft.rfft(_unit(changes), self.size).conj()

    def best(self, changes: np.ndarray) -> Match:
        n = len(changes)
        cross = abs(fft.irfft(self.spectra * fft.rfft(_unit(changes), self.size), self.size))
        cross[:, 3 * n // 4 : self.size - n // 4] = 0
        matches = []
        for at in np.argsort(-cross.max(axis=1), kind="stable")[:_CHECKED]:
            shift = int(cross[at].argmax())
            if shift > n:  # the feature is ahead of the template
                shift -= self.size
            own = changes[max(shift, 0) : n + min(shift, 0)]
            theirs = self.changes[at, max(-shift, 0) : n - max(shift, 0)]
            r = abs(correlation(own, theirs)) if _can_tell(own[np.isfinite(own + theirs)]) else 0.0
            matches.append(Match(r, self.templates[at], shift))
        return max(matches, key=lambda match: round(match.r, 4))


def _can_tell(changes: np.ndarray) -> bool:
    """A few jumps line up by chance at some shift of some template.

    And the ranks of anything that only grows move by equal steps, which line up by their rounding.
    """
    if len(changes) < _LEAST_ROWS:
        return False
    is_unusual = abs(changes - np.median(changes)) > 0.1 * abs(changes).max()
    return np.count_nonzero(is_unusual) >= _LEAST_MOVES


class Matcher:
    """For the target of some segments, laid end to end. `places` say where each of their rows lies in its segment."""

    def __init__(self, targets: list[np.ndarray], places: list[np.ndarray]):
        lengths = np.array([own[-1] + 1 for own in places])
        self.starts = lengths.cumsum() - lengths
        self.cells = np.concatenate([own + start for own, start in zip(places, self.starts, strict=True)])
        self.segment = np.repeat(np.arange(len(places)), lengths)
        self.position = np.arange(len(self.segment)) - self.starts[self.segment]
        self.length = int(lengths.max())
        y = self._laid_out(targets)
        self.y = pd.Series(y)
        self.families: dict[str, _Bank] = {}
        self.lags = self._bank([Template(Kind.LAG, "a lag of the target", y)])
        # This one is matched with a feature's changes.
        self.totals = self._bank([Template(Kind.WINDOW, "a running total of the target", y)])
        self.usual = self._bank(self._usual())

    def match(self, parts: list[np.ndarray]) -> Match:
        x = self._laid_out(parts)
        changes, second_changes = self._rank_changes([x, np.diff(x, prepend=np.nan)])
        if np.count_nonzero(np.nan_to_num(changes)) < _LEAST_MOVES:
            return Match()
        best = self.lags.best(changes)
        if best.r >= _CERTAIN:
            return best
        if (total := self.totals.best(second_changes)).r >= _CERTAIN:
            return total
        best = _better(best, self.usual.best(changes))
        if best.template is not None and _HINT < best.r < _CERTAIN:
            for family in sorted({best.template.family, "mean"}):
                best = _better(best, self._every_size(family).best(changes))
        return best

    def _laid_out(self, parts: list[np.ndarray]) -> np.ndarray:
        values = np.full(len(self.segment), np.nan)
        values[self.cells] = np.concatenate(parts)
        return values

    def _bank(self, templates: Iterable[Template]) -> _Bank:
        templates = list(templates)
        return _Bank(templates, self._rank_changes([template.values for template in templates]))

    def _every_size(self, family: str) -> _Bank:
        if family not in self.families:
            sizes = range(1, max(3, min(_LONGEST_WINDOW, self.length // 2)))
            self.families[family] = self._bank(self._family(family, sizes))
        return self.families[family]

    def _usual(self) -> Iterator[Template]:
        sizes = [size for size in _USUAL_WINDOWS if size <= max(3, self.length // 2)]
        for family in (*_STATISTICS, "difference"):
            yield from self._family(family, [1, *sizes])
        by_segment = self.y.groupby(self.segment)
        for alpha in _SMOOTHINGS:
            smoothed = by_segment.ewm(alpha=alpha).mean()
            yield Template(Kind.WINDOW, "an exponential mean of the target", smoothed.to_numpy())
        yield Template(Kind.WINDOW, "a running mean of the target", by_segment.expanding().mean().to_numpy())
        for period in _SEASONS:
            if 6 * period < self.length:
                for count in _SEASONS_AVERAGED:
                    total = np.sum([self._earlier(back * period) for back in range(count)], axis=0)
                    yield Template(Kind.WINDOW, f"a mean of the target over seasons of {period} steps", total)

    def _family(self, family: str, sizes: Iterable[int]) -> Iterator[Template]:
        y = self.y.to_numpy()
        for size in sizes:
            if family == "difference":
                what = "the target's change over " + ("1 step" if size == 1 else f"{size} steps")
                yield Template(Kind.DIFFERENCE, what, y - self._earlier(size))
                if size in (1, *_USUAL_WINDOWS):
                    with np.errstate(all="ignore"):
                        ratio = y / self._earlier(size)
                    yield Template(Kind.DIFFERENCE, what, np.where(np.isinf(ratio), np.nan, ratio))
            elif size > 1:
                values = getattr(self.y.rolling(size, min_periods=1), family)().to_numpy()
                what = f"a rolling {_STATISTICS[family]} of the target over {size} steps"
                yield Template(Kind.WINDOW, what, np.where(self.position >= size - 1, values, np.nan), family)

    def _earlier(self, steps: int) -> np.ndarray:
        return np.where(self.position >= steps, np.roll(self.y.to_numpy(), steps), np.nan)

    def _rank_changes(self, series: list[np.ndarray]) -> np.ndarray:
        """Of the ranks within each segment, with a gap at its start so that no change spans two."""
        parts = np.split(np.array(series), self.starts[1:], axis=1)
        ranks = np.hstack([pd.DataFrame(part.T).rank(pct=True).to_numpy().T for part in parts])
        ranks[:, self.starts] = np.nan
        return np.diff(ranks, prepend=np.nan)


def _better(first: Match, second: Match) -> Match:
    """The first, which is the simpler, unless the second is clearly closer."""
    return second if round(second.r, 3) > round(first.r, 3) else first


def _unit(changes: np.ndarray) -> np.ndarray:
    """Scaled so that a template with many gaps is not at a disadvantage."""
    filled = np.nan_to_num(changes)
    share = np.isfinite(changes).mean(axis=-1, keepdims=True)
    size = np.linalg.norm(filled, axis=-1, keepdims=True) * np.sqrt(share)
    return (filled / np.maximum(size, 1e-12)).astype(np.float32)
