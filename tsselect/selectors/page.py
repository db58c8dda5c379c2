"""The report of a selection."""

from typing import TYPE_CHECKING, Any

from tsselect.report.pages import picture, render, settings_table, table

if TYPE_CHECKING:
    from tsselect.selectors.selection import Selection


def selection_page(selection: "Selection") -> str:
    sections = {
        "What was kept, and why": [*reasons(selection), "Whether this helps a forecast takes a backtest: see compare."],
        "Relevance by segment": [picture(selection.plot("heatmap"), "Relevance heatmap")],
        "Versions and settings": [settings_table(selection.settings)],
    }
    return render("tsselect: selection", f"{selection.method} kept {count(selection)}.", sections)


def count(selection: "Selection") -> str:
    return f"{len(selection.kept)} of {len(selection.to_frame())} features"


def reasons(selection: "Selection") -> list[Any]:
    notes = [selection.note] if selection.note else []
    return [*notes, table(selection.to_frame()), picture(selection.plot(), "How the features were chosen")]
