"""`tsselect demo`."""

from argparse import Namespace

import tsselect
from tsselect.cli.shared import build_selector, comparison_document, draw_to_files, print_json, save_figure, tell

HORIZON, FOLDS = 14, 5


def run(arguments: Namespace) -> None:
    draw_to_files()
    tell(f"Forecasting {HORIZON} days of departures from New York, 2013. The first run also compiles the kernels.")
    ts, featured = tsselect.load_flights(), tsselect.load_flights()
    from tsselect.hosts.etna.demo import recipe_pipeline

    pipeline = recipe_pipeline(ts, HORIZON, FOLDS)
    arms = {method: build_selector(method) for method in ("tree", "gale-shapley", "mrmr")}
    arms["search"] = tsselect.FeatureSearch(HORIZON, holidays=["US"])
    # Drawn first, these also keep most of the compiling out of the arms' seconds.
    search = tsselect.FeatureSearchTransform(HORIZON, holidays=["US"]).fit(ts).selection_
    assert search is not None
    featured.fit_transform(pipeline.transforms)
    figures = {"relevance": tsselect.plot_feature_relevance(featured, tsselect.StatisticsRelevanceTable(), top_k=25)}
    mrmr = tsselect.MRMRFeatureSelectionTransform().fit(featured).selection_
    figures |= {"mrmr-path": mrmr.plot("path"), "heatmap": mrmr.plot("heatmap"), "search": search.plot("scores")}
    comparison = tsselect.compare(pipeline, ts, arms, FOLDS, ["SMAPE", "MAE"])
    figures |= {kind: comparison.plot(kind) for kind in ("runtime", "forecasts")}
    for name, figure in figures.items():
        save_figure(figure, arguments.output / f"{name}.png")
    report = arguments.output / "report.html"
    comparison.to_html(report)
    if arguments.json:
        print_json(comparison_document(comparison, report=str(report)))
    else:
        print(f"{comparison!r}\n\n{comparison.advice}\n\nThe plots and report.html are in {arguments.output}")
