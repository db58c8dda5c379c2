"""A CSV file or a sheet as columns of text, with the line that each row came from."""

import bz2
import csv
import gzip
import lzma
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from tsselect.files.options import MAX_TEXT_BYTES, ReadOptions

_DELIMITERS = ",;\t|"
_HEAD_LINES = 30
_HEAD_BYTES = 2**22
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@dataclass
class Cells:
    names: list[str]
    columns: list[pa.Array]
    lines: np.ndarray
    delimiter: str = ","


def read_csv(path: Path, options: ReadOptions) -> Cells:
    data = _utf8(path, options.encoding)
    head = data[:_HEAD_BYTES].splitlines(keepends=True)[:_HEAD_LINES]
    lines = [line.decode(errors="ignore") for line in head]
    splits = {mark: [next(csv.reader([line], delimiter=mark), []) for line in lines] for mark in _DELIMITERS}
    headers = {mark: _find_header(rows, options) for mark, rows in splits.items()}
    delimiter = max(headers, key=lambda mark: headers[mark][1])
    at = headers[delimiter][0]
    names = splits[delimiter][at]
    body = pa.py_buffer(data)[sum(map(len, head[: at + 1])) :]
    if not body.size:
        raise ValueError("There are no rows below the header.")
    blank_lines: list[int] = []
    uneven: list[Any] = []

    def on_uneven(row: Any) -> str:
        if row.text.strip(f" \t{delimiter}"):
            uneven.append(row)
            return "error"
        blank_lines.append(row.number)
        return "skip"

    keys = [str(position) for position in range(len(names))]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=keys, use_threads=False, block_size=2**24),  # threads lose line numbers
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=on_uneven
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if not uneven:
            raise
        raise ValueError(
            f"Line {at + 1 + uneven[0].number} has {uneven[0].actual_columns} fields, but the header has {len(names)}: "
            f"{uneven[0].text[:60]!r}. Remove the line, or put quotes around values that contain {delimiter!r}."
        ) from error
    numbers = np.setdiff1d(np.arange(1, len(table) + len(blank_lines) + 1), blank_lines, assume_unique=True)
    return _tidy(names, [column.combine_chunks() for column in table.columns], numbers + at + 1, delimiter)


def read_sheet(path: Path, options: ReadOptions) -> Cells:
    """The named sheet; otherwise the one whose header has the most of the expected columns."""
    from python_calamine import CalamineWorkbook

    with zipfile.ZipFile(path) as archive:
        _check_size(4 * sum(member.file_size for member in archive.infolist()))  # a cell costs more as an object
    book = CalamineWorkbook.from_path(str(path))
    if options.sheet is not None and options.sheet not in book.sheet_names:
        raise ValueError(f"--sheet names {options.sheet!r}, but the sheets are {book.sheet_names}.")
    names = [options.sheet] if options.sheet else book.sheet_names
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    headers = {
        name: _find_header([list(map(_text, row)) for row in sheet.to_python(False, _HEAD_LINES)], options)
        for name, sheet in sheets.items()
        if sheet.height
    }
    if not headers:
        raise ValueError("The file is empty.")
    best, *others = sorted(headers, key=lambda name: -headers[name][1][0])
    if others and headers[others[0]][1][0] == headers[best][1][0]:
        raise ValueError(f"Sheets {best!r} and {others[0]!r} could both hold the data. Choose one with --sheet.")
    at = headers[best][0]
    header, *rows = sheets[best].to_python(skip_empty_area=False)[at:]
    columns = [pa.array([_text(row[position]) for row in rows], pa.string()) for position in range(len(header))]
    return _tidy(list(map(_text, header)), columns, np.arange(len(rows)) + at + 2, ",")


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _check_size(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise ValueError(
            f"The file holds over {MAX_TEXT_BYTES / 2**30:g} GiB, the limit for text. Convert it to Parquet."
        )


def _open(path: Path) -> IO[bytes]:
    if path.suffix.lower() != ".zip":
        return _OPENERS.get(path.suffix.lower(), open)(path, "rb")
    with zipfile.ZipFile(path) as archive:
        members = [item for item in archive.infolist() if not (item.is_dir() or item.filename.startswith("__MACOSX"))]
        if len(members) != 1:
            raise ValueError(f"The archive must hold one file, not {len(members)}.")
        _check_size(members[0].file_size)
        return archive.open(members[0])


def _utf8(path: Path, encoding: str) -> bytes:
    _check_size(path.stat().st_size)
    with _open(path) as stream:
        data = stream.read(MAX_TEXT_BYTES + 1)
    _check_size(len(data))
    advice = f"is not {encoding} text. Name the encoding, such as --encoding cp1252 or --encoding utf-16."
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"Line {line} {advice}") from error
    if "\0" in text[:1000]:
        raise ValueError(f"Line 1 {advice}")
    if not text or text.isspace():
        raise ValueError("The file is empty.")
    return text.encode()


def _find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> tuple[int, tuple[int, int]]:
    """The first row with the most of the expected names and then the most cells, and those two counts."""
    expected = {name for role in ("timestamp", "segment", "target") for name in options.names_for(role)}
    cells = [[cell.strip().casefold() for cell in row if cell.strip()] for row in rows]
    scores = [(len(expected.intersection(row)), len(row)) for row in cells]
    return scores.index(max(scores)), max(scores)


def _tidy(names: list[str], columns: list[pa.Array], lines: np.ndarray, delimiter: str) -> Cells:
    """Trim the cells, and leave out blank rows."""
    columns = [pc.utf8_trim_whitespace(column) for column in columns]
    filled = np.zeros(len(lines), dtype=bool)
    for column in columns:
        filled |= pc.binary_length(column).to_numpy() > 0
    if not filled.any():
        raise ValueError("There are no rows below the header.")
    if not filled.all():
        columns, lines = [column.filter(filled) for column in columns], lines[filled]
    return Cells([name.strip() for name in names], columns, lines, delimiter)
