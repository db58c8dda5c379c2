"""Self-contained HTML reports: no scripts, nothing fetched, and every name escaped."""

import base64
import html
import io
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from tsselect.report.text import number

MOST_ROWS = 1_000
_DPI = 110


@dataclass
class Table:
    header: list[str]
    body: list[list[str]]
    left_out: int


@dataclass
class Picture:
    png: str
    width: int
    description: str


@dataclass
class Details:
    title: str
    items: list[Any]
    is_open: bool


def framed(page: str) -> str:
    """For a notebook, whose own styles must be left alone."""
    return f'<iframe sandbox srcdoc="{html.escape(page)}" style="width: 100%; height: 720px; border: 0"></iframe>'


def settings_table(settings: dict[str, str]) -> Table:
    return Table(["setting", "value"], [list(item) for item in settings.items()], 0)


def table(frame: pd.DataFrame) -> Table:
    header = [str(name) for name in (frame.index.name or "", *frame.columns)]
    body = [[number(cell) for cell in row] for row in frame.iloc[:MOST_ROWS].itertuples()]
    return Table(header, body, len(frame) - len(body))


def picture(figure: Figure, description: str) -> Picture:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=_DPI)
    plt.close(figure)
    return Picture(base64.b64encode(png.getvalue()).decode(), round(figure.get_figwidth() * 90), description)


def render(title: str, verdict: str, sections: dict[str, Any]) -> str:
    template = jinja2.Template((files(__package__) / "page.html").read_text(encoding="utf-8"), autoescape=True)
    return template.render(title=title, verdict=verdict, sections=sections)
