"""Which of a file's columns are its keys, and one column for each role where several share it."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from tsselect._utils.names import listed, require_names
from tsselect.files.options import USUAL_NAMES, ReadOptions

JOIN = " + "  # between the names of the columns that make one key
_LEAST_ROWS = 3  # in the average segment of a column that is worth suggesting


def key_columns(names: list[str], options: ReadOptions) -> dict[str, list[str]]:
    """For each role, the columns that the options name, or else the one with a usual name, if there is one."""
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(f"The header has {listed(repeated)} twice. Rename one.")
    require_names(options.ignore, names, "--ignore")
    require_names(options.categorical, names, "--categorical")
    found: dict[str, list[str]] = {}
    for role, usual in USUAL_NAMES.items():
        found[role] = []
        given: Sequence[str | None] = options.named(role)
        for named in given or [None]:
            wanted = usual if named is None else [named.strip().casefold()]
            matches = (
                [named]
                if named in names
                else [it for it in names if it.casefold() in wanted and it not in options.ignore]
            )
            if len(matches) > 1:
                raise ValueError(f"{listed(matches)} could each be the {role}. Choose one with --{role}.")
            if not matches and named is not None:
                require_names([named], names, f"--{role}")
            found[role] += matches
    every = [name for columns in found.values() for name in columns]
    if len(set(every)) < len(every):
        raise ValueError(f"The timestamp, segment and target must be different columns; got {listed(every)}.")
    return found


def require_roles(found: dict[str, list[str]], required: Sequence[str], names: list[str], could_be_wide: bool) -> None:
    for role in required:
        if not found[role]:
            wide = " If each series has a column or a row of its own, pass --wide." * could_be_wide
            usual = " or ".join(USUAL_NAMES[role])
            raise ValueError(f"No column is called {usual}. Name one of {listed(names)} with --{role}.{wide}")


def joined_segments(parts: pd.DataFrame) -> pd.Categorical:
    codes, found = pd.MultiIndex.from_frame(parts).factorize()
    labels = pd.Index([" / ".join(map(str, values)) for values in found])
    return pd.Categorical.from_codes(codes, labels if labels.is_unique else list(map(repr, found)))


def first_repeat(columns: Sequence[pd.Series]) -> int | None:
    """The position of the first row whose values all stand in an earlier one."""
    key, size = np.zeros(len(columns[0]), dtype=np.int64), 1
    for column in columns:
        codes, found = pd.factorize(column)
        key *= len(found) + 1
        key += codes
        size *= len(found) + 1
    if size <= 16 * len(key):  # a table of flags is far lighter than a hash table
        seen = np.zeros(size, dtype=bool)
        seen[key] = True
        if np.count_nonzero(seen) == len(key):
            return None
    repeats = pd.Series(key).duplicated().to_numpy()
    return int(repeats.argmax()) if repeats.any() else None


def likely_segments(frame: pd.DataFrame, keys: Sequence[Hashable], target: Hashable) -> tuple[str, ...]:
    """The one or two more columns that would make the keys unique, if there are any."""
    counts = {
        name: frame[name].nunique() for name in frame if name not in (*keys, target) and frame[name].dtype.kind != "f"
    }
    few = sorted(
        (name for name, count in counts.items() if 1 < count <= len(frame) / _LEAST_ROWS), key=counts.__getitem__
    )
    tried = (*combinations(few[:20], 1), *combinations(few[:6], 2))
    return next((names for names in tried if first_repeat([frame[name] for name in (*keys, *names)]) is None), ())
