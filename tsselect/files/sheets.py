"""A sheet of an xlsx file as cells."""

import sys
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tsselect.files.cells import Cells
from tsselect.files.doubts import Doubt
from tsselect.files.headers import HEAD_ROWS, find_header
from tsselect.files.numbers import EXACT_INTEGERS
from tsselect.files.options import MAX_SHEET_BYTES, ReadOptions, matching

Rows = list[list[Any]]

_MOST_CELLS = 100_000_000  # blank ones included, as python-calamine limits them


def read_sheet(path: Path, options: ReadOptions) -> Cells:
    """The named sheet; otherwise the one whose header has the most names of key columns."""
    if not zipfile.is_zipfile(path):
        raise ValueError("It is empty, damaged, locked by a password, or no xlsx file. Save it again as xlsx or CSV.")
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_SHEET_BYTES:
            raise ValueError(
                f"Unpacked, it holds over {MAX_SHEET_BYTES // 2**20} MiB, the limit for xlsx. Save the sheet as CSV."
            )
    sheets = {name: rows for name, rows in _sheets(path, options.sheet).items() if rows}
    if not sheets:
        raise ValueError("The file is empty.")
    headers = {
        name: find_header([list(map(_text, row)) for row in rows[:HEAD_ROWS]], options) for name, rows in sheets.items()
    }
    fitness = {name: (header.keys, header.has_values_below) for name, header in headers.items()}
    best, *others = sorted(sheets, key=lambda name: (fitness[name], len(sheets[name])), reverse=True)
    if others and fitness[others[0]] == fitness[best]:
        raise Doubt(f"Sheets {best!r} and {others[0]!r} could both hold the data. Choose one with --sheet.", sheet=best)
    header, rows = headers[best], sheets[best]
    first = header.row if header.is_absent else header.row + 1
    names = ["" if header.is_absent else _text(cell) for cell in rows[header.row]]
    cells = Cells(names, [], np.arange(first, len(rows)) + 1)
    for position in range(len(names)):
        column = [row[position] for row in rows[first:]]
        cells.columns.append(pa.chunked_array([list(map(_text, column))], pa.string()))
        cells.typed[position] = np.array([isinstance(cell, float) for cell in column], dtype=bool)
    return cells


def _text(cell: Any) -> str:
    """A number keeps all its digits, and an error is what the sheet shows, such as #REF!."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 10 * EXACT_INTEGERS else repr(cell)
    return "" if cell is None else str(getattr(cell, "value", cell))


def _chosen(names: list[str], wanted: str | None) -> list[str]:
    if wanted is None:
        return names
    if not matching(wanted, names):
        raise ValueError(f"--sheet names {wanted!r}, but the sheets are {names}.")
    return matching(wanted, names)


if sys.version_info >= (3, 11):

    def _sheets(path: Path, wanted: str | None) -> dict[str, Rows]:
        from python_calamine import CalamineWorkbook

        book = CalamineWorkbook.from_path(str(path))
        sheets = {}
        for name in _chosen(book.sheet_names, wanted):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            sheets[name] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        return sheets

else:  # no python-calamine for this Python tells an error from a blank

    def _sheets(path: Path, wanted: str | None) -> dict[str, Rows]:
        import openpyxl

        sheets = {}
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which are not read
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for name in _chosen([sheet.title for sheet in book.worksheets], wanted):
                book[name].reset_dimensions()  # some programs state a wrong size
                rows = list(book[name].values)
                width = max(map(len, rows), default=0)
                if width * len(rows) > _MOST_CELLS:
                    raise ValueError(f"Sheet {name!r} spans {width * len(rows):,} cells; the limit is {_MOST_CELLS:,}.")
                sheets[name] = [[*row, *[None] * (width - len(row))] for row in rows]
        return sheets
