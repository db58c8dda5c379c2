"""How to read a file, where the file itself does not say. Each field is a command-line option of the same name."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tsselect._utils.checks import check_choice
from tsselect._utils.names import as_names, require_names
from tsselect.panel.frames import USUAL_KEYS

# Refused before the table is built.
MAX_TEXT_BYTES = 2 * 2**30
MAX_SHEET_BYTES = 512 * 2**20  # a cell costs more as an object
MAX_CELLS = 500_000_000

USUAL_NAMES = {names[0]: names for names in USUAL_KEYS.values()}
_CHOICES = {"decimal": ".,", "duplicates": ("first", "last", "mean", "sum"), "absent": ("zero", "gap")}


@dataclass
class ReadOptions:
    timestamp: str | Sequence[str] | None = None
    segment: str | Sequence[str] | None = None
    target: str | None = None
    wide: bool = False
    absent: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    duplicates: str | None = None
    missing: Sequence[str] = ()
    zero: Sequence[str] = ()
    real: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()
    # No option, but a plan's key columns by role, which count only where the file has them.
    remembered: Mapping[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("missing", "zero", "real", "categorical", "ignore"):
            given = getattr(self, name)
            values = [given] if isinstance(given, int | float) else as_names(given)
            setattr(self, name, [str(value) for value in values])
        for name, choices in _CHOICES.items():
            if getattr(self, name) is not None:
                check_choice(getattr(self, name), name, list(choices))

    def named(self, role: str) -> list[str]:
        return as_names(getattr(self, role))

    def key_names(self) -> set[str]:
        """What the key columns may be called, folded."""
        names: list[str] = []
        for role, usual in USUAL_NAMES.items():
            names += self.named(role) or [*self.remembered.get(role, ()), *usual]
        return set(map(folded, names))

    def adding(self, more: Mapping[str, Any]) -> "ReadOptions":
        """With more options, of which a list adds to the one that is there."""
        changes: dict[str, Any] = {
            name: [*self.named(name), *value] if isinstance(value, list) else value for name, value in more.items()
        }
        return replace(self, **changes)

    def spelt_as(self, columns: Collection[str]) -> "ReadOptions":
        """With the columns to ignore, and those of labels, named as the file names them."""
        return replace(
            self,
            ignore=own_spelling(self.ignore, columns, "--ignore"),
            categorical=own_spelling(self.categorical, columns, "--categorical"),
        )


def folded(name: str) -> str:
    """The same in any letter case, and however its accents and spaces are encoded."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def matching(name: str, columns: Collection[str]) -> list[str]:
    """The column of this very name, or else those that have it in another letter case."""
    if name in columns:
        return [name]
    return [column for column in columns if folded(column) == folded(name)]


def own_spelling(names: Iterable[str], columns: Collection[str], option: str) -> list[str]:
    """The columns that an option names."""
    found = []
    for name in names:
        matches = matching(name, columns)
        found.append(matches[0] if len(matches) == 1 else name)
    require_names(found, columns, option)
    return found
