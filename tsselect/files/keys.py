"""Which of a file's columns are its keys, and one column for each role where several share it."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from tsselect._utils.names import listed, require_names
from tsselect.files.doubts import Doubt
from tsselect.files.options import USUAL_NAMES, ReadOptions, folded, matching

Parts = dict[str, list[str]]  # a file's own columns, by role

JOIN = " + "  # between the names of the columns that make one key
LOOKED_AT = 100  # rows that show what a column holds
_LEAST_ROWS = 3  # in the average segment of a column that is worth suggesting
_STRAY_REPEATS = 0.02  # the share of rows that may have been entered twice
_SAMPLED_ROWS = 200_000
_TRIED = {1: 20, 2: 8, 3: 6, 4: 6}  # by the number of columns in a key, how many columns are tried for it


def key_columns(names: list[str], options: ReadOptions) -> Parts:
    """For each role, the columns that the options name, or else the one with a usual name, if there is one."""
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(f"The header has {listed(repeated)} twice. Rename one.")
    named = {role: [_column(name, names, role) for name in options.named(role)] for role in USUAL_NAMES}
    taken = [name for columns in named.values() for name in columns]
    if len(set(taken)) < len(taken):
        raise ValueError(f"The timestamp, segment and target must be different columns; got {listed(taken)}.")
    free = [name for name in names if name not in (*taken, *options.ignore)]
    return {role: named[role] or _unnamed(role, free, options) for role in USUAL_NAMES}


def wanted_columns(names: list[str], parts: Parts, options: ReadOptions) -> list[str]:
    return [name for name in names if name not in options.ignore or name in all_parts(parts)]


def all_parts(parts: Parts) -> list[str]:
    return [name for names in parts.values() for name in names]


def _column(name: str, names: list[str], role: str) -> str:
    matches = matching(name, names)
    if len(matches) > 1:
        raise ValueError(f"{listed(matches)} could each be the {role}. Choose one with --{role}.")
    if not matches:
        require_names([name], names, f"--{role}")
    return matches[0]


def _unnamed(role: str, names: list[str], options: ReadOptions) -> list[str]:
    remembered = [matching(name, names) for name in options.remembered.get(role, ())]
    if remembered and all(remembered):
        return [matches[0] for matches in remembered]
    matches = [name for name in names if folded(name) in USUAL_NAMES[role]]
    if len(matches) > 1:
        likely = min(matches, key=lambda name: USUAL_NAMES[role].index(folded(name)))
        raise Doubt(f"{listed(matches)} could each be the {role}. Choose one with --{role}.", **{role: likely})
    return matches


def lacking(role: str, names: Sequence[str]) -> str:
    return f"No column is called {' or '.join(USUAL_NAMES[role])}. Name one of {listed(names)} with --{role}."


def distinct_rows(columns: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's number among the distinct rows, and those, in the order in which they first appear."""
    codes = np.zeros(len(columns), dtype=np.int64)
    for _, column in columns.items():
        own, found = pd.factorize(column, use_na_sentinel=False)
        codes = pd.factorize(codes * len(found) + own)[0]
    is_first = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0
    return codes, columns[is_first]


def joined_segments(parts: pd.DataFrame) -> pd.Categorical:
    codes, distinct = distinct_rows(parts)
    rows = list(distinct.astype(object).where(distinct.notna(), "").itertuples(index=False, name=None))
    labels = pd.Index([" / ".join(map(str, row)) for row in rows])
    return pd.Categorical.from_codes(codes, labels if labels.is_unique else list(map(repr, rows)))


def repeated_rows(columns: Sequence[pd.Series]) -> np.ndarray:
    """The positions of the rows whose values all stand in an earlier one."""
    key = np.zeros(len(columns[0]), dtype=np.int64)
    size = 1
    for column in columns:
        codes, found = pd.factorize(column)
        key *= len(found) + 1
        key += codes
        size *= len(found) + 1
    if size <= 16 * len(key):  # a table of flags is far lighter than a hash table
        seen = np.zeros(size, dtype=bool)
        seen[key] = True
        if np.count_nonzero(seen) == len(key):
            return np.empty(0, dtype=np.int64)
    return np.flatnonzero(pd.Series(key).duplicated().to_numpy())


def is_nearly_unique(frame: pd.DataFrame, names: Sequence[Hashable]) -> bool:
    """Whether these columns tell the rows apart, but for a few that were entered twice."""
    return len(repeated_rows([frame[name] for name in names])) <= max(1, _STRAY_REPEATS * len(frame))


def likely_segments(frame: pd.DataFrame, keys: Sequence[Hashable], spent: Sequence[Hashable]) -> list[str]:
    """The fewest more columns that would tell the rows apart, if any would. The last of `keys` is the time."""
    if len(frame) > _SAMPLED_ROWS:
        times = frame[keys[-1]].drop_duplicates()
        frame = frame[frame[keys[-1]].isin(times.iloc[: _LEAST_ROWS + len(times) * _SAMPLED_ROWS // len(frame)])]
    if is_nearly_unique(frame, keys):
        return []
    names = [name for name in frame if name not in (*keys, *spent) and frame[name].dtype.kind in "Oiub"]
    counts = {name: frame[name].nunique() for name in names}
    few = sorted((name for name in names if 1 < counts[name] <= len(frame) / _LEAST_ROWS), key=counts.__getitem__)
    few = [name for name in few if frame[name].notna().all()]
    labels = [name for name in few if frame[name].dtype.kind == "O"]
    # Labels first, since a column of many different numbers tells rows apart by chance.
    for pool in (labels, few):
        for size, tried in _TRIED.items():
            for chosen in combinations(pool[:tried], size):
                if is_nearly_unique(frame, [*keys, *chosen]):
                    return [name for name in frame if name in chosen]
    return []
