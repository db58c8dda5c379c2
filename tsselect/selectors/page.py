"""The report of a selection."""

from typing import Any, Protocol

import pandas as pd

from tsselect.report.pages import picture, render, settings_table, table


class Reported(Protocol):
    """What the page reads of a `Selection`."""

    @property
    def method(self) -> str: ...

    @property
    def note(self) -> str: ...

    @property
    def kept(self) -> list[str]: ...

    @property
    def settings(self) -> dict[str, str]: ...

    def to_frame(self) -> pd.DataFrame: ...

    def plot(self, kind: str | None = None) -> Any: ...


def selection_page(selection: Reported) -> str:
    sections = {
        "What was kept, and why": [*reasons(selection), "Whether this helps a forecast takes a backtest: see compare."],
        "Relevance by segment": [picture(selection.plot("heatmap"), "Relevance heatmap")],
        "Versions and settings": [settings_table(selection.settings)],
    }
    return render("tsselect: selection", f"{selection.method} kept {count(selection)}.", sections)


def count(selection: Reported) -> str:
    return f"{len(selection.kept)} of {len(selection.to_frame())} features"


def reasons(selection: Reported) -> list[Any]:
    notes = [selection.note] if selection.note else []
    return [*notes, table(selection.to_frame()), picture(selection.plot(), "How the features were chosen")]
