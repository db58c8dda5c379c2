"""Column names in messages."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

FeatureNames = str | Iterable[str]


def as_names(names: FeatureNames | None) -> list[str]:
    """One name or several as a list."""
    if names is None or isinstance(names, str):
        return [] if names is None else [names]
    if not isinstance(names, Iterable):
        raise TypeError(f"Expected a name or a list of names; got {names!r}.")
    return sorted(names) if isinstance(names, set | frozenset) else list(names)


def named_features(features_to_use: FeatureNames, features: Collection[str]) -> set[str] | None:
    """None for all."""
    if isinstance(features_to_use, str) and features_to_use == "all":
        return None
    require_names(as_names(features_to_use), features, "features_to_use")
    return set(as_names(features_to_use))


def listed(names: Iterable[object], limit: int = 10) -> str:
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:limit]) + (f" and {len(quoted) - limit} more" if len(quoted) > limit else "")


def require_names(wanted: Iterable[object], known: Collection[object], argument: str) -> None:
    """Raise an error that names whatever `argument` asks for and the data lacks."""
    wanted = list(wanted)
    present = set(known) if wanted else set()
    absent = [name for name in wanted if name not in present]
    if absent:
        close = get_close_matches(str(absent[0]), [str(name) for name in known], n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"It has {listed(known) or 'nothing to choose from'}."
        raise ValueError(f"{argument} names {listed(absent)}, which the data does not have. {hint}")
