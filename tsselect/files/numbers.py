"""Columns of text to numbers, however a spreadsheet wrote them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tsselect.files.doubts import Doubt
from tsselect.files.options import ReadOptions

EXACT_INTEGERS = 2**53  # the largest that a float holds
_MISSING = ["NA", "N/A", "n/a", "na", "n.a.", "NaN", "nan", "NULL", "null", "None", "#N/A", "<NA>", "\\N"]
_MISSING += [".", "..", "...", "\u2026", ":", "?", "*", "**", "***", "****", "*****"]  # as statisticians write it
_DASHES = ["-", "\u2013", "\u2014"]
_CURRENCIES = (
    "EUR|USD|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|TRY|BRL|MXN|ZAR|KRW|SGD|HKD"
    "|kr\\.?|zł|Kč|R\\$"
)
_NUMBER_LIKE = r"^[-+]?([.,]?\d[\d.,]*([eE][-+]?\d+)?%?|(?i:inf|infinity))$"
_SAMPLE = 200
_MOST_WORDS = 5  # that are offered as meaning a missing value


@dataclass
class TextColumn:
    name: str
    text: pa.Array
    lines: np.ndarray
    is_typed: np.ndarray | None = None  # the cells that a sheet holds as numbers, which have a point in `text`

    def place(self, row: int) -> str:
        return f"Line {self.lines[row]}, column {self.name!r}"

    def as_written(self, values: pa.Array) -> pa.Array:
        """Only the cells that a person or a program spelt, whose decimal mark may be either."""
        return values if self.is_typed is None else pc.if_else(self.is_typed, None, values)

    def with_mark(self, values: pa.Array, decimal: str) -> pa.Array:
        if self.is_typed is None:
            return values
        return pc.if_else(self.is_typed, pc.replace_substring(values, ".", decimal), values)


def _number(decimal: str) -> str:
    """The pattern of a number with this mark, whose digits may be in thousands or in Indian lakhs."""
    group = "," if decimal == "." else "."
    grouped = rf"[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}}"
    return rf"^[-+]?((\d+|{grouped})?([{decimal}]\d*)?([eE][-+]?\d+)?%?|(?i:inf|infinity))$"


def parse_columns(
    columns: dict[str, TextColumn], delimiter: str, targets: Collection[str], options: ReadOptions
) -> dict[str, Any]:
    """Numbers where most of a column is numbers, and categories elsewhere. `columns` is emptied on the way."""
    parsed: dict[str, Any] = {}
    undecided: list[tuple[TextColumn, pa.Array]] = []  # what depends on the decimal mark
    needs_point = False
    for name in list(columns):
        column = columns.pop(name)
        values = _without(column.text, [*_MISSING, *_DASHES, *options.missing], options.zero)
        is_text = name in options.categorical or (name not in targets and _has_codes(values))
        plain = None if is_text else _as_plain_numbers(values)
        if plain is not None:
            parsed[name] = plain
            written = column.as_written(values)
            if _changes_with_a_comma(written, options.decimal):
                undecided.append((column, values))
            needs_point = needs_point or (plain.dtype.kind == "f" and _needs_point(written))
        elif not is_text and (name in targets or _is_mostly_numbers(values)):
            undecided.append((column, _undecorated(values)))
        else:
            parsed[name] = as_labels(_without(column.text, options.missing))
            continue
        _check_dashes(column, values, options)
    is_all_plain = all(column.name in parsed for column, _ in undecided)
    if is_all_plain and delimiter == "," and options.decimal != ",":
        return parsed
    decimal = options.decimal or _decimal_mark(undecided, delimiter, needs_point)
    for column, values in undecided:
        if column.name not in parsed or decimal == ",":
            parsed[column.name] = _as_numbers(column, values, decimal, column.name in targets)
    return parsed


def as_labels(values: pa.Array) -> Any:
    """Labels that look the same, but for a no-break space or how an accent is encoded, are one."""
    labels = unescaped(values).dictionary_encode().to_pandas().array
    written = labels.categories
    plain = written.str.normalize("NFC").str.replace("\u00a0", " ")
    if plain.is_unique:
        return labels
    codes, merged = pd.factorize(plain.where(plain.duplicated(keep=False), written))
    return pd.Categorical.from_codes(np.append(codes, -1)[labels.codes], merged)


def unescaped(values: pa.Array) -> pa.Array:
    """Undo the apostrophe that keeps a spreadsheet from reading text as a formula."""
    return pc.replace_substring_regex(values, r"^'([-=+@\t\r])", r"\1")


def _changes_with_a_comma(values: pa.Array, decimal: str | None) -> bool:
    """Whether numbers that can be read as they stand are others, or wrong, if the decimal mark is a comma."""
    sample = values.drop_null()[:_SAMPLE]
    if decimal == "," and len(sample):
        return _share(sample, "(?i)^(true|false)$") == 0
    return _share(sample, _number(",")) == 1 and pc.any(pc.match_substring(values, ".")).as_py()


def _needs_point(values: pa.Array) -> bool:
    sample = values.drop_null()[:_SAMPLE]
    return _share(sample, _number(".")) > _share(sample, _number(","))


def _is_mostly_numbers(values: pa.Array) -> bool:
    return _share(_undecorated(values[: 50 * _SAMPLE]), _NUMBER_LIKE) >= 0.5


def _check_dashes(column: TextColumn, values: pa.Array, options: ReadOptions) -> None:
    """Accounting formats show every zero as a dash, so beside real zeros it can only mean missing."""
    dashes = [dash for dash in _DASHES if dash not in (*options.missing, *options.zero)]
    if not values.null_count or values.null_count == len(values) or not dashes:
        return
    at = _first(pc.is_in(_bare(column.text), pa.array(dashes)))
    if at >= 0 and not _share(values, r"^\D*0([.,]0*)?\D*$"):
        dash = _bare(column.text)[at].as_py()
        raise Doubt(
            f"{column.place(at)}: {dash!r} could mean zero, as in accounts, or a missing value. "
            f"Pass --zero={dash} or --missing={dash}.",
            missing=[dash],
        )


def _bare(text: pa.Array) -> pa.Array:
    """A dash without the currency sign that accounting formats leave beside it."""
    return pc.utf8_trim(text, " $€£")


def _without(text: pa.Array, missing: Sequence[str], zero: Sequence[str] = ()) -> pa.Array:
    """Null for what is blank or means missing, and 0 for what means zero."""
    bare = _bare(text)
    if zero:
        text = pc.if_else(pc.is_in(bare, pa.array(zero)), "0", text)
    dashes = pa.array([word for word in missing if word in _DASHES and word not in zero], pa.string())
    is_missing = pc.or_(pc.is_in(text, pa.array(["", *missing])), pc.is_in(bare, dashes))
    return pc.if_else(is_missing, None, text) if pc.any(is_missing).as_py() else text


def _share(values: pa.Array, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(values, pattern)).as_py() or 0.0


def _first(mask: pa.Array) -> int:
    return int(pc.index(mask, True).as_py())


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
        if not numbers.null_count:
            return numbers.to_numpy(False)
        if kind == pa.int64() and (pc.max(pc.abs(numbers)).as_py() or 0) > EXACT_INTEGERS:
            return numbers.to_pandas(types_mapper={kind: pd.Int64Dtype()}.get).array
        return pc.cast(numbers, pa.float64(), safe=False).to_numpy(False)
    return None


def _undecorated(values: pa.Array) -> pa.Array:
    """Without a currency or unit, marks between thousands, and the minus signs of typesetters and accountants."""
    first = next(iter(values.drop_null()[:1].to_pylist()), "")
    currency = re.search(rf"^(?:{_CURRENCIES})(?=\s)|(?<=[\d\s])(?:{_CURRENCIES})$", first)
    if currency:  # only the column's first: amounts in several are not one number
        values = pc.replace_substring(values, currency[0], "")
    for pattern, replacement in (
        (r"[\s\x{00a0}\x{202f}'\x{2019}]|\p{Sc}", ""),
        (r"\x{2212}", "-"),
        (r"^\((.*)\)$", r"-\1"),
        (r"^(.*\d)-$", r"-\1"),
    ):
        values = pc.replace_substring_regex(values, pattern, replacement)
    return values


def _decimal_mark(columns: Sequence[tuple[TextColumn, pa.Array]], delimiter: str, needs_point: bool) -> str:
    """The mark that some value needs, given that 1,234 and 1.234 can each be read both ways."""
    needs = {".": int(needs_point), ",": 0}
    doubts = []
    for column, values in columns:
        values = column.as_written(values)
        fits_point = pc.match_substring_regex(values, _number("."))
        fits_comma = pc.match_substring_regex(values, _number(","))
        needs["."] += pc.sum(pc.and_not(fits_point, fits_comma)).as_py() or 0
        needs[","] += pc.sum(pc.and_not(fits_comma, fits_point)).as_py() or 0
        # A point is in doubt only where commas are free to be decimal marks, and among whole numbers.
        has_whole_numbers = _share(values, r"^[-+]?\d+$") > 0
        marks = "[.,]" if delimiter != "," and has_whole_numbers else ","
        at = _first(pc.and_(pc.and_(fits_point, fits_comma), pc.match_substring_regex(values, marks)))
        if at >= 0:
            doubts.append(_decimal_doubt(column.place(at), values[at].as_py(), delimiter, has_whole_numbers))
    if doubts and not any(needs.values()):
        raise doubts[0]
    return max(needs, key=needs.__getitem__)


def _decimal_doubt(place: str, value: str, delimiter: str, has_whole_numbers: bool) -> Doubt:
    is_likely_thousands = has_whole_numbers or delimiter == ","
    return Doubt(
        f"{place}: {value!r} could have decimals or thousands. Name the decimal mark: --decimal , or --decimal .",
        decimal="." if is_likely_thousands and "," in value else ",",
    )


def _as_numbers(column: TextColumn, values: pa.Array, decimal: str, is_target: bool) -> np.ndarray:
    values = column.with_mark(values, decimal)
    is_number_like = pc.match_substring_regex(values, _NUMBER_LIKE)
    is_wrong = pc.invert(pc.and_(is_number_like, pc.match_substring_regex(values, _number(decimal))))
    at = _first(is_wrong)
    if at < 0:
        digits = pc.replace_substring(values, "," if decimal == "." else ".", "")
        digits = pc.replace_substring(digits, ",", ".")
        return pc.cast(pc.replace_substring(digits, "%", "e-2"), pa.float64()).to_numpy(False)
    word = column.text[at].as_py()
    if is_number_like[at].as_py():
        advice = f"is not a number with the decimal mark {decimal!r}. Correct it, or name the mark with --decimal"
    else:
        advice = f"is not a number. Correct it or, if it means that the value is missing, pass --missing {word!r}"
    if not is_target:
        advice += f"; if the column holds labels, pass --categorical {column.name!r}"
    message = f"{column.place(at)}: {word!r} {advice}."
    words = pc.unique(column.text.filter(is_wrong))[: _MOST_WORDS + 1].to_pylist()
    has_digits = any(re.search(r"\d", word) and not word.startswith("#") for word in words)
    if len(words) <= _MOST_WORDS and not has_digits:
        raise Doubt(message, missing=words)
    if len(words) > _MOST_WORDS and not is_target:
        raise Doubt(message, categorical=[column.name])
    raise ValueError(message)
