"""The default forecaster on the tasks of autogluon/fev, beside the published results.

A row of results is added for each task and model, in the form that fev's leaderboards take. The tables in the docs are
rewritten unless single tasks are named. Without --tasks, nothing is run, and the tables come from --results.
"""

import argparse
import warnings
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from common import CACHE, publish
from leaderboard_tables import BLEND, CHRONOS, OURS, by_task, cpu_times, standings

import tsselect

# For Chronos-2 on a CPU: from hours to quarters, with and without inputs, and none that takes it over a few minutes.
SMALL_TASKS = [
    "bizitobs_l2c_1H",
    "epf_de",
    "ercot_1D",
    "ercot_1M",
    "ercot_1W",
    "fred_md_2025/cee",
    "fred_qd_2025/macro",
    "hierarchical_sales_1W",
    "uci_air_quality_1D",
    "uci_air_quality_1H",
]


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help="run only these tasks")
    add("--tasks", type=Path, help="one of fev's tasks.yaml files, or a folder with catalog.json and Parquet files")
    add("--results", type=Path, help="a CSV to keep the results in; what it already has is not run again")
    add("--blend", action="store_true", help="also blend with Chronos-2, on ten small tasks or on those named")
    add("--time-chronos", action="store_true", help="also run Chronos-2 alone, on the same")
    given = parser.parse_args()
    if not given.tasks and not (given.results and given.results.exists()):
        parser.error("name the --tasks to run, or --results that exist")
    return given


def run(given, path):
    from fev_models import ChronosAloneModel, TsselectModel
    from fev_tasks import read_tasks

    models = {OURS: TsselectModel()}
    if given.blend:
        models[BLEND] = TsselectModel([tsselect.Chronos()])
        tsselect.Chronos().check_ready()
    if given.time_chronos:
        models[CHRONOS] = ChronosAloneModel()
    sales = tsselect.make_sales()  # compiling the kernels is no task's time
    tsselect.DirectForecaster(tsselect.FeatureSearch(7), level=80).fit(sales).predict(sales)

    rows = pd.read_csv(path).to_dict("records") if path.exists() else []
    done = {(row["task_name"], row["model_name"]) for row in rows}
    tasks = read_tasks(given.tasks, given.names)
    while tasks:
        task = tasks.pop(0)  # so that its data is freed afterwards
        for name, model in models.items():
            is_wanted = name == OURS or given.names or task.task_name in SMALL_TASKS
            if is_wanted and (task.task_name, name) not in done:
                rows.append(summary(task, name, model))
                pd.DataFrame(rows).to_csv(path, index=False)
                print(f"{task.task_name}, {name}: {rows[-1]['cpu_seconds']:.0f} CPU seconds", flush=True)


def summary(task, name, model):
    task.load_full_dataset(num_proc=1)
    began = process_time()
    predictions = model.fit_predict(task)
    extra = {"cpu_seconds": process_time() - began, "naive_share": model.naive_share}
    extra |= {"coverage": coverage(task, predictions), "tsselect_version": tsselect.__version__}
    return task.evaluation_summary(predictions, name, model.training_time, model.inference_time, extra_info=extra)


def coverage(task, predictions):
    """The share of actual values between the first and the last decile, averaged over the windows."""
    if not {0.1, 0.9} <= set(task.quantile_levels):
        return np.nan

    def stacked(columns):
        return np.concatenate([column.combine_chunks().flatten().to_numpy(zero_copy_only=False) for column in columns])

    shares = []
    for window, forecast in zip(task.iter_windows(), predictions, strict=True):
        truth = window.get_ground_truth().data.table
        actual = stacked(truth[target] for target in task.target_columns)
        lower = stacked(forecast[target].data.table["0.1"] for target in task.target_columns)
        upper = stacked(forecast[target].data.table["0.9"] for target in task.target_columns)
        shares.append(((lower <= actual) & (actual <= upper))[~np.isnan(actual)].mean())
    return float(np.nanmean(shares))


def main():
    warnings.simplefilter("ignore")
    given = arguments()
    path = given.results or CACHE / "leaderboard.csv"
    if not given.results:
        CACHE.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
    if given.tasks:
        run(given, path)
    results = pd.read_csv(path)
    if given.names:
        results = results[results["task_name"].isin(given.names)]
    tables = {"leaderboard": standings(results), "leaderboard by task": by_task(results)}
    tables["leaderboard time"] = cpu_times(results)
    for name, table in tables.items():
        if table is None:
            continue
        if given.names:
            print(f"\n{table.to_string()}")
        else:
            publish(name, table)


if __name__ == "__main__":
    main()
