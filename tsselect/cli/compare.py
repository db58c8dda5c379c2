"""`tsselect compare`."""

import inspect
from argparse import Namespace
from typing import Any

from sklearn.base import BaseEstimator

import tsselect
from tsselect.backtest.compare import compare
from tsselect.backtest.comparison import Comparison
from tsselect.backtest.metrics import metric_names
from tsselect.backtest.names import BASELINE
from tsselect.cli.arguments import COMPARED
from tsselect.cli.series import SeriesFile, read_series
from tsselect.cli.shared import build_selector, comparison_document, draw_to_files, print_json, print_lines, tell
from tsselect.files.saving import check_outputs
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.search.search import PASSTHROUGH, TOP_K, FeatureSearch
from tsselect.selectors.base import Selector

# A backtest fits a model for every arm and fold, so it works on less than one forecast does.
_CELLS, _PIPELINE_CELLS, _TRAINING_ROWS = 3_000_000, 300_000, 20_000
_QUICK_ROUNDS = 60
_OF_THE_SEARCH = ("holidays", "signs", "save", "iterations")


def run(arguments: Namespace) -> None:
    if arguments.horizon is None and arguments.pipeline is None:
        raise ValueError("compare needs --horizon, the number of steps to forecast, or --pipeline.")
    given = [f"--{name}" for name in _OF_THE_SEARCH if getattr(arguments, name)]
    if arguments.pipeline and given:
        raise ValueError(f"{' and '.join(given)} cannot go with --pipeline, which has its own features and model.")
    check_outputs([arguments.file, arguments.pipeline], [arguments.report, arguments.save])
    draw_to_files()
    forecaster = _own_pipeline(arguments) if arguments.pipeline else None
    series = read_series(arguments)
    data, notes = series.data(_PIPELINE_CELLS if forecaster else _CELLS)
    methods, grid = arguments.method or COMPARED, series.grid
    if forecaster:
        arms = {method: build_selector(method, top_k=arguments.top_k, horizon=arguments.horizon) for method in methods}
    else:
        model = {"n_estimators": arguments.iterations or _QUICK_ROUNDS}
        forecaster = DirectForecaster(series.search(arguments, selector=PASSTHROUGH), model, max_rows=_TRAINING_ROWS)
        arms = {method: _search(series, arguments, method) for method in methods}
        if data.grid.has_row.sum() > 2 * _TRAINING_ROWS:
            notes.append(f"The backtest's models had a sample of {_TRAINING_ROWS:,} rows.")
    tell(f"{len(grid.segments):,} segments x {grid.end + 1:,} timestamps, frequency {grid.timeline.frequency.alias}")
    comparison = compare(
        forecaster, data, arms, **_backtest_options(arguments, has_dates=bool(grid.timeline.frequency.days))
    )
    if comparison.recommended is None:
        raise ValueError(comparison.verdict)
    comparison.remarks = [*series.leaks.sentences, *notes]
    arms[BASELINE] = getattr(forecaster, "features", None)
    best = arms[comparison.recommended]
    if arguments.save:
        plan, _ = best.find_plan(grid, series.table.keys)
        plan.to_json(arguments.save)
    comparison.to_html(arguments.report)
    _show(comparison, series, arguments, _code(best))


def _backtest_options(arguments: Namespace, has_dates: bool) -> dict[str, Any]:
    origins = arguments.origin if has_dates else list(map(int, arguments.origin))
    return {
        "n_folds": origins or arguments.folds,
        "metrics": metric_names(arguments.metric) if arguments.metric else None,
        "n_jobs": arguments.jobs,
        "level": arguments.level,
        "stride": arguments.stride,
        "span": int(arguments.span) if (arguments.span or "").isdecimal() else arguments.span,
        "checkpoint": arguments.checkpoint,
    }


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


def _code(best: FeatureSearch | Selector | None) -> str:
    """The Python that builds the recommended method."""
    if best is None:
        return ""
    if isinstance(best, FeatureSearch):
        names = ["DirectForecaster", "FeatureSearch"]
        if isinstance(best.selector, Selector):
            names.append(type(best.selector).__name__)
        line = f"forecaster = DirectForecaster({_call(best)})"
    else:
        names = ["FeatureSelectionTransform", type(best).__name__]
        line = f"transforms = [*transforms, FeatureSelectionTransform({_call(best)})]"
    return f"from tsselect import {', '.join(sorted(names))}\n\n{line}"


def _call(value: Any) -> str:
    """With the arguments that are not defaults. scikit-learn's own `repr` cuts long ones short."""
    if not isinstance(value, BaseEstimator):
        return repr(value)
    arguments = []
    for name, parameter in inspect.signature(type(value)).parameters.items():
        given = getattr(value, name)
        if given != parameter.default and not (given == [] and parameter.default == ()):
            arguments.append(f"{name}={_call(given)}")
    return f"{type(value).__name__}({', '.join(arguments)})"


def _show(comparison: Comparison, series: SeriesFile, arguments: Namespace, code: str) -> None:
    if arguments.json:
        more = {"report": str(arguments.report), "plan": arguments.save and str(arguments.save), "code": code}
        print_json({"leaks": series.leaks.records, **comparison_document(comparison, **more)})
        return
    print_lines(comparison.remarks)
    saved = f"\nPlan of {comparison.recommended}: {arguments.save}" if arguments.save else ""
    print(f"{comparison!r}\n\n{comparison.advice}\n\nReport: {arguments.report}{saved}\n\n{code}".rstrip())
