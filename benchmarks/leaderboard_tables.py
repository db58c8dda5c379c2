"""Our results on fev's tasks, set beside the published ones."""

from pathlib import Path

import numpy as np
import pandas as pd
from common import with_error

OURS, BLEND, CHRONOS = "tsselect", "tsselect + Chronos-2", "Chronos-2, run here"
METRICS = {"MASE": "MASE", "quantile_loss": "quantile loss"}
PUBLISHED = Path(__file__).parent / "published" / "leaderboards.csv"
SUITES = {"fev_bench": "fev-bench", "chronos_zeroshot": "Chronos zero-shot"}
LEADERS = {"fev_bench": "chronos-2", "chronos_zeroshot": "tirex"}
STAND_INS = {"fev_bench": "chronos-bolt", "chronos_zeroshot": "chronos_bolt_base"}


def published_errors(suite, metric):
    """Tasks x models. As on the leaderboard, a model that was trained on a task's data gets Chronos-Bolt's error."""
    rows = pd.read_csv(PUBLISHED, comment="#")
    rows = rows[rows["suite"] == suite].set_index(["task_name", "model_name"])
    errors, was_trained = rows[metric].unstack(), rows["trained_on_it"].unstack() == 1
    return errors.mask(was_trained, errors[STAND_INS[suite]], axis=0)


def _errors(results, model, metric):
    column = "test_error" if metric == "quantile_loss" else metric
    return results[results["model_name"] == model].set_index("task_name")[column]


def shares_of_leader(results, model, metric):
    """By task, for those whose results are published."""
    leaders = pd.concat([published_errors(suite, metric)[leader] for suite, leader in LEADERS.items()])
    return (_errors(results, model, metric) / leaders).dropna()


def standings(results):
    """A row for each of our models, suite and metric; None if no task's published results are at hand."""
    rows = []
    for model in (OURS, BLEND):
        for suite in SUITES:
            rows += [_standing(results, model, suite, metric) for metric in METRICS]
    rows = [row for row in rows if row]
    return pd.DataFrame(rows).set_index("model") if rows else None


def _standing(results, model, suite, metric):
    errors = published_errors(suite, metric).assign(**{model: _errors(results, model, metric)}).dropna(subset=model)
    if errors.empty:
        return None
    # The leaderboard's rules: ratios are clipped, and a model that failed gets that of seasonal naive.
    ratios = errors.div(errors["seasonal_naive"], axis=0).clip(0.01, 100).fillna(1)
    means = np.exp(np.log(ratios).mean()).sort_values()
    others = means.drop(model)
    return {
        "model": model,
        "tasks": f"{len(errors)} of {SUITES[suite]}",
        "error": METRICS[metric],
        "share of seasonal naive": f"{means[model]:.3f}",
        "best published": f"{others.iloc[0]:.3f}, {others.index[0]}",
        "place": f"{means.index.get_loc(model) + 1} of {len(means)}",
        "share of the leader": with_error(errors[model] / errors[LEADERS[suite]]),
    }


def by_task(results):
    """Errors as shares of the leader's, and what the 80% interval held."""
    columns = {}
    for model, prefix in {OURS: "", BLEND: "blended "}.items():
        if (results["model_name"] == model).any():
            for metric, label in METRICS.items():
                columns[prefix + label] = shares_of_leader(results, model, metric).map("{:.2f}".format)
            columns[prefix + "coverage"] = _errors(results, model, "coverage").map("{:.0%}".format)
    return pd.DataFrame(columns).fillna("").rename_axis("task")


def cpu_times(results):
    """For the tasks on which both we and Chronos-2 alone were run; None if there are none."""
    seconds = results.pivot(index="task_name", columns="model_name", values="cpu_seconds")
    seconds = seconds.reindex(columns=[OURS, CHRONOS]).dropna()
    if seconds.empty:
        return None
    seconds.loc["all"] = seconds.sum()
    ratio = (seconds[OURS] / seconds[CHRONOS]).map("{:.2f}".format)
    return seconds.map("{:.0f}".format).assign(ratio=ratio).rename_axis("CPU seconds")
