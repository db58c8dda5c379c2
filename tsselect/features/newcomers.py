"""Where a segment with little or no history starts from: the level of those like it, and the season of all."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tsselect._utils.checks import check_count
from tsselect.effects.causes import segment_means
from tsselect.features.base import MOST_STEPS, values_of
from tsselect.features.profile import Profile
from tsselect.features.rows import Rows, on_shared_cells
from tsselect.features.seasons import FEW_SEASONS, SeasonalWindow
from tsselect.panel.grid import Grid

_MOST_EXAMPLES = 200
_NEAREST = 3  # examples, and all that tie with the last of them
_LEAST_GAIN = 0.2  # of the error in the level, that a column must take away
_MOST_COLUMNS = 3
_CUSHION = 0.05  # the peers' series is about 1


@dataclass(frozen=True)
class Newcomers:
    period: int = 1  # of the season that is taken from the peers
    young: int = 0  # a segment with fewer values than this leans on its peers
    columns: tuple[str, ...] = ()  # the static ones that tell a segment's level
    spreads: tuple[float, ...] = ()  # for each, the difference that counts as much as another label; 0 for labels
    examples: tuple[tuple[float, ...], ...] = ()  # some segments' values of them, each with its level last

    def __post_init__(self) -> None:
        check_count(self.period, "period", least=1, most=MOST_STEPS)
        check_count(self.young, "young", most=MOST_STEPS)
        if len(self.spreads) != len(self.columns) or {len(it) - 1 for it in self.examples} - {len(self.columns)}:
            raise ValueError("The examples for new segments do not fit their columns.")

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> "Newcomers":
        lists: dict[str, Any] = {name: tuple(document[name]) for name in ("columns", "spreads")}
        lists["examples"] = tuple(map(tuple, document["examples"]))
        return cls(**document | lists)

    def usual_levels(self, rows: Rows, default: float) -> np.ndarray:
        """For each row, the level of the segments whose static columns are most like its own."""
        if not self.columns:
            return np.full(len(rows.tick), default)
        own = np.column_stack([rows.known(rows.column(name)) for name in self.columns])
        distinct, place = np.unique(np.nan_to_num(own, nan=np.inf), axis=0, return_inverse=True)
        examples = np.array(self.examples)
        distances = _distances(distinct, examples[:, :-1], np.array(self.spreads))
        return _nearest_levels(distances, examples[:, -1])[place.ravel()]

    def are_among(self, grid: Grid) -> bool:
        """Whether some segment began later than others, or has not yet begun."""
        first = grid.observed[0]
        if not self.young or not (first >= 0).any():
            return False
        return bool(first.min() < 0 or first.max() > first.min())

    def young_levels(self, rows: Rows, default: float) -> np.ndarray:
        """A young segment's values so far, moved along its peers' season; NaN for any other segment."""
        nowhere = np.full(len(rows.tick), np.nan)
        if rows.peers is None:
            return nowhere
        first = rows.grid.observed[0][rows.segment]
        age = rows.tick - rows.step - first + 1
        has_older_peers = first - rows.peers.observed[0][0] >= self.period
        is_young = (first < 0) | ((age < self.young) & has_older_peers)
        if not is_young.any():
            return nowhere
        peers = rows.of_peers
        shared = on_shared_cells(rows.column(), peers.column()[rows.grid.ticks])
        own, theirs = (rows.past(rows.rolling(series, self.young)) for series in shared)
        is_new = np.isnan(own)
        own = np.where(is_new, self.usual_levels(rows, default), own)
        theirs = np.where(is_new, peers.past(peers.mean(self.period)), theirs)
        ahead = values_of(SeasonalWindow(self.period, FEW_SEASONS), peers)
        moved = own * (ahead + _CUSHION) / (theirs + _CUSHION)
        return np.where(is_young & (own > 0) & (theirs > 0), moved, np.nan)


def find_newcomers(profile: Profile) -> Newcomers:
    if profile.n_segments < 2:
        return Newcomers()
    period = max(profile.seasons.short, default=profile.seasons.year or 1)
    return _with_examples(Newcomers(period, young=min(period, FEW_SEASONS * profile.cycle)), profile)


def _with_examples(newcomers: Newcomers, profile: Profile) -> Newcomers:
    """With the static columns by which the segments' levels are told clearly better, each from the others."""
    grid = profile.grid
    chosen = np.random.default_rng(0).permutation(len(grid.segments))[:_MOST_EXAMPLES]
    levels = profile.levels[chosen]
    static = {column.name: column for column in profile.inputs if column.role == "static"}
    values = {name: segment_means(grid, grid.inputs[name])[chosen] for name in static}
    spreads = {name: 0.0 if static[name].labels else float(np.nanstd(values[name])) for name in static}
    is_usable = np.isfinite(levels)
    if is_usable.sum() <= _NEAREST:
        return newcomers

    def table(names: list[str]) -> np.ndarray:
        return np.array([*(np.nan_to_num(values[name]) for name in names), levels]).T[is_usable]

    def error(names: list[str]) -> float:
        examples = table(names)
        distances = _distances(examples[:, :-1], examples[:, :-1], np.array([spreads[name] for name in names]))
        np.fill_diagonal(distances, np.inf)
        told, actual = _nearest_levels(distances, examples[:, -1]), examples[:, -1]
        return float(np.mean(abs(told - actual) / np.maximum(abs(told) + abs(actual), 1e-300)))

    names: list[str] = []
    while len(names) < min(_MOST_COLUMNS, len(static)):
        best = min((name for name in static if name not in names), key=lambda name: error([*names, name]))
        if error([*names, best]) >= (1 - _LEAST_GAIN) * error(names):
            break
        names.append(best)
    if not names:
        return newcomers
    examples = tuple(map(tuple, table(names).tolist()))
    return Newcomers(newcomers.period, newcomers.young, tuple(names), tuple(spreads[name] for name in names), examples)


def _distances(own: np.ndarray, examples: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Segments x examples. An earlier column counts for more, and a missing value is as far from all."""
    gaps = abs(own[:, None, :] - examples[None, :, :])
    gaps = np.where(spreads > 0, gaps / np.where(spreads > 0, spreads, 1), gaps > 1e-3)
    return np.where(np.isfinite(gaps), gaps, 0) @ 0.5 ** np.arange(len(spreads))


def _nearest_levels(distances: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Exact matches alone, if there are any."""
    ordered = np.sort(distances, axis=1)
    furthest = np.where(ordered[:, 0] == 0, 0, ordered[:, min(_NEAREST, len(levels)) - 1])
    return np.nanmedian(np.where(distances <= furthest[:, None], levels, np.nan), axis=1)
