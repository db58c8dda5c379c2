"""Which features can be scored, on which segments' evidence. Every method starts here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.kernels import scan
from tsselect.kernels.chance import explained_share
from tsselect.models.design import MIN_SHARE, Design, build_design
from tsselect.panel.panel import Blocks, Kernel, Panel, in_memory
from tsselect.relevance.exclusion import Exclusion
from tsselect.relevance.scanning import Scan, scan_panel

MIN_ROWS = 8


@dataclass
class Candidates:
    """The features that compete, which is what a selector or a relevance table is handed.

    Attributes
    ----------
    names : list of str
        The candidates, sorted.
    r : ndarray
        Segments x candidates: Pearson's r with the target, NaN where the segment gives no evidence.

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> class Strongest(tsselect.Selector):
    ...     def rank(self, candidates):
    ...         scores = abs(candidates.r).max(axis=0)
    ...         return tsselect.Ranking(scores.argsort()[::-1][:1], scores, "|r|", "weaker")
    >>> Strongest().fit(X, y).selection_.features
    ['promotion']
    """

    scanned: Scan
    features: np.ndarray  # their numbers in the panel
    forced: np.ndarray  # features that the model gets in any case
    all_r: np.ndarray  # segments x all of the panel's features
    segment_rows: np.ndarray  # rows with a target; 0 in a segment that gives no evidence
    min_rows: int
    excluded: dict[str, Exclusion]

    @property
    def blocks(self) -> Blocks:
        return self.scanned.blocks

    @property
    def panel(self) -> Panel:
        return in_memory(self.blocks)

    @property
    def names(self) -> list[str]:
        names = self.blocks.features
        return [names[feature] for feature in self.features.tolist()]

    @property
    def r(self) -> np.ndarray:
        return self.all_r[:, self.features]

    @property
    def has_evidence(self) -> np.ndarray:
        return ~np.isnan(self.r)

    @property
    def rows(self) -> np.ndarray:
        return self.layer(scan.ROWS)

    @property
    def labels(self) -> np.ndarray:
        return self.layer(scan.LABELS)

    def layer(self, number: int) -> np.ndarray:
        return self.scanned.layers[number][:, self.features]

    def explained(self, r: np.ndarray) -> np.ndarray:
        return explained_share(r, self.rows, self.labels, self.layer(scan.CLUSTERING))

    def only(self, columns: np.ndarray) -> "Candidates":
        return replace(self, features=self.features[columns])

    def cells(self, kernel: Kernel) -> np.ndarray:
        """Segments x features, NaN where there is no evidence, from a kernel that takes no weights."""
        return np.where(self.has_evidence, self.blocks.unweighted().by_segment(kernel, self.features), np.nan)

    def design(self, features: np.ndarray | None = None, **options: Any) -> Design:
        """The rows to fit a model on: `x` and `y` standardised per segment, with `segment` and `time`."""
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


def screen(blocks: Blocks, forced: Sequence[int] | np.ndarray = (), uses_target: bool = True) -> Candidates:
    """Scan the panel. All of its features but the `forced` ones are candidates."""
    names = blocks.features
    scanned = scan_panel(blocks, uses_target)
    layers = scanned.layers
    infinite = [names[feature] for feature in np.flatnonzero(layers[scan.INFINITE].any(axis=0))]
    if scanned.target_infinities.any():
        infinite.append("target")
    if infinite:
        warn(f"Infinite values in {listed(infinite)} are treated as missing.")

    target_rows = np.where(scanned.target_varies, scanned.target_rows, 0)
    min_rows = int(np.clip(target_rows.max(), 3, MIN_ROWS))  # where all segments are short, they are all there is
    segment_rows = np.where(target_rows >= min_rows, target_rows, 0)
    rows, labels = layers[scan.ROWS], layers[scan.LABELS]
    enough = rows >= np.maximum(min_rows, MIN_SHARE * scanned.target_rows)[:, None]
    r = np.where(enough & (labels < rows), layers[scan.R], np.nan)

    usable = ~np.isnan(r).all(axis=0)
    is_forced = np.zeros(len(names), dtype=bool)
    is_forced[np.asarray(forced, dtype=np.int64)] = True
    excluded = {}
    for feature in np.flatnonzero(~usable & ~is_forced):
        if names[feature] in blocks.time_features:
            excluded[names[feature]] = Exclusion.DATES
        else:
            excluded[names[feature]] = _exclusion(layers[:, :, feature], enough[:, feature])
    features = np.flatnonzero(usable & ~is_forced if segment_rows.any() else ~is_forced)
    return Candidates(scanned, features, np.flatnonzero(usable & is_forced), r, segment_rows, min_rows, excluded)


def _exclusion(layers: np.ndarray, enough: np.ndarray) -> Exclusion:
    if not layers[scan.ROWS].any():
        return Exclusion.EMPTY
    if not enough.any():
        return Exclusion.TOO_FEW
    constants = layers[scan.CONSTANT, enough]
    if not np.isnan(constants).any():
        return Exclusion.CONSTANT if constants.min() == constants.max() else Exclusion.STATIC
    if (layers[scan.LABELS] == layers[scan.ROWS])[enough].any():
        return Exclusion.UNIQUE_LABELS
    return Exclusion.NO_OVERLAP
