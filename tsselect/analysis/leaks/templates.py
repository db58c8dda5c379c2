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
from tsselect.kernels.correlation import pearson
from tsselect.kernels.ranks import ranks

_MATCH, _CERTAIN, _HINT = 0.9, 0.995, 0.4
_USUAL_WINDOWS = (*range(2, 16), 20, 21, 24, 26, 28, 30, 36, 48, 52, 56, 60, 90, 168)
_STATISTICS = {"mean": "mean", "median": "median", "min": "minimum", "max": "maximum", "std": "deviation"}
_LONGEST_WINDOW = 370
_CHECKED = 4


@dataclass
class Template:
    kind: Kind
    what: str
    family: str
    values: np.ndarray


class _Bank:
    """Templates with their spectra, so that one feature meets them all at every shift at once."""

    def __init__(self, templates: Iterable[Template], size: int):
        self.templates, self.size = list(templates), size
        self.changes = np.array([_changes(template.values) for template in self.templates])
        self.spectra = fft.rfft(_unit(self.changes), size).conj()

    def best(self, changes: np.ndarray) -> tuple[float, Template, int]:
        """|r|, the template and its shift."""
        n, cross = len(changes), abs(fft.irfft(self.spectra * fft.rfft(_unit(changes), self.size), self.size))
        cross[:, 3 * n // 4 : self.size - n // 4] = 0
        shifts, found = cross.argmax(axis=1), []
        for at in np.argsort(-cross.max(axis=1), kind="stable")[:_CHECKED]:
            shift = int(shifts[at]) - self.size * int(shifts[at] > n)
            own, theirs = (
                changes[max(shift, 0) : n + min(shift, 0)],
                self.changes[at, max(-shift, 0) : n - max(shift, 0)],
            )
            r, rows = pearson(own, theirs)
            # A few jumps line up by chance at some shift of some template.
            # And the ranks of anything that only grows move by equal steps, which line up by their rounding.
            sizes = (own + 0 * theirs)[np.isfinite(own + theirs)]
            moves = np.count_nonzero(abs(sizes - np.median(sizes)) > 0.1 * abs(sizes).max()) if len(sizes) else 0
            found.append((abs(r) if rows >= 20 and moves >= 6 and r == r else 0.0, self.templates[at], shift))
        return max(found, key=lambda match: round(match[0], 4))


class Matcher:
    """For the target of some segments, laid end to end. `places` say where each of their rows lies in its segment."""

    def __init__(self, targets: list[np.ndarray], places: list[np.ndarray]):
        lengths = np.array([own[-1] + 1 for own in places])
        self.cells = np.concatenate(
            [own + start for own, start in zip(places, lengths.cumsum() - lengths, strict=True)]
        )
        self.segment = segment = np.repeat(np.arange(len(places)), lengths)
        self.y = y = pd.Series(self._laid_out(targets))
        self.length = int(np.bincount(segment).max())
        self.size = fft.next_fast_len(2 * len(y), real=True)
        self.position = self.y.groupby(segment).cumcount().to_numpy()
        self.banks: dict[str, _Bank] = {}
        self.lags = _Bank([self._template(Kind.LAG, "a lag of the target", "", y)], self.size)
        # This one is matched with a feature's changes.
        self.totals = _Bank([self._template(Kind.WINDOW, "a running total of the target", "", y)], self.size)
        self.usual = self._usual()

    def _laid_out(self, parts: list[np.ndarray]) -> np.ndarray:
        values = np.full(len(self.segment), np.nan)
        values[self.cells] = np.concatenate(parts)
        return values

    def match(self, parts: list[np.ndarray]) -> tuple[float, Leak | None]:
        """|r|, and what the feature is, however far it is shifted."""
        x = self._laid_out(parts)
        changes = _changes(self._ranked(x))
        if np.count_nonzero(np.nan_to_num(changes)) < 6:
            return 0.0, None
        best = self.lags.best(changes)
        if best[0] < _CERTAIN and (total := self.totals.best(_changes(self._ranked(_changes(x)))))[0] >= _CERTAIN:
            best = total
        if best[0] < _CERTAIN:
            best = max(best, self.usual.best(changes), key=lambda match: round(match[0], 3))
        if _HINT < best[0] < _CERTAIN:
            for family in {best[1].family or "difference", "mean"} & {*_STATISTICS, "difference"}:
                if family not in self.banks:
                    sizes = range(1, max(3, min(_LONGEST_WINDOW, self.length // 2)))
                    self.banks[family] = _Bank(self._family(family, sizes), self.size)
                best = max(best, self.banks[family].best(changes), key=lambda match: round(match[0], 3))
        r, template, shift = best
        return r, Leak(template.kind, shift, template.what) if r >= _MATCH else None

    def _usual(self) -> _Bank:
        sizes = [size for size in _USUAL_WINDOWS if size <= max(3, self.length // 2)]
        found = [template for family in (*_STATISTICS, "difference") for template in self._family(family, [1, *sizes])]
        by_segment = self.y.groupby(self.segment)
        smoothed = {alpha: by_segment.ewm(alpha=alpha).mean() for alpha in (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)}
        found += [self._template(Kind.WINDOW, "an exponential mean of the target", "", it) for it in smoothed.values()]
        found.append(self._template(Kind.WINDOW, "a running mean of the target", "", by_segment.expanding().mean()))
        for period in (period for period in (7, 12, 24, 168) if 6 * period < self.length):
            for count in (2, 3, 4, 8, 12):
                mean = sum(by_segment.shift(back * period) for back in range(count))
                found.append(
                    self._template(Kind.WINDOW, f"a mean of the target over seasons of {period} steps", "", mean)
                )
        return _Bank(found, self.size)

    def _family(self, family: str, sizes: Iterable[int]) -> Iterator[Template]:
        for size in sizes:
            if family == "difference":
                earlier, what = (
                    self.y.shift(size).where(self.position >= size),
                    f"the target's change over {size} step{'s' * (size > 1)}",
                )
                yield self._template(Kind.DIFFERENCE, what, family, self.y - earlier)
                if size in (1, *_USUAL_WINDOWS):
                    yield self._template(Kind.DIFFERENCE, what, family, self.y / earlier)
            elif size > 1:
                values = self.y.rolling(size, min_periods=1).agg(family).where(self.position >= size - 1)
                yield self._template(
                    Kind.WINDOW, f"a rolling {_STATISTICS[family]} of the target over {size} steps", family, values
                )

    def _template(self, kind: Kind, what: str, family: str, values: pd.Series) -> Template:
        return Template(kind, what, family, self._ranked(values.to_numpy()))

    def _ranked(self, values: np.ndarray) -> np.ndarray:
        """Within each segment, with a gap at its start so that no change spans two."""
        parts = np.split(values, np.flatnonzero(self.position == 0)[1:])
        return np.where(self.position > 0, np.concatenate([ranks(part) for part in parts]), np.nan)


def _changes(values: np.ndarray) -> np.ndarray:
    return np.diff(values, prepend=np.nan)


def _unit(changes: np.ndarray) -> np.ndarray:
    """Scaled so that a template with many gaps is not at a disadvantage."""
    filled, share = np.nan_to_num(changes), np.isfinite(changes).mean(axis=-1, keepdims=True)
    return (filled / np.maximum(np.linalg.norm(filled, axis=-1, keepdims=True) * np.sqrt(share), 1e-12)).astype(
        np.float32
    )
