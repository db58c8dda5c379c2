"""`tsselect forecast`."""

import sys
from argparse import Namespace

import numpy as np
import pandas as pd
from tqdm import tqdm

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.cli.series import SeriesFile, read_series
from tsselect.cli.shared import print_json, print_lines, records, tell
from tsselect.cli.written_keys import with_own_keys
from tsselect.features.future import future_rows
from tsselect.features.partitions import Whole
from tsselect.features.plan import FeaturePlan
from tsselect.files.saving import check_outputs, save_table, write_csv
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.forecast.intervals import check_level

_RESULTS = ["forecast", "lower", "upper"]
_LOOKED_AT = 100_000  # cells


def run(arguments: Namespace) -> None:
    check_level(arguments.level)
    check_outputs([arguments.file, arguments.plan], [arguments.save], table=arguments.output)
    plan = None if arguments.plan is None else FeaturePlan.load(arguments.plan)
    steps = arguments.horizon
    if plan is not None:
        if (steps or 0) > plan.horizon:
            raise ValueError(
                f"The plan was made for a horizon of {plan.horizon}. Leave out --horizon, or search again."
            )
        arguments.horizon = steps or plan.horizon
    with tqdm(total=4, desc="reading", bar_format="{desc} {bar} {elapsed}", disable=None, leave=False) as bar:

        def begin(stage: str) -> None:
            bar.update()
            bar.set_description_str(stage)

        series = read_series(arguments, plan)
        if taken := {series.table.keys.time, series.table.keys.segment}.intersection(_RESULTS):
            raise ValueError(f"The output needs the name {listed(sorted(map(str, taken)))}. Rename that column.")
        _warn_of_surprises(series, plan is None)
        begin("searching")
        if plan is None:
            plan = series.search(arguments).find_plan(series.grid, series.table.keys)[0]
        future_rows(series.grid, arguments.horizon, plan.known_inputs)  # a missing input is found before any fitting
        begin("fitting")
        forecaster = DirectForecaster(plan, level=arguments.level).fit_grid(series.grid, series.table.keys)
        begin("forecasting")
        forecast = forecaster.predict_grid(series.long, series.grid, Whole(), arguments.level, arguments.horizon)
        forecast = with_own_keys(forecast, series)
    if arguments.output:
        save_table(forecast, arguments.output)
    plan.to_json(arguments.save)
    _show(forecast, plan, series, arguments)


def _warn_of_surprises(series: SeriesFile, will_search: bool) -> None:
    grid = series.grid
    last_target, last_row = grid.observed[1], grid.extent(grid.has_row)[1]
    if (has_ended := (last_target >= 0) & (last_row < grid.end)).any() and not series.known:
        warn(f"{listed(grid.segments[has_ended])} end early, so their forecasts start earlier than the others'.")
    future = np.flatnonzero(last_row > grid.end) if will_search else np.empty(0, dtype=int)
    cells = grid.cells(future, last_row[future])
    filled = [
        name for name, values in grid.inputs.items() if name not in series.known and np.isfinite(values[cells]).any()
    ]
    static = series.data(_LOOKED_AT)[0].static(grid.end) if filled else []
    if filled := [name for name in filled if name not in static]:
        warn(f"The future rows have values of {listed(filled)}, which are used only if --known-future names them.")


def _show(forecast: pd.DataFrame, plan: FeaturePlan, series: SeriesFile, arguments: Namespace) -> None:
    if arguments.json:
        found = {"output": str(arguments.output)} if arguments.output else {"forecast": records(forecast, index=False)}
        print_json(
            {
                "leaks": series.leaks.records,
                "rows": len(forecast),
                "features": plan.features,
                "note": plan.note,
                **found,
            }
        )
    elif arguments.output:
        print_lines([*series.leaks.sentences, *filter(None, [plan.note])])
        print(f"Wrote {len(forecast):,} forecasts from {len(plan.features)} features to {arguments.output}")
    else:
        for sentence in series.leaks.sentences[:5]:
            tell(sentence)
        write_csv(forecast, sys.stdout)
