"""`tsselect compare`."""

from argparse import Namespace
from typing import Any

import tsselect
from tsselect.backtest.compare import compare
from tsselect.backtest.comparison import Comparison
from tsselect.backtest.findings import BASELINE
from tsselect.backtest.metrics import metric_names
from tsselect.cli.arguments import COMPARED
from tsselect.cli.series import SeriesFile, read_series
from tsselect.cli.shared import build_selector, comparison_document, draw_to_files, print_json, print_lines, tell
from tsselect.files.saving import check_outputs
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.search.search import PASSTHROUGH, TOP_K, FeatureSearch

# A backtest fits a model for every arm and fold, so it works on less than one forecast does.
_CELLS, _PIPELINE_CELLS, _TRAINING_ROWS = 3_000_000, 300_000, 20_000
_QUICK_ROUNDS = 70


def run(arguments: Namespace) -> None:
    if arguments.horizon is None and arguments.pipeline is None:
        raise ValueError("compare needs --horizon, the number of steps to forecast, or --pipeline.")
    if arguments.pipeline and (arguments.holidays or arguments.save):
        raise ValueError("--holidays and --save belong to the feature search, so they cannot go with --pipeline.")
    check_outputs([arguments.file, arguments.pipeline], [arguments.report, arguments.save])
    draw_to_files()
    forecaster = _own_pipeline(arguments) if arguments.pipeline else None
    series = read_series(arguments)
    data, notes = series.data(_PIPELINE_CELLS if forecaster else _CELLS)
    methods, grid = arguments.method or COMPARED, series.grid
    if forecaster:
        arms = {method: build_selector(method, top_k=arguments.top_k, horizon=arguments.horizon) for method in methods}
    else:
        is_large = data.grid.has_row.sum() > 2 * _TRAINING_ROWS
        rounds = arguments.iterations or (_QUICK_ROUNDS if is_large else None)
        model = rounds and {"n_estimators": rounds}
        forecaster = DirectForecaster(series.search(arguments, selector=PASSTHROUGH), model, max_rows=_TRAINING_ROWS)
        arms = {method: _search(series, arguments, method) for method in methods}
        if is_large:
            notes.append(f"The backtest's models had a sample of {_TRAINING_ROWS:,} rows, and {rounds} rounds.")
    tell(f"{len(grid.segments):,} segments x {grid.end + 1:,} timestamps, frequency {grid.timeline.frequency.alias}")
    span = int(arguments.span) if (arguments.span or "").isdecimal() else arguments.span
    origins = [origin if grid.timeline.frequency.days else int(origin) for origin in arguments.origin]
    options = {"stride": arguments.stride, "span": span, "checkpoint": arguments.checkpoint}
    metrics = metric_names(arguments.metric, data.grid.target)
    comparison = compare(forecaster, data, arms, origins or arguments.folds, metrics, arguments.jobs, **options)
    if comparison.recommended is None:
        raise ValueError(comparison.verdict)
    comparison.remarks = [*series.leaks.sentences, *notes]
    arms[BASELINE] = getattr(forecaster, "features", None)
    best = arms[comparison.recommended]
    if arguments.save:
        best.choose(best.pool(grid, series.table.keys))[0].to_json(arguments.save)
    comparison.to_html(arguments.report)
    _show(comparison, series, arguments, _code(best, series, arguments))


def _own_pipeline(arguments: Namespace) -> Any:
    _ = tsselect.to_tsdataset  # says what to install if ETNA is absent
    from tsselect.hosts.etna.yaml import load_pipeline

    pipeline = load_pipeline(arguments.pipeline, arguments.horizon)
    arguments.horizon = pipeline.horizon
    return pipeline


def _search(series: SeriesFile, arguments: Namespace, method: str) -> FeatureSearch:
    if method == "auto":
        return series.search(arguments)
    return series.search(
        arguments, selector=build_selector(method, top_k=arguments.top_k or TOP_K, horizon=arguments.horizon)
    )


def _code(best: Any, series: SeriesFile, arguments: Namespace) -> str:
    """The Python that builds the recommended arm."""
    if best is None:
        return ""
    if arguments.pipeline:
        names = sorted(["FeatureSelectionTransform", type(best).__name__])
        line = f"transforms = [*transforms, FeatureSelectionTransform({best!r})]"
        return f"from tsselect import {', '.join(names)}\n\n{line}"
    names = [
        "DirectForecaster",
        "FeatureSearch",
        *([type(best.selector).__name__] if hasattr(best.selector, "fit") else []),
    ]
    return f"from tsselect import {', '.join(sorted(names))}\n\nforecaster = DirectForecaster({best!r})"


def _show(comparison: Comparison, series: SeriesFile, arguments: Namespace, code: str) -> None:
    if arguments.json:
        more = {"report": str(arguments.report), "plan": arguments.save and str(arguments.save), "code": code}
        print_json({"leaks": series.leaks.records, **comparison_document(comparison, **more)})
        return
    print_lines(comparison.remarks)
    saved = f"\nPlan of {comparison.recommended}: {arguments.save}" if arguments.save else ""
    print(f"{comparison!r}\n\n{comparison.advice}\n\nReport: {arguments.report}{saved}\n\n{code}".rstrip())
