"""Self-contained HTML reports: no scripts, nothing fetched, and every name escaped."""

import base64
import html
import io
import os
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from tsselect._utils.writing import write_text
from tsselect.report.text import number, summary_table

MOST_ROWS = 1_000
_DPI = 110


@dataclass
class _Table:
    header: list[str]
    body: list[list[str]]
    left_out: int


@dataclass
class _Picture:
    png: str
    width: int
    description: str


@dataclass
class _Fold:
    title: str
    items: list[Any]
    is_open: bool


def comparison_page(comparison: Any, path: str | os.PathLike[str] | None) -> str:
    metric = comparison.metrics[0]
    latest = {name: folds[-1] for name, folds in comparison.selections.items() if folds[-1] is not None}
    others = {name: folds[-1] for name, folds in list(comparison.features.items())[1:] if name not in latest}
    kept = [
        _Fold(f"{name}: {_count(found)}", _reasons(found), not at) for at, (name, found) in enumerate(latest.items())
    ]
    kept += [
        _Fold(f"{name}: {len(names)} features", [", ".join(names)], False) for name, names in others.items() if names
    ]
    sections = {
        "Error and runtime": [
            _table(summary_table(comparison.summary, comparison.metrics)),
            f"Change is in {metric} against all features, with a t-interval over the folds. Seconds are totals. "
            "Rows are those that the model trained on. Stability is the mean overlap of two folds' features.",
            *(f"{name} failed. {error}" for name, error in comparison.errors.items()),
            _picture(comparison.plot("runtime"), "Error against runtime"),
        ],
        "Change per segment": [
            _picture(comparison.plot("segments"), "Change in error per segment"),
            _Fold(f"{metric} by segment", [_table(comparison.by_segment)], False),
        ],
        "What was kept, and why": ["In the last fold.", *kept] if kept else [],
        "Relevance by segment": [
            _Fold(str(name), [_picture(found.plot("heatmap"), "Relevance heatmap")], not at)
            for at, (name, found) in enumerate(latest.items())
        ],
        "Stability across folds": [_picture(comparison.plot("stability"), "Share of folds that kept each feature")],
        "Forecasts against actuals": [_picture(comparison.plot("forecasts"), "Forecasts against actuals")],
        "Data profile": [] if comparison.profile is None else [_table(comparison.profile)],
        "Versions and settings": [_settings(comparison.settings)],
    }
    return _render("tsselect: did selection help?", comparison.verdict, sections, path)


def selection_page(selection: Any, path: str | os.PathLike[str] | None) -> str:
    sections = {
        "What was kept, and why": [
            *_reasons(selection),
            "Whether this helps a forecast takes a backtest: see compare.",
        ],
        "Relevance by segment": [_picture(selection.plot("heatmap"), "Relevance heatmap")],
        "Versions and settings": [_settings(selection.settings)],
    }
    return _render("tsselect: selection", f"{selection.method} kept {_count(selection)}.", sections, path)


def framed(page: str) -> str:
    """For a notebook, whose own styles must be left alone."""
    return f'<iframe sandbox srcdoc="{html.escape(page)}" style="width: 100%; height: 720px; border: 0"></iframe>'


def _count(selection: Any) -> str:
    return f"{len(selection.kept)} of {len(selection.to_frame())} features"


def _reasons(selection: Any) -> list[Any]:
    notes = [selection.note] if selection.note else []
    return [*notes, _table(selection.to_frame()), _picture(selection.plot(), "How the features were chosen")]


def _settings(settings: dict[str, str]) -> _Table:
    return _Table(["setting", "value"], [list(item) for item in settings.items()], 0)


def _table(frame: pd.DataFrame) -> _Table:
    header = [str(name) for name in (frame.index.name or "", *frame.columns)]
    body = [[number(cell) for cell in row] for row in frame.iloc[:MOST_ROWS].itertuples()]
    return _Table(header, body, len(frame) - len(body))


def _picture(figure: Figure, description: str) -> _Picture:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=_DPI)
    plt.close(figure)
    return _Picture(base64.b64encode(png.getvalue()).decode(), round(figure.get_figwidth() * 90), description)


def _render(title: str, verdict: str, sections: dict[str, Any], path: str | os.PathLike[str] | None) -> str:
    template = jinja2.Template((files(__package__) / "page.html").read_text(encoding="utf-8"), autoescape=True)
    return write_text(template.render(title=title, verdict=verdict, sections=sections), path)
