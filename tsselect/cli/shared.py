"""From parsed arguments to the library's objects, and from results to the terminal."""

import json
import sys
import warnings
from argparse import Namespace
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

import tsselect
from tsselect._utils.warn import TSSelectWarning
from tsselect._utils.writing import replacing
from tsselect.cli.arguments import METHODS
from tsselect.files.options import ReadOptions, matching, own_spelling
from tsselect.report.text import printable


def read_options(arguments: Namespace) -> ReadOptions:
    names = {field.name for field in fields(ReadOptions)}
    return ReadOptions(**{name: value for name, value in vars(arguments).items() if name in names})


def build_selector(method: str, **wanted: Any) -> Any:
    """The method's selector, with those of `wanted` that are set and that it takes."""
    selector = getattr(tsselect, METHODS[method])()
    taken = selector.get_params(deep=False)
    return selector.set_params(**{name: value for name, value in wanted.items() if value is not None and name in taken})


def split_names(items: Sequence[str], whole: Collection[str] = ()) -> list[str]:
    """From a repeated option whose values may also be lists with commas, unless they are `whole` names."""
    names = []
    for item in items:
        names += [item] if matching(item, whole) else [part.strip() for part in item.split(",")]
    return names


def named_columns(items: Sequence[str], columns: Collection[str], option: str) -> list[str]:
    """The columns that a repeated option names, in any letter case."""
    return own_spelling(split_names(items, columns), columns, option)


def records(table: pd.DataFrame, index: bool = True) -> list[dict[str, Any]]:
    table = table.reset_index() if index else table.copy(deep=False)
    for name in table.select_dtypes("datetimetz"):  # pandas would write UTC, in which a local day starts on another
        table[name] = table[name].map(lambda time: time.isoformat(timespec="milliseconds"), na_action="ignore")
    return json.loads(table.to_json(orient="records", double_precision=15, date_format="iso"))


def print_lines(lines: Sequence[str]) -> None:
    """What must be read before the result."""
    if lines:
        print("\n".join(map(printable, lines)), end="\n\n")


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def tell(message: str) -> None:
    """Progress and notes, which must stay out of piped results."""
    print(printable(message), file=sys.stderr)


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """Our warnings, each once, for a report. They are still shown."""
    show, messages = warnings.showwarning, []

    def record(message: Any, category: type[Warning], *rest: Any, **more: Any) -> None:
        if issubclass(category, TSSelectWarning) and str(message) not in messages:
            messages.append(str(message))
        show(message, category, *rest, **more)

    with warnings.catch_warnings():
        warnings.showwarning = record
        yield messages


def draw_to_files() -> None:
    import matplotlib

    matplotlib.use("agg")


def save_figure(figure: Any, path: Path) -> None:
    import matplotlib.pyplot as plt

    with replacing(path) as draft:
        figure.savefig(draft, dpi=110, format=path.suffix[1:] or "png")
    plt.close(figure)


def comparison_document(comparison: Any, **more: Any) -> dict[str, Any]:
    features = {name: folds[-1] for name, folds in comparison.features.items()}
    found = {name: getattr(comparison, name) for name in ("notes", "advice", "verdict", "recommended")}
    return found | {"summary": records(comparison.summary), "features": features, **more}
