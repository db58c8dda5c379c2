"""The report of a comparison."""

from typing import TYPE_CHECKING

from tsselect.report.pages import Details, picture, render, settings_table, table
from tsselect.report.text import summary_table
from tsselect.selectors.page import count, reasons

if TYPE_CHECKING:
    from tsselect.backtest.comparison import Comparison


def comparison_page(comparison: "Comparison") -> str:
    metric, best = comparison.metrics[0], comparison.recommended
    latest = {name: folds[-1] for name, folds in comparison.selections.items() if folds[-1] is not None}
    others = {name: folds[-1] for name, folds in list(comparison.features.items())[1:] if name not in latest}
    kept = [Details(f"{name}: {count(found)}", reasons(found), name == best) for name, found in latest.items()]
    kept += [
        Details(f"{name}: {len(names)} features", [", ".join(names)], False) for name, names in others.items() if names
    ]
    plan = None if best is None else comparison.results[best][-1].plan
    sections = {
        "Read this first": comparison.notes,
        "Forecasts against actuals": [picture(comparison.plot("forecasts"), "Forecasts against actuals")],
        "Error by step": [picture(comparison.plot("steps"), "Error by step of the horizon")],
        "What each feature means": []
        if plan is None
        else [
            f"The features of {best} in the last fold. {plan.references[0].sentence(plan.frequency)}",
            table(plan.describe()[["description"]]),
        ],
        "Error and runtime": [
            comparison.verdict,
            table(summary_table(comparison.summary, comparison.metrics)),
            f"Change is in {metric} against all features. Its interval allows for folds that are alike, and holds for "
            "all arms at once. Seconds are totals. Rows are those that the model trained on. Stability is the mean "
            "overlap of two folds' features.",
            *(f"{name} failed. {error}" for name, error in comparison.errors.items()),
            picture(comparison.plot("runtime"), "Error against runtime"),
        ],
        "Change per segment": [
            picture(comparison.plot("segments"), "Change in error per segment"),
            Details(f"{metric} by segment", [table(comparison.by_segment)], False),
        ],
        "What was kept, and why": ["In the last fold.", *kept] if kept else [],
        "Relevance by segment": [
            Details(str(name), [picture(found.plot("heatmap"), "Relevance heatmap")], not at)
            for at, (name, found) in enumerate(latest.items())
        ],
        "Stability across folds": [picture(comparison.plot("stability"), "Share of folds that kept each feature")],
        "Data profile": [] if comparison.profile is None else [table(comparison.profile)],
        "Versions and settings": [settings_table(comparison.settings)],
    }
    return render("tsselect: backtest", comparison.advice, sections)
