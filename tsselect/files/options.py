"""How to read a file, where the file itself does not say. Each field is a command-line option of the same name."""

from collections.abc import Sequence
from dataclasses import dataclass

# Refused before the table is built.
MAX_TEXT_BYTES = 2 * 2**30
MAX_CELLS = 500_000_000

USUAL_NAMES = {"timestamp": ("timestamp", "ds"), "segment": ("segment", "unique_id"), "target": ("target", "y")}


@dataclass
class ReadOptions:
    timestamp: str | None = None
    segment: str | None = None
    target: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    duplicates: str | None = None
    missing: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()

    def names_for(self, role: str) -> list[str]:
        """What the column with this role may be called, in folded case."""
        named = getattr(self, role)
        return list(USUAL_NAMES[role]) if named is None else [named.strip().casefold()]
