"""From parsed arguments to the library's objects, and from results to the terminal."""

import json
import sys
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

import tsselect
from tsselect._utils.writing import replacing
from tsselect.cli.arguments import METHODS
from tsselect.files.options import ReadOptions


def read_options(arguments: Namespace) -> ReadOptions:
    return ReadOptions(**{field.name: getattr(arguments, field.name) for field in fields(ReadOptions)})


def build_selector(method: str, **wanted: Any) -> Any:
    """The method's selector, with those of `wanted` that are set and that it takes."""
    selector = getattr(tsselect, METHODS[method])()
    taken = selector.get_params(deep=False)
    return selector.set_params(**{name: value for name, value in wanted.items() if value is not None and name in taken})


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.reset_index().to_json(orient="records", double_precision=15))


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def tell(message: str) -> None:
    """Progress and notes, which must stay out of piped results."""
    print(message, file=sys.stderr)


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
    return {"verdict": comparison.verdict, "summary": records(comparison.summary), "features": features, **more}
