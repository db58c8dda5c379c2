"""fev's tasks, from one of its YAML files or from a folder of local copies."""

import json

import fev
import pandas as pd
from common import CACHE

DECILES = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
JOIN = "__"  # between a series' name and its target column's, in a task with several
_QUANTILE_LOSS = {"fev_bench": "SQL", "chronos_zeroshot": "WQL"}
_SETTINGS = ("horizon", "seasonality", "num_windows", "window_step_size", "initial_cutoff", "min_context_length")


def read_tasks(source, names=()):
    """All of them, or those with these names."""
    if source.is_dir():
        catalog = json.loads((source / "catalog.json").read_text(encoding="utf-8"))
        offered = [entry["fev_task"] for entry in catalog.values()]
        wanted = {file: entry for file, entry in catalog.items() if not names or entry["fev_task"] in names}
        tasks = [_local_task(source / f"{file}.parquet", entry) for file, entry in wanted.items()]
    else:
        tasks = fev.Benchmark.from_yaml(source).tasks
        offered = [task.task_name for task in tasks]
    if unknown := sorted(set(names) - set(offered)):
        raise SystemExit(f"{source} has no task {', '.join(unknown)}. It has: {', '.join(offered)}.")
    return [task for task in tasks if not names or task.task_name in names]


def _local_task(path, entry):
    target = "target"
    if entry["multivariate"]:
        path, target = _with_a_column_per_target(path)
    return fev.Task(
        dataset_path=str(path),
        task_name=entry["fev_task"],
        id_column="segment",
        target=target,
        known_dynamic_columns=entry["known_future"],
        past_dynamic_columns=entry["past_only"],
        static_columns=entry["static"],
        eval_metric=_QUANTILE_LOSS[entry["suite"]],
        extra_metrics=["MASE"],
        quantile_levels=DECILES,
        **{name: entry[name] for name in _SETTINGS},
    )


def _with_a_column_per_target(path):
    """The file that fev reads, and the names of its targets."""
    table = pd.read_parquet(path)
    table[["segment", "column"]] = table["segment"].str.rsplit(JOIN, n=1, expand=True)
    keys = ["segment", "timestamp"]
    targets = table.pivot(index=keys, columns="column", values="target")
    inputs = table.drop(columns=["column", "target"]).drop_duplicates(keys).set_index(keys)
    CACHE.mkdir(exist_ok=True)
    targets.join(inputs).reset_index().to_parquet(CACHE / path.name)
    return CACHE / path.name, list(targets.columns)
