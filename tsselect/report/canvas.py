"""The look of all plots, and labels that show users' names as they typed them."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE = "#2a6fb0"
ORANGE = "#d9822b"
GREY = "#b8bec6"
INK = "#22262b"
SERIES = ("#7a828c", "#2a6fb0", "#d9822b", "#2f9e6e", "#b5487f", "#7a5cc2", "#a8932a", "#3aa6b9", "#c4443c")
LONGEST_LABEL = 60
MOST_TICKS = 50


def panels(count: int, columns: int, size: tuple[float, float], **options: Any) -> tuple[Figure, list[Axes]]:
    """`size` is that of one panel."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure, grid = plt.subplots(
        rows, columns, figsize=(size[0] * columns, size[1] * rows), squeeze=False, layout="constrained", **options
    )
    axes = list(grid.flat)
    for unused in axes[count:]:
        unused.remove()
    for ax in axes[:count]:
        ax.spines[["top", "right"]].set_visible(False)
        ax.set_axisbelow(True)
    return figure, axes[:count]


def label(name: object) -> str:
    """The name itself, unless it is as long as the ones that ETNA makes from a transform's arguments."""
    text = str(name)
    if len(text) > LONGEST_LABEL:
        text = re.sub(r"\w+ = (False|None|\(\)), ", "", text).replace(" = ", "=").replace(", )", ")")
    half = LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def set_title(ax: Axes, text: str) -> None:
    ax.set_title(text, parse_math=False, fontsize=11)


def set_ticks(ax: Axes, axis: str, names: Sequence[object], most: int = MOST_TICKS) -> None:
    """Name every position, or evenly spaced ones if there are more than `most`."""
    positions = np.arange(0, len(names), max(1, math.ceil(len(names) / most)))
    labels = [label(names[position]) for position in positions]
    if axis == "x":
        ax.set_xticks(positions, labels, parse_math=False, fontsize=8, rotation=60, ha="right", rotation_mode="anchor")
    else:
        ax.set_yticks(positions, labels, parse_math=False, fontsize=9)


def add_legend(figure: Figure, handles: Sequence[Any], names: Iterable[object], columns: int = 4) -> None:
    # Matplotlib hides a label that starts with "_", so the texts are set afterwards.
    legend = figure.legend(
        handles, ["label"] * len(handles), loc="outside lower center", ncols=min(len(handles), columns), frameon=False
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=label(name), parse_math=False)


def draw_bars(ax: Axes, names: Sequence[object], values: Any, colours: Any) -> None:
    """Horizontal bars, the first on top."""
    ax.barh(np.arange(len(names)), values, color=colours, height=0.75)
    set_ticks(ax, "y", names, most=max(1, len(names)))
    ax.set_ylim(max(1, len(names)) - 0.4, -0.6)
    ax.grid(axis="x", alpha=0.3)


def bars_height(count: int) -> float:
    return max(2.5, 1.2 + 0.21 * count)
