"""Time and memory as the data grows, and on awkward inputs."""

import io
import tracemalloc
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import best_seconds, publish, run_parts, seconds
from shapes import KEYS, as_dataset, long_frame, with_mess

import tsselect as ts
from tsselect.cli.main import main

MAIN = {"MRMR": ts.MRMRSelector(), "Gale-Shapley": ts.GaleShapleySelector(), "Tree": ts.TreeSelector()}
AUTO = {"Auto": ts.AutoSelector(14, progress=False)}


def _time_and_memory(call, size):
    tracemalloc.start()
    start = perf_counter()
    call()
    elapsed, peak = perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    elapsed = elapsed if elapsed > 8 else best_seconds(call, budget=0.5)  # tracing adds little to a long call
    return f"{seconds(elapsed)}, {peak / size:.0%}"


def _on_frame(x, y, selectors):
    size = x.memory_usage().sum()
    return {name: _time_and_memory(partial(one.set_params(**KEYS).fit, x, y), size) for name, one in selectors.items()}


def growth(_):
    _on_frame(*long_frame(400, 365, 60), MAIN)
    rows = {}
    for shape in ((1_000, 365, 100), (10_000, 365, 100), (1_000, 3_650, 100), (1_000, 365, 1_000), (20, 1_000, 5_000)):
        rows[" x ".join(f"{size:,}" for size in shape)] = _on_frame(*long_frame(*shape), MAIN | AUTO)
        print("measured", shape, flush=True)
    x, y = long_frame(10_000, 365, 100)
    by_time = np.argsort(x["timestamp"].to_numpy(), kind="stable")
    x, y = x.iloc[by_time], y[by_time]
    rows["10,000 x 365 x 100, sorted by time"] = _on_frame(x, y, MAIN | AUTO)
    dataset = as_dataset(*long_frame(1_000, 730, 200))
    rows["1,000 x 730 x 200, ETNA dataset"] = {
        name: _time_and_memory(partial(ts.FeatureSelectionTransform(one).fit, dataset), 1_000 * 730 * 200 * 8)
        for name, one in (MAIN | AUTO).items()
    }
    publish("growth", pd.DataFrame(rows).T.rename_axis("segments x days x features"))


def corners(_):
    usual = long_frame(40, 730, 60)
    hourly = long_frame(2, 14_600, 60)
    hourly[0]["timestamp"] = np.tile(pd.date_range("2020-01-01", periods=14_600, freq="h"), 2)
    inputs = {
        "tiny": long_frame(3, 100, 10),
        "usual": usual,
        "float32": long_frame(40, 730, 60, dtype=np.float32),
        "40% missing": with_mess(*usual, gaps=0.4, categories=0),
        "30 categories": with_mess(*usual, gaps=0, categories=30, labels=50),
        "flags": (usual[0].assign(**{name: usual[0][name] > 0 for name in usual[0].columns[:30]}), usual[1]),
        "hourly": hourly,
        "short series": long_frame(1_000, 30, 60),
    }
    selectors = MAIN | {
        "MRMR, median": ts.MRMRSelector(relevance_aggregation_mode="median", redundancy_aggregation_mode="median"),
        "MRMR, full redundancy": ts.MRMRSelector(fast_redundancy=False),
        "Auto": ts.AutoSelector(progress=False),
        "Spearman": ts.RelevanceSelector(ts.CorrelationRelevanceTable("spearman")),
        "Mutual information": ts.RelevanceSelector(ts.MutualInfoRelevanceTable()),
        "Model table": ts.RelevanceSelector(ts.ModelRelevanceTable()),
        "Permutation table": ts.RelevanceSelector(ts.PermutationRelevanceTable()),
        "Quality": ts.QualitySelector(),
        "Collinearity": ts.CollinearitySelector(),
        "Elastic net": ts.ElasticNetSelector(),
        "Sequential, backward": ts.SequentialSelector("backward"),
        "Recursive": ts.RecursiveSelector(),
        "Shadow": ts.ShadowSelector(),
    }
    calls = {name: selector.set_params(**KEYS).fit for name, selector in selectors.items()}
    calls |= {f"`{call.__name__}`": partial(call, **KEYS) for call in (ts.significance, ts.profile)}
    table = {}
    for name, call in calls.items():
        call(*inputs["tiny"])
        table[name] = {kind: seconds(best_seconds(partial(call, *data), budget=0.3)) for kind, data in inputs.items()}
    publish("corners", pd.DataFrame(table).T)


def interfaces(_):
    plt.switch_backend("agg")
    columns = {}
    for shape in ((3, 100, 10), (300, 200, 40)):
        x, y = long_frame(*shape)
        with TemporaryDirectory() as folder:
            columns[" x ".join(f"{size:,}" for size in shape)] = _interface_times(x, y, Path(folder))
    publish("interfaces", pd.DataFrame(columns))


def _interface_times(x, y, folder):
    x.assign(target=y).round(4).to_csv(folder / "data.csv", index=False)
    x.assign(target=y).to_parquet(folder / "data.parquet")
    x[["timestamp", "segment"]].assign(target=y).to_parquet(folder / "bare.parquet")
    dataset, selection = as_dataset(x, y), ts.MRMRSelector(**KEYS).fit(x, y).selection_
    mrmr, pca = ts.MRMRFeatureSelectionTransform(top_k=5).fit(dataset), ts.PCATransform(5)

    def drawn(plot):
        plot().canvas.draw()
        plt.close("all")

    def command(*arguments):
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            assert main([*map(str, arguments), "--traceback"]) == 0

    compare = ["compare", folder / "bare.parquet", "--horizon", 7, "--folds", 1, "--report", folder / "report.html"]
    calls = {
        "MRMR transform, fit": partial(mrmr.fit, dataset),
        "PCA transform, fit": partial(pca.fit, dataset),
        "`plot_feature_relevance`": partial(
            drawn, partial(ts.plot_feature_relevance, dataset, ts.StatisticsRelevanceTable())
        ),
        "`plot_correlation`": partial(drawn, partial(ts.plot_correlation, x, **KEYS)),
        "`Selection.to_html`": selection.to_html,
        "`select`, CSV": partial(command, "select", folder / "data.csv"),
        "`select`, Parquet": partial(command, "select", folder / "data.parquet"),
        "`profile`, CSV": partial(command, "profile", folder / "data.csv"),
        "`compare`, one fold": partial(command, *compare),
    }
    return {name: seconds(best_seconds(call)) for name, call in calls.items()}


if __name__ == "__main__":
    run_parts(__doc__, [growth, corners, interfaces])
