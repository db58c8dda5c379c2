"""A plan's parts as plain data, and back."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from tsselect.effects.effects import Effects
from tsselect.features import families  # noqa: F401  (defines the kinds of feature that a file may name)
from tsselect.features.base import feature_from
from tsselect.features.bounds import Bounds
from tsselect.features.encoding import Input
from tsselect.features.newcomers import Newcomers
from tsselect.features.reference import Reference
from tsselect.features.sample import Column
from tsselect.panel.frames import Keys
from tsselect.panel.timeline import Frequency

FILE_FORMAT = "tsselect-plan"
FILE_VERSION = 2  # version 1 lacks some fields, whose defaults are what it meant


def to_document(fields: dict[str, Any]) -> dict[str, Any]:
    document = {"format": FILE_FORMAT, "version": FILE_VERSION, **fields}
    document["frequency"] = fields["frequency"].to_plain()
    document["keys"] = asdict(fields["keys"])
    document["columns"] = [vars(column) | {"feature": column.feature.to_dict()} for column in fields["columns"]]
    document["references"] = [reference.to_dict() for reference in fields["references"]]
    document["encodings"] = [asdict(column) for column in fields["encodings"]]
    document["bounds"] = asdict(fields["bounds"])
    document["causes"] = fields["causes"].to_dict()
    document["newcomers"] = asdict(fields["newcomers"])
    return document


def check_format(document: Any, source: str) -> None:
    if not isinstance(document, dict) or document.get("format") != FILE_FORMAT:
        raise ValueError(f"{source} is not a tsselect plan.")
    version = document.get("version")
    if version not in range(1, FILE_VERSION + 1):
        raise ValueError(
            f"{source} has format version {version}; this release reads up to {FILE_VERSION}. Upgrade tsselect."
        )


def from_document(document: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `FeaturePlan`."""
    fields = {name: value for name, value in document.items() if name not in ("format", "version")}
    fields["frequency"] = Frequency.from_plain(fields["frequency"])
    fields["keys"] = Keys(**fields["keys"])
    fields["columns"] = tuple(Column(**it | {"feature": feature_from(it["feature"])}) for it in fields["columns"])
    fields["references"] = tuple(map(Reference.from_dict, fields["references"]))
    fields["encodings"] = tuple(Input(**it) for it in fields["encodings"])
    for name, restored in _SINCE_VERSION_2.items():
        if name in fields:
            fields[name] = restored(fields[name])
    return fields


def _pairs(pairs: list[list[Any]]) -> tuple[tuple[Any, Any], ...]:
    return tuple((first, second) for first, second in pairs)


_SINCE_VERSION_2: dict[str, Callable[[Any], Any]] = {
    "bounds": lambda document: Bounds(**document),
    "causes": Effects.from_dict,
    "newcomers": Newcomers.from_dict,
    "signs": _pairs,
    "left_out": _pairs,
}
