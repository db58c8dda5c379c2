"""Columns of text to numbers, however a spreadsheet wrote them."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tsselect.files.options import ReadOptions

_MISSING = (
    "NA",
    "N/A",
    "n/a",
    "na",
    "NaN",
    "nan",
    "NULL",
    "null",
    "None",
    "#N/A",
    "<NA>",
    "\\N",
    "-",
    "\u2013",
    "\u2014",
)
_NUMBER_LIKE = r"^[-+]?([.,]?\d[\d.,]*([eE][-+]?\d+)?%?|(?i:inf|infinity))$"
_SAMPLE = 200


def _grouped(mark: str) -> str:
    """Digits in thousands, or in Indian lakhs."""
    return rf"[1-9]\d{{0,2}}([{mark}]\d{{2,3}})*[{mark}]\d{{3}}"


def _number(decimal: str) -> str:
    group = "," if decimal == "." else "."
    return rf"^[-+]?((\d+|{_grouped(group)})?([{decimal}]\d*)?([eE][-+]?\d+)?%?|(?i:inf|infinity))$"


def parse_columns(
    columns: Mapping[str, pa.Array], lines: np.ndarray, delimiter: str, target: str | None, options: ReadOptions
) -> dict[str, Any]:
    """Numbers where most of a column is numbers, and categories elsewhere."""
    parsed: dict[str, Any] = {}
    written: dict[str, pa.Array] = {}
    for name, text in columns.items():
        values = _without(text, [*_MISSING, *options.missing])
        is_text = name in options.categorical or (name != target and _has_padded_codes(values))
        plain = None if is_text else _as_plain_numbers(values)
        if plain is not None:
            parsed[name] = plain
            if _share(values.drop_null()[:_SAMPLE], "(?i)^(true|false)$") == 0:
                written[name] = values
        elif not is_text and (name == target or _share(_undecorated(values), _NUMBER_LIKE) >= 0.5):
            written[name] = _undecorated(values)
        else:
            parsed[name] = _as_labels(_without(text, options.missing), name in options.categorical)
    if written.keys() - parsed.keys() or delimiter == ";" or options.decimal == ",":
        decimal = options.decimal or _decimal_mark(written, lines, delimiter)
        for name, values in written.items():
            if name not in parsed or decimal == ",":
                parsed[name] = _as_numbers(values, decimal, name, columns[name], lines, name == target)
    return {name: parsed[name] for name in columns}


def _without(text: pa.Array, missing: Any) -> pa.Array:
    return pc.if_else(pc.is_in(text, pa.array(["", *missing])), None, text)


def _share(values: pa.Array, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(values, pattern)).as_py() or 0.0


def _has_padded_codes(values: pa.Array) -> bool:
    return _share(values[:_SAMPLE], r"^\d+$") == 1 and _share(values, r"^0\d") > 0


def _as_plain_numbers(values: pa.Array) -> np.ndarray | None:
    for kind in (pa.int64(), pa.float64(), pa.bool_()):
        try:
            pc.cast(values[:_SAMPLE], kind)  # a failing cast still reads the whole column
            numbers = pc.cast(values, kind)
        except pa.ArrowInvalid:
            continue
        return (pc.cast(numbers, pa.float64(), safe=False) if numbers.null_count else numbers).to_numpy(False)
    return None


def _undecorated(values: pa.Array) -> pa.Array:
    for pattern, replacement in (
        (r"[\s\x{00a0}\x{202f}'\x{2019}]|\p{Sc}", ""),
        (r"\x{2212}", "-"),
        (r"^\((.*)\)$", r"-\1"),
        (r"^(.*\d)-$", r"-\1"),
    ):
        values = pc.replace_substring_regex(values, pattern, replacement)
    return values


def _as_labels(values: pa.Array, is_forced: bool) -> Any:
    labels = unescaped(values).dictionary_encode().to_pandas()
    if not is_forced and _share(values, r"^\d{4}-\d\d-\d\d([ T][\d:.]+)?$") == 1:
        dates = pd.to_datetime(labels.astype(object), format="ISO8601", errors="coerce")
        return dates.array if dates.count() == labels.count() else labels.array
    return labels.array


def unescaped(values: pa.Array) -> pa.Array:
    """Undo the apostrophe that keeps a spreadsheet from reading text as a formula."""
    return pc.replace_substring_regex(values, r"^'([-=+@\t\r])", r"\1")


def _first(mask: pa.Array) -> int:
    return int(pc.index(mask, True).as_py())


def _decimal_mark(columns: Mapping[str, pa.Array], lines: np.ndarray, delimiter: str) -> str:
    """The mark that some value needs, given that 1,234 and 1.234 can each be read both ways."""
    needs, doubt = dict.fromkeys(".,", 0), None
    for name, values in columns.items():
        point, comma = (pc.match_substring_regex(values, _number(mark)) for mark in ".,")
        needs["."] += pc.sum(pc.and_not(point, comma)).as_py() or 0
        needs[","] += pc.sum(pc.and_not(comma, point)).as_py() or 0
        # A point is in doubt only in the dialect of decimal commas, and among whole numbers.
        marks = "[.,]" if delimiter == ";" and _share(values, r"^[-+]?\d+$") else ","
        at = _first(pc.and_(pc.and_(point, comma), pc.match_substring_regex(values, marks)))
        doubt = doubt or (at >= 0 and f"Line {lines[at]}, column {name!r}: {values[at].as_py()!r}") or None
    if doubt and not any(needs.values()):
        raise ValueError(f"{doubt} could have decimals or thousands. Name the decimal mark: --decimal , or --decimal .")
    return max(needs, key=needs.__getitem__)


def _as_numbers(
    values: pa.Array, decimal: str, name: str, original: pa.Array, lines: np.ndarray, is_target: bool
) -> np.ndarray:
    is_number = pc.and_(*(pc.match_substring_regex(values, pattern) for pattern in (_NUMBER_LIKE, _number(decimal))))
    at = _first(pc.invert(is_number))
    if at >= 0:
        word = original[at].as_py()
        if re.match(_NUMBER_LIKE, values[at].as_py()):
            advice = f"is not a number with the decimal mark {decimal!r}. Correct it, or name the mark with --decimal"
        else:
            advice = f"is not a number. If it means that the value is missing, pass --missing {word!r}"
        other = "" if is_target else f"; if the column holds labels, pass --categorical {name!r}"
        raise ValueError(f"Line {lines[at]}, column {name!r}: {word!r} {advice}{other}.")
    digits = pc.replace_substring(pc.replace_substring(values, "," if decimal == "." else ".", ""), ",", ".")
    return pc.cast(pc.replace_substring(digits, "%", "e-2"), pa.float64()).to_numpy(False)
