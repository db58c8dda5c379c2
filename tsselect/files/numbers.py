"""Columns of text to numbers, however a spreadsheet wrote them."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tsselect.files.options import ReadOptions

EXACT_INTEGERS = 2**53  # the largest that a float holds
_MISSING = ["NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "None", "#N/A", "<NA>", "\\N"]
_DASHES = ["-", "\u2013", "\u2014"]
_CURRENCIES = (
    "EUR|USD|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|TRY|BRL|MXN|ZAR|KRW|SGD|HKD"
    "|kr\\.?|zł|Kč|R\\$"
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
    columns: dict[str, pa.Array], lines: np.ndarray, delimiter: str, target: str | None, options: ReadOptions
) -> dict[str, Any]:
    """Numbers where most of a column is numbers, and categories elsewhere. `columns` is emptied on the way."""
    parsed: dict[str, Any] = {}
    written: dict[str, tuple[pa.Array, pa.Array]] = {}  # what depends on the decimal mark, with its original text
    needs_point = False
    for name in list(columns):
        text = columns.pop(name)
        values = _without(text, [*_MISSING, *_DASHES, *options.missing], options.zero)
        is_text = name in options.categorical or (name != target and _has_codes(values))
        plain = None if is_text else _as_plain_numbers(values)
        if plain is not None:
            parsed[name], sample = plain, values.drop_null()[:_SAMPLE]
            could_be_thousands = _share(sample, _number(",")) == 1 and pc.any(pc.match_substring(values, ".")).as_py()
            if could_be_thousands or (options.decimal == "," and _share(sample, "(?i)^(true|false)$") == 0):
                written[name] = (values, text)
            needs_point |= plain.dtype.kind == "f" and 0 < _share(sample, _number(".")) > _share(sample, _number(","))
        elif not is_text and (name == target or _share(_undecorated(values[: 50 * _SAMPLE]), _NUMBER_LIKE) >= 0.5):
            written[name] = (_undecorated(values), text)
        else:
            parsed[name] = _as_labels(_without(text, options.missing))
            continue
        _check_dashes(name, text, values, lines, options)
    if written.keys() - parsed.keys() or delimiter != "," or options.decimal == ",":
        decimal = options.decimal or _decimal_mark(
            {name: it[0] for name, it in written.items()}, lines, delimiter, needs_point
        )
        for name, (values, text) in written.items():
            if name not in parsed or decimal == ",":
                parsed[name] = _as_numbers(values, decimal, name, text, lines, name == target)
    return parsed


def _check_dashes(name: str, text: pa.Array, values: pa.Array, lines: np.ndarray, options: ReadOptions) -> None:
    """Accounting formats show every zero as a dash, so beside real zeros it can only mean missing."""
    dashes = [dash for dash in _DASHES if dash not in (*options.missing, *options.zero)]
    if not values.null_count or values.null_count == len(values) or not dashes:
        return
    at = _first(pc.is_in(_bare(text), pa.array(dashes)))
    if at >= 0 and not _share(values, r"^\D*0([.,]0*)?\D*$"):
        dash = _bare(text)[at].as_py()
        raise ValueError(
            f"Line {lines[at]}, column {name!r}: {dash!r} could mean zero, as in accounts, or a missing value. "
            f"Pass --zero={dash} or --missing={dash}."
        )


def _bare(text: pa.Array) -> pa.Array:
    """A dash without the currency sign that accounting formats leave beside it."""
    return pc.utf8_trim(text, " $€£")


def _without(text: pa.Array, missing: Any, zero: Any = ()) -> pa.Array:
    bare = _bare(text)
    text = pc.if_else(pc.is_in(bare, pa.array(zero)), "0", text) if zero else text
    is_missing = pc.or_(
        pc.is_in(text, pa.array(["", *missing])),
        pc.is_in(bare, pa.array([it for it in missing if it in _DASHES and it not in zero], pa.string())),
    )
    return pc.if_else(is_missing, None, text) if pc.any(is_missing).as_py() else text


def _share(values: pa.Array, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(values, pattern)).as_py() or 0.0


def _has_codes(values: pa.Array) -> bool:
    """Digits with leading zeros, or too many of them for any number type."""
    return _share(values[:_SAMPLE], r"^\d+$") == 1 and _share(values, r"^(0\d|\d{19})") > 0


def _as_plain_numbers(values: pa.Array) -> Any:
    for kind in (pa.int64(), pa.float64(), pa.bool_()):
        try:
            pc.cast(values[:_SAMPLE], kind)  # a failing cast still reads the whole column
            numbers = pc.cast(values, kind)
        except pa.ArrowInvalid:
            continue
        if kind == pa.int64() and numbers.null_count and (pc.max(pc.abs(numbers)).as_py() or 0) > EXACT_INTEGERS:
            return numbers.to_pandas(types_mapper={kind: pd.Int64Dtype()}.get).array
        return (pc.cast(numbers, pa.float64(), safe=False) if numbers.null_count else numbers).to_numpy(False)
    return None


def _undecorated(values: pa.Array) -> pa.Array:
    unit = re.search(
        rf"^(?:{_CURRENCIES})(?=\s)|(?<=[\d\s])(?:{_CURRENCIES})$", next(iter(values.drop_null()[:1].to_pylist()), "")
    )
    if unit:  # only the column's first currency: amounts in several are not one number
        values = pc.replace_substring(values, unit[0], "")
    for pattern, replacement in (
        (r"[\s\x{00a0}\x{202f}'\x{2019}]|\p{Sc}", ""),
        (r"\x{2212}", "-"),
        (r"^\((.*)\)$", r"-\1"),
        (r"^(.*\d)-$", r"-\1"),
    ):
        values = pc.replace_substring_regex(values, pattern, replacement)
    return values


def _as_labels(values: pa.Array) -> Any:
    return unescaped(values).dictionary_encode().to_pandas().array


def unescaped(values: pa.Array) -> pa.Array:
    """Undo the apostrophe that keeps a spreadsheet from reading text as a formula."""
    return pc.replace_substring_regex(values, r"^'([-=+@\t\r])", r"\1")


def _first(mask: pa.Array) -> int:
    return int(pc.index(mask, True).as_py())


def _decimal_mark(columns: Mapping[str, pa.Array], lines: np.ndarray, delimiter: str, needs_point: bool) -> str:
    """The mark that some value needs, given that 1,234 and 1.234 can each be read both ways."""
    needs, doubt = {".": int(needs_point), ",": 0}, None
    for name, values in columns.items():
        point, comma = (pc.match_substring_regex(values, _number(mark)) for mark in ".,")
        needs["."] += pc.sum(pc.and_not(point, comma)).as_py() or 0
        needs[","] += pc.sum(pc.and_not(comma, point)).as_py() or 0
        # A point is in doubt only where commas are free to be decimal marks, and among whole numbers.
        marks = "[.,]" if delimiter != "," and _share(values, r"^[-+]?\d+$") else ","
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
