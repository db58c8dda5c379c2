"""`tsselect compare`."""

from argparse import Namespace
from typing import Any

import tsselect
from tsselect.cli.arguments import COMPARED
from tsselect.cli.shared import build_selector, comparison_document, draw_to_files, print_json, read_options, tell
from tsselect.files.reading import read_table
from tsselect.files.saving import check_outputs

_MEANING = {
    "better": "It lowered the error.",
    "no clear difference": "It gives a smaller model, and the folds do not show whether the error changes.",
    "too few folds": "There were too few folds to say whether it beats all features.",
}


def run(arguments: Namespace) -> None:
    if arguments.horizon is None and arguments.pipeline is None:
        raise ValueError("compare needs --horizon, the number of steps to forecast, or --pipeline.")
    if arguments.holidays and arguments.pipeline:
        raise ValueError("--holidays adds to the generic features, so it cannot go with --pipeline.")
    check_outputs([arguments.file, arguments.pipeline], [arguments.report])
    table = read_table(arguments.file, read_options(arguments), required=("target", "timestamp"))
    draw_to_files()
    compare = tsselect.compare  # says what to install if ETNA is absent
    from tsselect.pipelines.from_table import named_metric, recipe_study, to_dataset, yaml_study

    study = yaml_study(arguments.pipeline, arguments.horizon) if arguments.pipeline else None
    horizon = study.pipeline.horizon if study else arguments.horizon
    known = [part for item in arguments.known_future for part in ([item] if item in table.frame else item.split(","))]
    ts = to_dataset(table, known, arguments.freq, arguments.folds * horizon)
    study = study or recipe_study(ts, horizon, arguments.folds, arguments.holidays, arguments.iterations)
    selectors = {
        method: build_selector(method, top_k=arguments.top_k, horizon=horizon)
        for method in arguments.method or COMPARED
    }
    tell(f"{len(ts.segments)} segments x {len(ts.timestamps)} timestamps, frequency {ts.freq or 'whole steps'}")
    comparison = compare(
        study.pipeline,
        ts,
        selectors,
        arguments.folds,
        [named_metric(arguments.metric)],
        arguments.jobs,
        after=study.after,
        checkpoint=arguments.checkpoint,
    )
    if len(comparison.errors) > len(selectors):
        raise ValueError(comparison.verdict)
    comparison.to_html(arguments.report)
    advice, code = _recommend(comparison, selectors, study, arguments.metric)
    if arguments.json:
        print_json(comparison_document(comparison, report=str(arguments.report), advice=advice, code=code))
    else:
        print(f"{comparison!r}\nReport: {arguments.report}\n\n{advice}\n\n{code}")


def _recommend(comparison: Any, selectors: dict[str, Any], study: Any, metric: str) -> tuple[str, str]:
    arms = comparison.summary.iloc[1:].dropna(subset=metric).sort_values(metric)
    better, usable = arms[arms["verdict"] == "better"], arms[arms["verdict"].isin(list(_MEANING))]
    steps, names = list(study.code), ["candidate_transforms"] * bool(study.code)
    if usable.empty:
        advice = "Keep all features:" if steps else "Keep your pipeline as it is."
    else:
        method = (usable if better.empty else better).index[0]
        advice = f"Of the selectors, {method} did best. {_MEANING[arms['verdict'][method]]} To use it, paste:"
        steps.append(f"FeatureSelectionTransform({selectors[method]!r})")
        names += ["FeatureSelectionTransform", type(selectors[method]).__name__]
    names += [type(step).__name__ for step in study.after]
    steps += [repr(step) for step in study.after]
    if not steps:
        return advice, ""
    from_etna = sorted(step.partition("(")[0] for step in study.code if not step.startswith("*"))
    lines = [f"from etna.transforms import {', '.join(from_etna)}"] * bool(from_etna)
    lines += [f"from tsselect import {', '.join(sorted(names))}", "", "transforms = ["]
    lines += [f"    {step}," for step in (steps if study.code else ["*transforms", *steps])]
    return advice, "\n".join([*lines, "]"])
