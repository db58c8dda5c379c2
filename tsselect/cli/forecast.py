"""`tsselect forecast`."""

import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect._utils.writing import write_text
from tsselect.cli.saved import blend_with, refuse_conflicts, warn_of_unread_inputs
from tsselect.cli.series import SeriesFile, read_series
from tsselect.cli.shared import draw_to_files, print_json, print_lines, recorded_warnings, records, tell
from tsselect.cli.written_keys import with_own_keys
from tsselect.features.bounds import given_bounds
from tsselect.features.future import future_rows
from tsselect.features.partitions import Whole
from tsselect.features.plan import FeaturePlan
from tsselect.files.saving import check_outputs, save_table, write_csv
from tsselect.forecast.explain import OWN_PARTS
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.forecast.quantiles import FORECAST, Asked, Numbers

_LOOKED_AT = 100_000  # cells
_MOST_TOLD_LEAKS = 5
_REPORTED_LEVEL = 80


def run(arguments: Namespace) -> None:
    _check_options(arguments)
    forecaster, plan = _saved(arguments)
    progress = tqdm(total=3, desc="reading", bar_format="{desc} {bar} {elapsed}", disable=None, leave=False)
    with progress, recorded_warnings() as warnings:
        series = read_series(arguments, plan, () if forecaster is None else forecaster.input_names_)
        _check_series(arguments, series, plan)
        _begin(progress, "fitting")
        if forecaster is None:
            forecaster = _fitted(arguments, series, plan)
        _begin(progress, "forecasting")
        is_totalled = bool(arguments.total_by or arguments.per)
        result = _totals if is_totalled else _forecasts
        forecast = with_own_keys(result(arguments, series, forecaster), series)

    if arguments.report:
        notes = [*series.leaks.sentences, *warnings]
        page = _page(arguments, series, forecaster, notes, forecast if is_totalled else None)
        write_text(page, arguments.report)
    if arguments.save_model:
        forecaster.save(arguments.save_model)
    if arguments.save:
        forecaster.plan_.to_json(arguments.save)
    if arguments.output:
        save_table(forecast, arguments.output)
    _show(arguments, series, forecaster, forecast)


def _check_options(arguments: Namespace) -> None:
    """Whatever can be refused before the file is read."""
    Asked.of(_level(arguments), arguments.quantiles)
    given_bounds(arguments.bounds or "auto")
    if arguments.allow_pickle and not arguments.model:
        raise ValueError("--allow-pickle is for opening a --model, and none is named.")
    inputs: list[Path | None] = [arguments.file, arguments.plan, arguments.model]
    check_outputs(inputs, [arguments.save, arguments.save_model, arguments.report], table=arguments.output)


def _saved(arguments: Namespace) -> tuple[DirectForecaster | None, FeaturePlan | None]:
    """What --model or --plan holds."""
    forecaster = None
    if arguments.model:
        forecaster = DirectForecaster.load(arguments.model, allow_pickle=arguments.allow_pickle)
        plan = forecaster.plan_
    elif arguments.plan:
        plan = FeaturePlan.load(arguments.plan)
    else:
        return None, None
    refuse_conflicts(arguments, plan, forecaster)
    return forecaster, plan


def _check_series(arguments: Namespace, series: SeriesFile, plan: FeaturePlan | None) -> None:
    """Whatever can be refused, or warned of, before the fit."""
    results = Asked.of(_level(arguments), arguments.quantiles).names
    if arguments.explain:
        results += OWN_PARTS
    keys = {*series.table.parts["timestamp"], *series.table.parts["segment"], *series.groups}
    if taken := keys.intersection(results):
        raise ValueError(f"The output needs the name {listed(sorted(taken))}. Rename that column.")
    _warn_of_early_ends(series)
    if plan is None:
        _warn_of_unused_future(series)
    else:
        warn_of_unread_inputs(arguments, plan, series)
        future_rows(series.grid, arguments.horizon, plan.known_inputs)


def _warn_of_early_ends(series: SeriesFile) -> None:
    grid = series.grid
    has_ended = (grid.observed[1] >= 0) & (grid.extent(grid.has_row)[1] < grid.end)
    if has_ended.any() and not series.known:
        warn(f"{listed(grid.segments[has_ended])} end early, so their forecasts start earlier than the others'.")


def _warn_of_unused_future(series: SeriesFile) -> None:
    grid = series.grid
    last_row = grid.extent(grid.has_row)[1]
    with_future = np.flatnonzero(last_row > grid.end)
    cells = grid.cells(with_future, last_row[with_future])
    filled = [name for name in grid.inputs if name not in series.known and np.isfinite(grid.inputs[name][cells]).any()]
    if not filled:
        return
    static = series.data(_LOOKED_AT)[0].static(grid.end)
    if unused := [name for name in filled if name not in static]:
        warn(f"The future rows have values of {listed(unused)}, which are used only if --known-future names them.")


def _begin(progress: tqdm, stage: str) -> None:
    progress.update()
    progress.set_description_str(stage)


def _level(arguments: Namespace, forecaster: DirectForecaster | None = None) -> Numbers:
    """One level gives `lower` and `upper`, and several give columns such as `lower_80`."""
    levels = list(dict.fromkeys(arguments.level))
    if not levels:
        return None if forecaster is None else forecaster.level
    return levels[0] if len(levels) == 1 else levels


def _fitted(arguments: Namespace, series: SeriesFile, plan: FeaturePlan | None) -> DirectForecaster:
    forecaster = DirectForecaster(
        series.search(arguments) if plan is None else plan,
        level=_level(arguments),
        bounds=arguments.bounds or "auto",
        blend_with=blend_with(arguments),
    )
    return forecaster.fit_grid(series.grid, series.table.keys)


def _forecasts(arguments: Namespace, series: SeriesFile, forecaster: DirectForecaster) -> pd.DataFrame:
    long, grid, steps = series.long, series.grid, arguments.horizon
    forecast = forecaster.predict_grid(long, grid, Whole(), _level(arguments, forecaster), steps, arguments.quantiles)
    if not arguments.explain:
        return forecast
    parts = forecaster.explain_grid(long, grid, Whole(), steps)
    parts = parts.drop(columns=[long.keys.time, long.keys.segment, FORECAST], errors="ignore")
    return forecast.join(parts.rename(columns={name: f"{name}_input" for name in forecast}))


def _totals(arguments: Namespace, series: SeriesFile, forecaster: DirectForecaster) -> pd.DataFrame:
    by, segment = series.groups, series.table.keys.segment
    if not arguments.total_by and segment is not None:
        by = [str(segment)]
    return forecaster.total_grid(
        series.long,
        series.grid,
        by=by,
        per=arguments.per or "step",
        level=_level(arguments, forecaster),
        quantiles=arguments.quantiles,
        steps=arguments.horizon,
        explain=arguments.explain,
    )


def _page(
    arguments: Namespace,
    series: SeriesFile,
    forecaster: DirectForecaster,
    notes: list[str],
    totals: pd.DataFrame | None,
) -> str:
    draw_to_files()
    from tsselect.cli.forecast_report import Outlook, forecast_page

    index = future_rows(series.grid, arguments.horizon, forecaster.plan_.known_inputs)
    if not len(index):
        raise ValueError("There is no forecast to report on.")
    level = float(np.ravel(_level(arguments, forecaster) or _REPORTED_LEVEL)[0])
    points = forecaster.forecast_rows(series.grid, index)[0]
    return forecast_page(Outlook(forecaster, series.grid, index, points, level), notes, totals)


def _show(arguments: Namespace, series: SeriesFile, forecaster: DirectForecaster, forecast: pd.DataFrame) -> None:
    plan, blend = forecaster.plan_, forecaster.blend_
    if arguments.json:
        document = {"leaks": series.leaks.records, "rows": len(forecast), "features": plan.features, "note": plan.note}
        document |= {"metric": plan.metric, "effects": records(plan.effects(), index=False)}
        if blend is not None:
            document["blend"] = records(blend.describe())
        if arguments.output:
            document["output"] = str(arguments.output)
        else:
            document["forecast"] = records(forecast, index=False)
        print_json(document)
        return
    notes = [plan.note] if plan.note else []
    if blend is not None:
        notes.append(blend.sentence())
    if arguments.output:
        print_lines([*series.leaks.sentences, *notes])
        print(f"Wrote {len(forecast):,} forecasts from {len(plan.features)} features to {arguments.output}")
    else:
        for sentence in [*series.leaks.sentences[:_MOST_TOLD_LEAKS], *notes]:
            tell(sentence)
        write_csv(forecast, sys.stdout)
