"""The page of `tsselect forecast --report`, for someone who has not read the manual."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tsselect.features.origins import RowIndex
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.forecast.quantiles import Asked
from tsselect.panel.grid import Grid
from tsselect.report.canvas import BLUE, INK
from tsselect.report.forecast_plots import BAND, outlook
from tsselect.report.pages import Details, Gallery, main_table, picture, render, table
from tsselect.report.text import number

_OF_A_KIND, _MOST_EFFECTS, _MOST_OPEN_TOTALS = 4, 15, 40
_SHOWN_HORIZONS, _LEAST_SHOWN_STEPS = 4, 36


@dataclass
class Outlook:
    """A forecast of every segment, beside the history that leads up to it."""

    forecaster: DirectForecaster
    grid: Grid
    index: RowIndex
    forecast: np.ndarray  # at those rows
    level: float

    @cached_property
    def steps(self) -> int:
        return int(self.index.step.max())

    @cached_property
    def span(self) -> str:
        return self.forecaster.plan_.frequency.span(self.steps)

    def history(self, segment: int, origin: int) -> pd.Series:
        """The steps that a picture shows."""
        shown = max(_SHOWN_HORIZONS * self.steps, _LEAST_SHOWN_STEPS)
        ticks = np.arange(max(origin + 1 - shown, self.grid.starts[segment]), origin + 1)
        return pd.Series(self.grid.target[self.grid.cells(np.array(segment), ticks)], ticks, dtype=float)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """By segment's position: its origin, its mean over the last horizon and the next, and how odd the move is."""
        rows = pd.DataFrame({"origin": self.index.tick - self.index.step, "ahead": self.forecast})
        summary = rows.groupby(self.index.segment).agg({"origin": "first", "ahead": "mean"})
        histories = [self.history(segment, origin) for segment, origin in summary["origin"].items()]
        summary["before"] = [history.iloc[-self.steps :].mean() for history in histories]
        usual_move = np.array([history.std() for history in histories])
        oddness = abs(summary["ahead"] - summary["before"]) / usual_move
        summary["oddness"] = oddness.fillna(0).mask(summary["before"].isna(), np.inf)
        return summary


def forecast_page(found: Outlook, notes: list[str], totals: pd.DataFrame | None) -> str:
    sections: dict[str, list[Any]] = {"Read this first": notes, **_series_sections(found)}
    if totals is not None:
        sections["Totals"] = _totals(totals)
    sections["What moves it"] = _effects(found)
    sections["How it was made"] = _method(found)
    title = f"Forecast of {found.forecaster.plan_.keys.target}, in {len(found.summary):,} series"
    return render(title, _headline(found), sections)


def _headline(found: Outlook) -> str:
    summary, times = found.summary, _times(found.grid, np.unique(found.index.tick)).astype(str)
    when = f"For {times[0]}" if len(times) == 1 else f"From {times[0]} to {times[-1]}"
    unit = found.forecaster.plan_.frequency.span(1, "one ")
    if len(summary) > 1:
        unit = f"one series in {unit}"
    text = f"{when}, the average forecast for {unit} is {number(float(summary['ahead'].mean()))}."
    both = summary.dropna(subset="before")
    before, ahead = float(both["before"].mean()), float(both["ahead"].mean())
    if both.empty:
        return text
    if before <= 0 or ahead < 0:
        return f"{text} The average of the last {found.span} was {number(before)}."
    change = ahead / before - 1
    if round(change, 2) == 0:
        return f"{text} That is level with the last {found.span}."
    return f"{text} That is {abs(change):.0%} {'above' if change > 0 else 'below'} the last {found.span}."


def _series_sections(found: Outlook) -> dict[str, list[Any]]:
    summary = found.summary
    by_size = summary[["before", "ahead"]].abs().max(axis=1).sort_values(ascending=False, kind="stable").index
    band = f"The actual value should fall inside the shaded range about {found.level:g} times in 100."
    if len(summary) <= 2 * _OF_A_KIND:
        return {"History and forecast": [band, *_series(found, by_size)]}
    largest = by_size[:_OF_A_KIND]
    oddest = summary.drop(largest).nlargest(_OF_A_KIND, "oddness").index
    why = "Of the other series, these are forecast furthest from their recent values, for how much they usually vary."
    return {
        "The largest series": [band, *_series(found, largest)],
        "Worth a second look": [why, *_series(found, oddest)],
    }


def _series(found: Outlook, segments: pd.Index) -> list[Any]:
    """A picture of each, and a table."""
    grid, summary = found.grid, found.summary.loc[segments]
    index, asked = found.index[np.isin(found.index.segment, segments)], Asked.of(found.level)
    forecasts = pd.DataFrame(asked.columns(*found.forecaster.forecast_rows(grid, index, asked.shares)))
    forecasts.index = _times(grid, index.tick)
    names = [str(name) for name in grid.segments[segments]]
    if found.forecaster.plan_.keys.segment is None:
        names = [str(found.forecaster.plan_.keys.target)]
    pictures = []
    for name, (segment, origin) in zip(names, summary["origin"].items(), strict=True):
        history = found.history(segment, origin)
        history.index = _times(grid, history.index.to_numpy())
        figure = outlook(history, forecasts[index.segment == segment], name)
        pictures.append(picture(figure, f"History and forecast of {name}"))
    before, ahead = summary["before"], summary["ahead"]
    change = (ahead / before - 1).where((before > 0) & (ahead >= 0))
    columns = {
        f"average, last {found.span}": before,
        f"average, next {found.span}": ahead,
        "change": change.map(lambda share: number(share, "+.0%")),
    }
    averages = pd.DataFrame(columns).set_axis(pd.Index(names, name="series"))
    legend = {"actual": INK, "forecast": BLUE, f"{found.level:g}% range": BAND}
    return [Gallery(pictures, legend), main_table(averages, None)]


def _totals(totals: pd.DataFrame) -> list[Any]:
    times = totals.select_dtypes(["datetime", "datetimetz"])
    totals = totals.astype(dict.fromkeys(times, str)).set_index(totals.columns[0])
    listing = Details(f"{len(totals):,} totals", [table(totals)], len(totals) <= _MOST_OPEN_TOTALS)
    return ["Only the times that were forecast count, so the first and the last period may be partial.", listing]


def _effects(found: Outlook) -> list[Any]:
    plan = found.forecaster.plan_
    effects = plan.effects()
    if effects.empty:
        return ["No holiday or planned input was found to have a clear effect of its own."]
    intro = "These effects were measured on the history. Each is part of the forecast wherever it applies."
    sentences = effects.set_index("sentence").rename_axis("effect, with its likely range")[[]]
    plot = Gallery([picture(plan.plot_effects(_MOST_EFFECTS), "The size of each effect")], {})
    items = [intro, plot, table(sentences.iloc[:_MOST_EFFECTS])]
    if len(sentences) > _MOST_EFFECTS:
        items.append(Details("The other effects", [table(sentences.iloc[_MOST_EFFECTS:])], False))
    return items


def _method(found: Outlook) -> list[Any]:
    forecaster = found.forecaster
    if forecaster.plan_.metric == "MAE":
        aim = "Each forecast is a median: the actual value is as likely to be above it as below it."
    else:
        aim = "Each forecast is a mean, so forecasts can be added up over time and over series."
    items: list[Any] = [aim, "The shaded ranges come from errors on parts of the history that the model had not seen."]
    if forecaster.blend_ is not None:
        items.append(forecaster.blend_.sentence())
    features = forecaster.plan_.describe().set_index("description").rename_axis("the most useful first")
    return [*items, Details("What the model looks at", [table(features[[]])], False)]


def _times(grid: Grid, ticks: np.ndarray) -> pd.Index:
    """As the local clock shows them."""
    timeline = grid.timeline
    return (timeline.stamps if timeline.frequency.days is None else timeline.local)[ticks]
