"""`tsselect demo`."""

from argparse import Namespace

import tsselect
from tsselect.cli.arguments import COMPARED
from tsselect.cli.shared import build_selector, comparison_document, draw_to_files, print_json, save_figure, tell

HORIZON, FOLDS, ITERATIONS = 14, 4, 150


def run(arguments: Namespace) -> None:
    draw_to_files()
    tell(f"Forecasting {HORIZON} days of departures from New York, 2013. The first run also compiles the kernels.")
    ts = tsselect.load_flights()
    from tsselect.pipelines.from_table import recipe_study

    study = recipe_study(ts, HORIZON, FOLDS, ["US"], ITERATIONS)
    selectors = {method: build_selector(method, horizon=HORIZON) for method in COMPARED}
    featured = tsselect.load_flights()
    featured.fit_transform(study.pipeline.transforms)
    # Drawn first, this also keeps most of the compiling out of the arms' seconds.
    figures = {"relevance": tsselect.plot_feature_relevance(featured, tsselect.StatisticsRelevanceTable(), top_k=25)}
    mrmr = tsselect.MRMRFeatureSelectionTransform().fit(featured).selection_
    figures |= {"mrmr-path": mrmr.plot("path"), "heatmap": mrmr.plot("heatmap")}
    comparison = tsselect.compare(study.pipeline, ts, selectors, FOLDS, after=study.after)
    figures |= {kind: comparison.plot(kind) for kind in ("runtime", "forecasts")}
    for name, figure in figures.items():
        save_figure(figure, arguments.output / f"{name}.png")
    report = arguments.output / "report.html"
    comparison.to_html(report)
    if arguments.json:
        print_json(comparison_document(comparison, report=str(report)))
    else:
        print(f"{comparison!r}\nThe plots and report.html are in {arguments.output}")
