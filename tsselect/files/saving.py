"""A table to CSV or Parquet."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from tsselect._utils.writing import check_writable, replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_TABLE_ENDINGS = (".csv", ".csv.gz", ".parquet")


def check_outputs(inputs: Iterable[Path | None], outputs: Iterable[Path | None], table: Path | None = None) -> None:
    """Refuse, before any work, to write over an input, two things to one place, or where it cannot be done."""
    if table is not None and not table.name.lower().endswith(_TABLE_ENDINGS):
        is_stream_or_folder = table.exists() and not table.is_file()
        if not is_stream_or_folder:
            raise ValueError(f"{table} must end in one of {', '.join(_TABLE_ENDINGS)}.")
    taken = {path.resolve(): "an input" for path in inputs if path is not None}
    for output in (path for path in (*outputs, table) if path is not None):
        for path, role in taken.items():
            is_same = output.exists() and path.exists() and output.samefile(path)
            if is_same or output.resolve().is_relative_to(path):
                raise ValueError(f"Refusing to write {output}: it is {role}, or inside one. Choose another name.")
        check_writable(output)
        taken[output.resolve()] = "another output"


def save_table(frame: pd.DataFrame, path: Path) -> None:
    with replacing(path) as draft:
        if path.suffix.lower() == ".parquet":
            frame.to_parquet(draft, index=False)
        else:
            write_csv(frame, draft)


def write_csv(frame: pd.DataFrame, into: Any) -> None:
    text = {name: column.map(_as_text) for name, column in frame.items() if column.dtype.kind == "O"}
    frame.assign(**text).rename(columns=_as_text).to_csv(into, index=False)


def _as_text(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
