"""A table as columns of text, with the line that each row came from, and how a CSV file becomes one."""

import codecs
import csv
import io
import lzma
import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from tsselect.files.doubts import Doubt
from tsselect.files.headers import HEAD_ROWS, find_header, is_footnote, is_value
from tsselect.files.options import MAX_TEXT_BYTES, ReadOptions

_DELIMITERS = ",;\t|"
_HEAD_BYTES = 2**22
_PACKED_BESIDE_DATA = re.compile(r"^__MACOSX|metadata|readme", re.IGNORECASE)


@dataclass
class Cells:
    names: list[str]
    columns: list[pa.Array]
    lines: np.ndarray
    delimiter: str = ","
    typed: dict[int, np.ndarray] = field(default_factory=dict)  # by column, the cells that a sheet holds as numbers


def read_csv(path: Path, options: ReadOptions) -> Cells:
    comments, lines = _head(path, options.encoding)
    splits = {mark: _records(lines, mark) for mark in _DELIMITERS}
    headers = {mark: find_header([row for row, _ in rows], options) for mark, rows in splits.items()}
    delimiter = max(headers, key=lambda mark: (headers[mark].keys, headers[mark].width))
    header = headers[delimiter]
    names, skipped = splits[delimiter][header.row]
    if header.is_absent:
        names = [""] * len(names)
        skipped -= 1
    if len(lines) == skipped:
        raise ValueError("There are no rows below the header.")
    skipped += comments
    uneven = _UnevenRows(delimiter)
    try:
        columns = _read_columns(path, options.encoding, len(names), skipped, uneven)
    except (pa.ArrowInvalid, UnicodeError) as error:
        if uneven.broken is not None:
            raise _wrong_width(uneven.broken, len(names), delimiter) from error
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            line = re.search(r"Row #(\d+)", str(error))
            raise _wrong_encoding(f"Line {line[1]}" if line else "A line", options.encoding) from error
        raise
    numbers = skipped + np.arange(1, len(columns[0]) + len(uneven.skipped) + 1)
    numbers = np.setdiff1d(numbers, uneven.skipped, assume_unique=True)
    if uneven.footnote is not None:
        below = np.flatnonzero(numbers > uneven.footnote.number)
        if any(column.take(below).to_pandas().str.strip().any() for column in columns[1:]):
            raise _wrong_width(uneven.footnote, len(names), delimiter)
    return Cells(names, columns, numbers, delimiter)


def _read_columns(path: Path, encoding: str, count: int, skipped: int, uneven: "_UnevenRows") -> list[pa.Array]:
    keys = [str(position) for position in range(count)]
    # Threads would lose the line numbers.
    reading = arrow_csv.ReadOptions(
        use_threads=False, column_names=keys, skip_rows=skipped, encoding=encoding, block_size=2**23
    )
    parsing = arrow_csv.ParseOptions(
        delimiter=uneven.delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=uneven
    )
    as_text = arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()))
    with _open(path) as stream:
        return arrow_csv.read_csv(_Bounded(stream), reading, parsing, as_text).columns


class _UnevenRows:
    """Rows of another width than the header's. Blank ones, comments and footnotes are skipped."""

    def __init__(self, delimiter: str):
        self.delimiter = delimiter
        self.skipped: list[int] = []
        self.footnote: Any = None  # the first, which no row of the table may follow
        self.broken: Any = None

    def __call__(self, row: Any) -> str:
        text = row.text.strip(f" \t{self.delimiter}")
        if text and not text.startswith("#"):
            fields = next(csv.reader([text], delimiter=self.delimiter))
            if any(map(is_value, fields)) or not is_footnote(text):
                self.broken = row
                return "error"
            self.footnote = self.footnote or row
        self.skipped.append(row.number)
        return "skip"


def _wrong_width(row: Any, width: int, delimiter: str) -> ValueError:
    return ValueError(
        f"Line {row.number} has {row.actual_columns} fields, but the header has {width}: {row.text[:60]!r}. "
        f"Remove the line, or put quotes around values that contain {delimiter!r}."
    )


def _wrong_encoding(line: str, encoding: str, is_wide: bool = False) -> Doubt:
    return Doubt(
        f"{line} is not {encoding} text. Name the encoding, such as --encoding cp1252 or --encoding utf-16.",
        encoding="utf-16" if is_wide else "cp1252",
    )


def _check_size(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise ValueError(
            f"The file holds over {MAX_TEXT_BYTES / 2**30:g} GiB, the limit for text. Convert it to Parquet."
        )


def _open(path: Path) -> IO[bytes]:
    ending = path.suffix.lower()
    if ending == ".xz":
        return lzma.open(path)
    if ending != ".zip":
        codec = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}.get(ending)
        return pa.input_stream(str(path), compression=codec)
    with zipfile.ZipFile(path) as archive:
        members = [item for item in archive.infolist() if not item.is_dir()]
        members = [item for item in members if not _PACKED_BESIDE_DATA.search(item.filename)] or members
        if len(members) != 1:
            raise ValueError(f"The archive must hold one file, not {len(members)}. Unpack the one to read.")
        _check_size(members[0].file_size)
        return archive.open(members[0])


class _Bounded(io.RawIOBase):
    """A compressed file does not say how much it holds."""

    def __init__(self, stream: IO[bytes]):
        self.stream = stream
        self.size = 0

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        data = self.stream.read(size)
        self.size += len(data)
        _check_size(self.size)
        return data


def _head(path: Path, encoding: str) -> tuple[int, list[str]]:
    """The number of comment lines at the top, and the lines after them. The last comment may be the header."""
    _check_size(path.stat().st_size)
    with _open(path) as stream:
        data = stream.read(_HEAD_BYTES)
    is_wide = b"\0" in data[:100]
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(data).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise _wrong_encoding(f"Line {len(data[: error.start + 1].splitlines())}", encoding, is_wide) from error
    if "\0" in text.partition("\n")[0]:
        raise _wrong_encoding("Line 1", encoding, is_wide)
    if not text or text.isspace():
        raise ValueError("The file is empty.")
    comments = 0
    for number, line in enumerate(io.StringIO(text, newline="")):
        if line.startswith(("#", '"#')) and not re.match(r"#\d+[,;\t|]", line):  # #12 is an order's number
            comments = number
        elif line.strip():
            break
    return comments, list(islice(io.StringIO(text, newline=""), comments, comments + 4 * HEAD_ROWS))


def _records(lines: list[str], delimiter: str) -> list[tuple[list[str], int]]:
    """The first rows, each with the line that it ends on: a quoted cell may span several."""
    reader = csv.reader(lines, delimiter=delimiter)
    with suppress(csv.Error):
        return [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]
    return [([], 0)]
