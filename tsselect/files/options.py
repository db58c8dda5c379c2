"""How to read a file, where the file itself does not say. Each field is a command-line option of the same name."""

from collections.abc import Sequence
from dataclasses import dataclass

from tsselect._utils.checks import check_choice
from tsselect._utils.names import as_names
from tsselect.panel.frames import USUAL_KEYS

# Refused before the table is built.
MAX_TEXT_BYTES = 2 * 2**30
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
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("missing", "zero", "categorical", "ignore"):
            setattr(self, name, as_names(getattr(self, name)))
        for name, choices in _CHOICES.items():
            if getattr(self, name) is not None:
                check_choice(getattr(self, name), name, list(choices))

    def named(self, role: str) -> list[str]:
        return as_names(getattr(self, role))

    def names_for(self, role: str) -> list[str]:
        """What the columns with this role may be called, in folded case."""
        return [name.strip().casefold() for name in self.named(role)] or list(USUAL_NAMES[role])
