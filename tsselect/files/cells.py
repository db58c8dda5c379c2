"""A CSV file or a sheet as columns of text, with the line that each row came from."""

import codecs
import csv
import io
import lzma
import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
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
_VALUE = re.compile(r"[-+]?[\d.,]*\d|\d+[-/.]\d+[-/.]\d.*")


@dataclass
class Cells:
    names: list[str]
    columns: list[pa.Array]
    lines: np.ndarray
    delimiter: str = ","


def read_csv(path: Path, options: ReadOptions) -> Cells:
    lines = _head(path, options.encoding)
    splits = {mark: _records(lines, mark) for mark in _DELIMITERS}
    headers = {mark: _find_header([row for row, _ in rows], options) for mark, rows in splits.items()}
    delimiter = max(headers, key=lambda mark: headers[mark][1])
    names, skipped = splits[delimiter][headers[delimiter][0]]
    if len(lines) == skipped:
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
    reading = {"column_names": keys, "skip_rows": skipped, "encoding": options.encoding, "block_size": 2**23}
    try:
        with _open(path) as stream:
            table = arrow_csv.read_csv(
                _Bounded(stream),
                arrow_csv.ReadOptions(use_threads=False, **reading),  # threads lose line numbers
                arrow_csv.ParseOptions(
                    delimiter=delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_uneven,
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
            )
    except (pa.ArrowInvalid, UnicodeError) as error:
        if uneven:
            raise ValueError(
                f"Line {uneven[0].number} has {uneven[0].actual_columns} fields, but the header has {len(names)}: "
                f"{uneven[0].text[:60]!r}. Remove the line, or put quotes around values that contain {delimiter!r}."
            ) from error
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            line = re.search(r"Row #(\d+)", str(error))
            raise ValueError(f"{f'Line {line[1]}' if line else 'A line'} {_not_in(options.encoding)}") from error
        raise
    numbers = np.setdiff1d(skipped + np.arange(1, len(table) + len(blank_lines) + 1), blank_lines, assume_unique=True)
    columns = table.columns
    del table
    return _tidy(names, columns, numbers, delimiter)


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
    columns = [
        pa.chunked_array([[_text(row[position]) for row in rows]], pa.string()) for position in range(len(header))
    ]
    return _tidy(list(map(_text, header)), columns, np.arange(len(rows)) + at + 2, ",")


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _check_size(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise ValueError(
            f"The file holds over {MAX_TEXT_BYTES / 2**30:g} GiB, the limit for text. Convert it to Parquet."
        )


def _open(path: Path) -> IO[bytes]:
    if path.suffix.lower() == ".xz":
        return lzma.open(path)
    if path.suffix.lower() != ".zip":
        return pa.input_stream(str(path), compression="detect")
    with zipfile.ZipFile(path) as archive:
        members = [item for item in archive.infolist() if not (item.is_dir() or item.filename.startswith("__MACOSX"))]
        if len(members) != 1:
            raise ValueError(f"The archive must hold one file, not {len(members)}.")
        _check_size(members[0].file_size)
        return archive.open(members[0])


class _Bounded(io.RawIOBase):
    """A compressed file does not say how much it holds."""

    def __init__(self, stream: IO[bytes]):
        self.stream, self.size = stream, 0

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        data = self.stream.read(size)
        self.size += len(data)
        _check_size(self.size)
        return data


def _not_in(encoding: str) -> str:
    return f"is not {encoding} text. Name the encoding, such as --encoding cp1252 or --encoding utf-16."


def _head(path: Path, encoding: str) -> list[str]:
    _check_size(path.stat().st_size)
    with _open(path) as stream:
        data = stream.read(_HEAD_BYTES)
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(data).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise ValueError(f"Line {len(data[: error.start + 1].splitlines())} {_not_in(encoding)}") from error
    if "\0" in text[:1000]:
        raise ValueError(f"Line 1 {_not_in(encoding)}")
    if not text or text.isspace():
        raise ValueError("The file is empty.")
    return list(islice(io.StringIO(text, newline=""), 4 * _HEAD_LINES))


def _records(lines: list[str], delimiter: str) -> list[tuple[list[str], int]]:
    """The first rows, each with the line that it ends on: a quoted cell may span several."""
    reader = csv.reader(lines, delimiter=delimiter)
    with suppress(csv.Error):
        return [(row, reader.line_num) for row in islice(reader, _HEAD_LINES)]
    return [([], 0)]


def _find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> tuple[int, tuple[int, int]]:
    """The first row with the most of the expected names and then the most cells, and those two counts."""
    expected = {name for role in ("timestamp", "segment", "target") for name in options.names_for(role)}
    cells = [[cell.strip().casefold() for cell in row if cell.strip()] for row in rows]
    # A row of values is no header for having a cell that says Y.
    names = [
        row if sum(map(bool, map(_VALUE.fullmatch, row))) == 0 or at == 0 or len(row) > len(cells[at - 1]) else []
        for at, row in enumerate(cells)
    ]
    scores = [(len(expected.intersection(own)), len(row)) for own, row in zip(names, cells, strict=True)]
    return scores.index(max(scores)), max(scores)


def _tidy(names: list[str], columns: list[pa.Array], lines: np.ndarray, delimiter: str) -> Cells:
    """Trim the cells, and leave out blank rows."""
    filled = np.zeros(len(lines), dtype=bool)
    for at in range(len(columns)):  # in place, so that a large file is never held twice
        columns[at] = pc.utf8_trim_whitespace(columns[at].combine_chunks())
        filled |= pc.binary_length(columns[at]).to_numpy() > 0
    if not filled.any():
        raise ValueError("There are no rows below the header.")
    for at in range(0 if filled.all() else len(columns)):
        columns[at] = columns[at].filter(filled)
    return Cells([re.sub(r"\s*[\r\n]\s*", " ", name.strip()) for name in names], columns, lines[filled], delimiter)
