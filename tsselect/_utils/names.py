"""Column names in messages."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


def listed(names: Iterable[object], limit: int = 10) -> str:
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:limit]) + (f" and {len(quoted) - limit} more" if len(quoted) > limit else "")


def require_names(wanted: Iterable[object], known: Collection[object], argument: str) -> None:
    """Raise an error that names whatever `argument` asks for and the data lacks."""
    present = set(known)
    absent = [name for name in wanted if name not in present]
    if absent:
        close = get_close_matches(str(absent[0]), [str(name) for name in known], n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"It has {listed(known) or 'nothing to choose from'}."
        raise ValueError(f"{argument} names {listed(absent)}, which the data does not have. {hint}")
