"""The report of a comparison, for someone who has not read the docs: the findings first, and the details last."""

from typing import Any

import pandas as pd

from tsselect.backtest import figures, wording
from tsselect.backtest.findings import Findings
from tsselect.backtest.levels import whole_intervals
from tsselect.backtest.metrics import PINBALL, coverage_name
from tsselect.backtest.names import BASELINE
from tsselect.features.plan import FeaturePlan
from tsselect.report.pages import Details, gallery, main_table, picture, render, settings_table, table
from tsselect.report.text import number, summary_table
from tsselect.selectors.page import count, reasons

_MOST_EFFECTS = 20
_NARROW_INCHES = 6
_FINE_SHARE = 0.1  # below it, a percentage gets a decimal


def comparison_page(found: Findings) -> str:
    plan = None if found.recommended is None else found.results[found.recommended][-1].plan
    descriptions = pd.Series(found.descriptions, name="what it is").rename(found.labels).rename_axis("method")
    sections = {
        "Read this first": found.notes,
        "How the methods compare": _methods(found),
        "What each method is": [table(descriptions.to_frame())],
        "Forecasts against actuals": _forecasts(found),
        "Totals and bias": _totals(found),
        "Do the quantiles hold?": _calibration(found),
        "Error by step": [
            "How the error grows as a forecast reaches further ahead.",
            gallery([figures.steps(found)], "Error by step of the horizon"),
        ],
        "What moves the forecast": _effects(found, plan),
        "What each feature means": _features(found, plan),
        "Details": _details(found, plan),
    }
    return render("tsselect: backtest", found.advice, sections)


def _methods(found: Findings) -> list[Any]:
    metric, summary, naive = found.metrics[0], found.summary, found.best_naive
    baseline, means = found.labels[BASELINE], summary[metric].astype(float)
    columns = {metric: means.map(number)}
    if naive is not None:
        columns[f"against {naive}"] = _changes(found, means.drop(naive) - means[naive], means[naive])
    low, high = (_changes(found, summary[name], means[BASELINE]) for name in ("change_low", "change_high"))
    columns[f"against {baseline}"] = _changes(found, summary["change"], means[BASELINE])
    columns["95% range"] = (low + " to " + high).where(low != "", "")
    columns["verdict"] = summary["verdict"]
    columns["features"] = summary["n_features"].map(lambda value: number(float(value), ".0f") if value else "")
    rows = pd.DataFrame(columns, summary.index).rename(found.labels).rename_axis("method")
    recommended = found.labels.get(found.recommended or "")
    best = {False: "Lower is better.", True: "Higher is better.", None: "Zero is best."}[found.greater_is_better]
    meaning = f"{metric} is {found.meanings[metric]}. " if metric in found.meanings else f"The measure is {metric}. "
    return [
        f"{_test(found)} {meaning}{best}",
        main_table(rows, recommended),
        f"{found.verdict} The range and the verdict are against {wording.named(baseline)}: a difference is clear "
        "if its range leaves out zero.",
        *(f"{found.labels[name]} failed. {error}" for name, error in found.errors.items()),
    ]


def _test(found: Findings) -> str:
    tested = found.results[found.best_naive or BASELINE]
    first, last = (_time(tested[fold].forecast.index[step]) for fold, step in ((0, 0), (-1, -1)))
    times = "once" if len(tested) == 1 else f"{len(tested)} times (the folds)"
    return (
        f"Each method forecast {found.actuals.shape[1]:,} series {found.reach} ahead, {times}, between {first} and "
        f"{last}, from only what was known before."
    )


def _time(stamp: Any) -> str:
    is_date = isinstance(stamp, pd.Timestamp) and stamp == stamp.normalize()
    return str(stamp.date() if is_date else stamp)


def _changes(found: Findings, changes: pd.Series, reference: float) -> pd.Series:
    """As shares of an error, and else in the metric's own units."""
    if found.greater_is_better is False and reference > 0:
        return (changes.astype(float) / reference).map(_percent)
    return changes.astype(float).map(lambda value: number(value, "+.3g"))


def _percent(share: float) -> str:
    return number(share, "+.1%" if abs(share) < _FINE_SHARE else "+.0%")


def _forecasts(found: Findings) -> list[Any]:
    titles, arms = figures.typical_and_worst(found), figures.main_arms(found)
    panels = [figures.forecasts(found, {segment: title}, arms) for segment, title in titles.items()]
    return [gallery(panels, "Forecasts against actuals", keeps_titles=True)]


def _totals(found: Findings) -> list[Any]:
    totals = found.totals.drop(list(found.errors), errors="ignore")
    columns = {
        "total forecast": totals["forecast"].map(number),
        "actual total": totals["actual"].map(number),
        "bias": totals["bias"].map(_percent),
    }
    return [
        "The sums over all series and all folds. With a bias above zero, the forecasts add up to too much.",
        table(pd.DataFrame(columns).rename(found.labels).rename_axis("method")),
    ]


def _calibration(found: Findings) -> list[Any]:
    if found.calibration.empty:
        return []
    scores = found.summary.loc[list(found.calibration), found.quantile_metrics].astype(float)
    levels = whole_intervals(list(found.calibration.index))
    columns = {"pinball loss": scores[PINBALL.name].map(number)}
    for level in levels:
        shares = scores[coverage_name(level, levels)]
        columns[f"inside the {level:g}% interval"] = shares.map(lambda value: number(value, ".0%"))
    return [
        "An 80% interval should hold 80% of the actual values. The pinball loss also counts how wide it is; lower is "
        "better.",
        table(pd.DataFrame(columns).rename(found.labels).rename_axis("method")),
        "A 90% quantile should lie at or above 90% of the actual values, so each dot belongs on the dashed line. "
        "Counts with many zeros lie above it at the low quantiles.",
        gallery([figures.calibration(found)], "Calibration of the quantiles"),
    ]


def _effects(found: Findings, plan: FeaturePlan | None) -> list[Any]:
    if plan is None or (effects := plan.effects()).empty:
        return []
    figure = plan.plot_effects(_MOST_EFFECTS)
    figure.set_figwidth(_NARROW_INCHES)
    shown = effects["sentence"].iloc[:_MOST_EFFECTS]
    return [
        f"What {_recommended(found)} found in the last fold. Ranges hold with 95% confidence.",
        table(pd.DataFrame(index=pd.Index(shown, name="effect"))),
        picture(figure, "The effects, with their intervals"),
    ]


def _features(found: Findings, plan: FeaturePlan | None) -> list[Any]:
    if plan is None:
        return []
    described = plan.describe()["description"]
    rows = pd.DataFrame({"name in code": described.index}, pd.Index(described.to_numpy(), name="the model sees"))
    return [f"A feature is a number that the model is given. These are of {_recommended(found)}.", table(rows)]


def _recommended(found: Findings) -> str:
    name = found.recommended or BASELINE
    return wording.named(found.labels[name], name == BASELINE)


def _details(found: Findings, plan: FeaturePlan | None) -> list[Any]:
    metric = found.metrics[0]
    summary = summary_table(found.summary, found.metrics).drop(columns=["change", "95% interval", "verdict"])
    parts = {
        "Every measure, and the time taken": [
            table(summary.rename(found.labels).rename_axis("method")),
            "Seconds are totals. Rows are those that the model trained on. Stability is the mean overlap of two folds' "
            "features.",
            picture(figures.runtime(found), "Error against runtime"),
        ],
        f"{metric} by series": [
            picture(figures.segments(found), "Change in error per segment"),
            table(found.by_segment.rename(columns=found.labels)),
        ],
        **_kept(found),
    }
    if found.selections and len(found.origins) > 1:
        parts["Stability across folds"] = [picture(figures.stability(found), "Share of folds that kept each feature")]
    if plan is not None:
        parts["The simple forecast that the model corrects"] = [plan.references[0].sentence(plan.frequency)]
    if found.profile is not None:
        parts["Data profile"] = [table(found.profile)]
    parts["Versions and settings"] = [settings_table(found.settings)]
    return [Details(title, items, is_open=False) for title, items in parts.items()]


def _kept(found: Findings) -> dict[str, list[Any]]:
    """In the last fold. Plots are slow to draw, so only the recommended method has them."""
    parts = {}
    for name in found.features:
        last, label = found.results[name][-1], found.labels[name]
        if last.selection is not None:
            items: list[Any] = [table(last.selection.to_frame())]
            if name == found.recommended:
                items = [*reasons(last.selection), picture(last.selection.plot("heatmap"), "Relevance heatmap")]
            parts[f"What {label} kept, and why: {count(last.selection)}"] = items
        elif last.features and name != BASELINE:
            parts[f"The {len(last.features)} features of {label}"] = [", ".join(last.features)]
    return parts
