"""Which of a file's first rows is its header, below titles, notes and comments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tsselect.files.dates import is_date, is_year
from tsselect.files.options import ReadOptions, folded

HEAD_ROWS = 100
_NUMBER = re.compile(r"[-+]?[\d.,]*\d")


@dataclass(frozen=True)
class Header:
    row: int
    keys: int  # how many of its names are those of key columns
    width: int
    has_values_below: bool
    is_absent: bool  # the table starts with its values, in this row


def is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or is_date(cell)


def is_footnote(line: str) -> bool:
    """Words, and not a date, which is a row of the future, nor what is left of a row that was cut short."""
    has_words = re.search(r"[^\W\d]{3}(:|\W.*[^\W\d]{3})", line)
    return not is_date(line) and bool(has_words or not re.search(r"\d", line))


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> Header:
    """The row with the most names of key columns, and then with the most cells."""
    cells = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    has_values = [any(map(is_value, row)) for row in cells]
    key_names = options.key_names()
    scores = []
    for at, row in enumerate(cells):
        is_above_values = any(has_values[at + 1 : at + 2])
        keys = len(key_names.intersection(map(folded, row)))
        if has_values[at] and at > 0 and len(row) <= len(cells[at - 1]):
            keys = 0  # a row of values is no header for having a cell that says Y
        width = len(row)
        if row and is_above_values:  # pandas, R and statistical offices leave the first columns unnamed
            width += max(0, _indent(rows[at]) - _indent(rows[at + 1]))
        if row and row[0].startswith("#") and not is_above_values and not keys:
            width = 0  # a comment
        scores.append((keys, width))
    best_keys, best_width = max(scores)
    # Below a row that starts with a date the table has begun, whatever words follow.
    begun = next((at for at, row in enumerate(cells) if len(row) > 1 and is_date(row[0])), len(cells))
    candidates = [at for at, score in enumerate(scores) if score == (best_keys, best_width)]
    at = _among_equals([at for at in candidates if at <= begun] or candidates, has_values)
    is_absent = _is_first_record(cells[at]) and best_width == len(cells[at])
    return Header(at, best_keys, best_width, any(has_values[at + 1 :]), is_absent)


def _among_equals(candidates: list[int], has_values: list[bool]) -> int:
    """Notes such as "Source, a survey" are as wide as a table of two columns, whose header is the last to start."""
    worded = [at for at in candidates if not has_values[at]]
    starts = [at for at in worded if at - 1 not in worded and sum(has_values[at:]) > sum(has_values[:at])]
    return starts[-1] if starts else candidates[0]


def _indent(row: Sequence[str]) -> int:
    return next(at for at, cell in enumerate(row) if cell.strip())


def _is_first_record(row: list[str]) -> bool:
    """A date or a year, and then numbers. A header of periods would have only dates or years."""
    is_period = [is_date(cell) or is_year(cell) for cell in row]
    return len(row) > 1 and is_period[0] and not all(is_period) and all(map(is_value, row))
