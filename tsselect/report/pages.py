"""Self-contained HTML reports: no scripts, nothing fetched, and every name escaped."""

import base64
import html
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any

import jinja2
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from tsselect.report.text import number

MOST_ROWS = 1_000
_DPI = 110
_NARROW, _NARROW_AND_TALL = (5.4, 2.6), (5.4, 3.6)  # inches


@dataclass
class PageTable:
    header: list[str]
    body: list[list[str]]
    left_out: int = 0
    is_main: bool = False  # on a phone, each of its rows becomes a card
    marked: str | None = None  # the first cell of the row that is recommended


@dataclass
class Picture:
    png: str
    width: int
    description: str


@dataclass
class Gallery:
    """Small pictures, side by side where there is room, under one legend of names and colours."""

    pictures: list[Picture]
    legend: dict[str, str]


@dataclass
class Details:
    title: str
    items: list[Any]
    is_open: bool


def framed(page: str) -> str:
    """For a notebook, whose own styles must be left alone."""
    return f'<iframe sandbox srcdoc="{html.escape(page)}" style="width: 100%; height: 720px; border: 0"></iframe>'


def settings_table(settings: dict[str, str]) -> PageTable:
    return PageTable(["setting", "value"], [list(item) for item in settings.items()])


def table(frame: pd.DataFrame) -> PageTable:
    header = [str(name) for name in (frame.index.name or "", *frame.columns)]
    body = [[number(cell) for cell in row] for row in frame.iloc[:MOST_ROWS].itertuples()]
    return PageTable(header, body, len(frame) - len(body))


def main_table(frame: pd.DataFrame, marked: str | None) -> PageTable:
    return replace(table(frame), is_main=True, marked=marked)


def gallery(figures: Sequence[Figure], description: str, keeps_titles: bool = False) -> Gallery:
    """Narrow enough to be read on a phone. The legend becomes text, which can wrap."""
    colours = {}
    for figure in figures:
        for legend in figure.legends:
            for text, line in zip(legend.get_texts(), legend.get_lines(), strict=True):
                colours[text.get_text()] = to_hex(line.get_color())
        figure.legends.clear()
        figure.suptitle("").set_in_layout(False)
        if not keeps_titles:
            figure.axes[0].set_title("")
        figure.set_size_inches(_NARROW if keeps_titles else _NARROW_AND_TALL)
    return Gallery([picture(figure, description) for figure in figures], colours)


def picture(figure: Figure, description: str) -> Picture:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=_DPI)
    plt.close(figure)
    return Picture(base64.b64encode(png.getvalue()).decode(), round(figure.get_figwidth() * 90), description)


def render(title: str, verdict: str, sections: dict[str, Any]) -> str:
    template = jinja2.Template((files(__package__) / "page.html").read_text(encoding="utf-8"), autoescape=True)
    return template.render(title=title, verdict=verdict, sections=sections)
