"""From what happened on each occurrence to an effect: pooled over segments, and shrunk by its evidence."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from tsselect.effects.causes import CLOSED

_PRIOR_OCCURRENCES = 4  # that the noise of ordinary times counts for, beside the occurrences' own scatter
_NEARLY_NOTHING = 0.03  # of what was expected
_FAINT_ENOUGH = 0.1  # where only zeros were seen, an estimate that leaves less than this share leaves nothing
_LARGEST_SQUARE = 25  # times the mean one
_QUIETEST = 0.25  # of the usual variance; a quieter segment gets no more weight
_MEDIAN_SQUARE = 0.455  # of a standard normal number
_LEAST_COMMON = 4  # effects that can show what is common to their kind
_TINY = 1e-12


@dataclass
class Noise:
    """How far ordinary occurrences miss what is expected."""

    usual: np.ndarray  # each segment's mean exposure
    own: np.ndarray  # each segment's variance, for that exposure of 1
    shared: float  # the variance that all have in common

    @classmethod
    def of(cls, excess: np.ndarray, exposure: np.ndarray) -> "Noise":
        """From ordinary occurrences x segments."""
        counts = np.maximum(np.count_nonzero(exposure, axis=0), 1)
        usual = np.maximum(exposure.sum(axis=0) / counts, _TINY)
        squares = excess**2
        # The events that are still to be found must not hide behind their own size.
        squares = np.minimum(squares, _LARGEST_SQUARE * squares.sum(axis=0) / counts)
        own = squares.sum(axis=0) / np.maximum((exposure * np.maximum(exposure, usual)).sum(axis=0), _TINY)
        noise = cls(usual, np.maximum(own, _TINY), 0.0)
        weights = noise.weights
        pooled = (np.sign(excess) * np.sqrt(squares)) @ weights
        beyond_own = (pooled**2).sum() - (noise.variances(exposure) @ weights**2).sum()
        noise.shared = max(0.0, beyond_own / max(((exposure @ weights) ** 2).sum(), _TINY))
        return noise

    @property
    def weights(self) -> np.ndarray:
        weights = 1 / (np.maximum(self.own, _QUIETEST * np.median(self.own[self.is_seen])) * self.usual)
        return np.where(self.is_seen, weights / weights[self.is_seen].max(), 0)

    @property
    def is_seen(self) -> np.ndarray:
        seen = self.usual > _TINY
        return seen if seen.any() else ~seen

    def variances(self, exposure: np.ndarray) -> np.ndarray:
        """In proportion to the exposure where that is small, as with counts, and to its square where it is large."""
        return self.own * exposure * np.maximum(exposure, self.usual)


@dataclass
class Occurrences:
    """Each row is one time that a label occurred. An effect of size s makes the excess s times the exposure."""

    label: np.ndarray  # sorted, and every number from 0 occurs
    excess: np.ndarray  # rows x segments
    exposure: np.ndarray

    def totals(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.label, prepend=-1)), axis=0, dtype=float)


@dataclass
class Measured:
    """Sizes by label, or by label and segment, before any shrinking."""

    size: np.ndarray
    error: np.ndarray
    count: np.ndarray

    @classmethod
    def of(cls, found: Occurrences, excess: np.ndarray, exposure: np.ndarray, variance: np.ndarray) -> "Measured":
        total, count = np.maximum(found.totals(exposure), _TINY), found.totals(exposure > 0)
        size, noise = found.totals(excess) / total, np.maximum(found.totals(variance), _TINY**2)
        misfit = found.totals((excess - size[found.label] * exposure) ** 2) * count / noise
        dispersion = (_PRIOR_OCCURRENCES + misfit) / (_PRIOR_OCCURRENCES + np.maximum(count - 1, 0))
        return cls(size, np.where(count > 0, np.sqrt(dispersion * noise) / total, np.inf), count)

    def belief(self, prior: np.ndarray | float, false_share: float, least_count: int) -> np.ndarray:
        """How far to go from `prior` to each size: not at all, unless it stands out among as many tries."""
        t = abs(self.size - prior) / self.error
        is_tried = self.count >= least_count
        p = 2 * stdtr(_PRIOR_OCCURRENCES + self.count[is_tried] - 1, -t[is_tried])
        stands_out = np.zeros(t.shape, dtype=bool)
        stands_out[is_tried] = p <= _benjamini_hochberg(p, false_share)
        return np.where(stands_out, 1 - 1 / np.maximum(t, 1) ** 2, 0)


@dataclass(frozen=True)
class Standard:
    """What an effect must show to be believed."""

    false_share: float  # of the effects that are believed
    least_count: int = 1
    least_size: float = 0.0  # in deviations of the usual segment's noise
    has_common_size: bool = False  # whether the labels are alike, so that each starts from what the others show
    can_close: bool = False


@dataclass
class Estimates:
    size: np.ndarray  # by label
    by_segment: np.ndarray  # labels x segments
    pooled: Measured
    common: float

    @property
    def found(self) -> np.ndarray:
        return np.flatnonzero((self.by_segment != 0).any(axis=1) | (self.size != 0) | (self.common != 0))


def pooled_sizes(found: Occurrences, noise: Noise) -> Measured:
    weights = noise.weights
    exposure = found.exposure @ weights
    variance = noise.variances(found.exposure) @ weights**2 + noise.shared * exposure**2
    return Measured.of(found, found.excess @ weights, exposure, variance)


def estimate(found: Occurrences, noise: Noise, standard: Standard) -> Estimates:
    pooled = pooled_sizes(found, noise)
    common = _common_size(pooled) if standard.has_common_size else 0.0
    smallest = standard.least_size * np.sqrt(np.median(noise.own[noise.is_seen]))
    belief = pooled.belief(common, standard.false_share, standard.least_count) * (abs(pooled.size) >= smallest)
    size = common + belief * (pooled.size - common)

    own = Measured.of(found, found.excess, found.exposure, noise.variances(found.exposure))
    own_belief = own.belief(size[:, None], standard.false_share / 2, max(2, standard.least_count))
    own_belief *= abs(own.size - size[:, None]) >= smallest
    own_belief[size != 0] = np.maximum(own_belief[size != 0], _spread_share(own, size)[size != 0])
    if found.excess.shape[1] == 1:
        own_belief[:] = 0
    sizes = size[:, None] + own_belief * (own.size - size[:, None])

    if standard.can_close:
        is_closed = (size < 0) & (pooled.size < CLOSED + _NEARLY_NOTHING)
        size[is_closed] = CLOSED
        is_empty = (own.size < CLOSED + _NEARLY_NOTHING) & (own.count > 0)
        sizes[is_closed[:, None] & (own.count == 0)] = CLOSED
        sizes[is_empty & (is_closed[:, None] | (sizes < CLOSED + _FAINT_ENOUGH))] = CLOSED
    return Estimates(size, sizes, pooled, common)


def _spread_share(own: Measured, size: np.ndarray) -> np.ndarray:
    """Where segments differ more than noise makes them, the share of each one's difference that is real."""
    is_seen = (own.count > 0) & (size != 0)[:, None]
    if is_seen.sum() < _LEAST_COMMON:
        return np.zeros(own.size.shape)
    squares = ((own.size - size[:, None]) / own.error)[is_seen] ** 2
    real = max(0.0, np.median(squares) / _MEDIAN_SQUARE - 1 - 3 / np.sqrt(len(squares)))
    variance = real * np.median(own.error[is_seen]) ** 2
    return np.where(is_seen, variance / (variance + own.error**2), 0)


def _common_size(pooled: Measured) -> float:
    """The median size, if most labels agree on its sign."""
    sizes = pooled.size[pooled.count > 0]
    if len(sizes) < _LEAST_COMMON:
        return 0.0
    median = float(np.median(sizes))
    scatter = max(np.median(abs(sizes - median)) / np.sqrt(_MEDIAN_SQUARE), np.median(pooled.error[pooled.count > 0]))
    error = np.sqrt(np.pi / 2 / len(sizes)) * scatter
    return median if abs(median) > 3 * error else 0.0


def _benjamini_hochberg(p: np.ndarray, false_share: float) -> float:
    """The largest p-value that counts as a discovery; -1 if none does."""
    ordered = np.sort(p)
    return float(ordered[ordered <= false_share * np.arange(1, len(p) + 1) / max(len(p), 1)].max(initial=-1))
