"""Forecast error with each selector, as a ratio to keeping all features."""

import numpy as np
import pandas as pd
from common import arguments, publish
from datasets import N_WINDOWS, catalog
from etna import analysis as etna_tables
from etna import transforms as etna
from joblib import Parallel, delayed
from scoring import errors, etna_picks, split
from sklearn.tree import DecisionTreeRegressor

import tsselect

FINAL_WINDOWS = 2  # kept out of all development
SAMPLED_ROWS = 3_000  # about a quarter of the larger datasets here, none of which reaches the default cap


def arms(horizon):
    tree, validated = DecisionTreeRegressor(random_state=42), {"horizon": horizon}
    return {
        "all features": None,
        "Random 20": tsselect.RandomSelector(),
        "ETNA tree": etna.TreeFeatureSelectionTransform(tree, 20),
        "ETNA Gale-Shapley": etna.GaleShapleyFeatureSelectionTransform(etna_tables.StatisticsRelevanceTable(), 20),
        "ETNA MRMR": etna.MRMRFeatureSelectionTransform(etna_tables.ModelRelevanceTable(), 20, model=tree),
        "Tree": tsselect.TreeSelector(),
        "Gale-Shapley": tsselect.GaleShapleySelector(),
        "MRMR": tsselect.MRMRSelector(),
        "Auto": tsselect.AutoSelector(horizon, progress=False),
        "Tree, sampled": tsselect.TreeSelector(max_rows=SAMPLED_ROWS),
        "Auto, sampled": tsselect.AutoSelector(horizon, progress=False, max_rows=SAMPLED_ROWS),
        "Relevance: F": tsselect.RelevanceSelector(),
        "Relevance: mutual information": tsselect.RelevanceSelector(tsselect.MutualInfoRelevanceTable()),
        "Relevance: permutation": tsselect.RelevanceSelector(tsselect.PermutationRelevanceTable(**validated)),
        "Sequential": tsselect.SequentialSelector(**validated),
        "Recursive": tsselect.RecursiveSelector(**validated),
        "Shadow": tsselect.ShadowSelector(),
        "Elastic net": tsselect.ElasticNetSelector(**validated),
        "PCA 20": tsselect.PCATransform(20),
        "Collinearity": tsselect.CollinearitySelector(),
        "Relevance: fdr=0.05": tsselect.RelevanceSelector(fdr=0.05),
        "Quality": tsselect.QualitySelector(),
    }


def score(folder, name, number, arm):
    method, train = arms(catalog(folder)[name]["horizon"])[arm], split(folder, name, number)[0]
    everything = features = sorted(train.regressors)
    if isinstance(method, tsselect.PCATransform):
        features, count = method, len(arms(1)[arm].fit_transform(train).regressors)
    else:
        if arm.startswith("ETNA"):
            features = sorted(etna_picks(folder, name, number, method))
        elif method is not None:  # a model needs a feature, so a method that keeps none is scored as keeping all
            features = sorted(tsselect.FeatureSelectionTransform(method).fit(train).selection_.kept) or everything
        count = len(features)
    labels = {"arm": arm, "dataset": name, "window": number, "kept": count / len(everything)}
    return [labels | row for row in errors(folder, name, number, features)]


def log_ratios(results, metric):
    """Arms x datasets: errors are summed over windows, divided by those of all features, and the models averaged."""
    totals = results.groupby(["arm", "dataset", "model"], sort=False)[metric].sum()
    logs = np.log(totals / totals["all features"].reindex(totals.index.droplevel("arm")).to_numpy())
    return logs.groupby(["arm", "dataset"], sort=False).mean().unstack(sort=False).drop("all features")


def mean_ratio(logs):
    return [f"{np.exp(row.mean()):.3f} ± {np.exp(row.mean()) * row.sem():.3f}" for _, row in logs.iterrows()]


def main():
    folder = str(arguments(__doc__, data=True).data)
    jobs = [(name, number, arm) for arm in arms(1) for number in range(N_WINDOWS) for name in catalog(folder)]
    found = Parallel(-1, verbose=1, batch_size=1)(delayed(score)(folder, *job) for job in jobs)
    results = pd.DataFrame([row for rows in found for row in rows])
    final = results[results["window"] >= N_WINDOWS - FINAL_WINDOWS]
    mae, every_window = log_ratios(final, "MAE"), log_ratios(results, "MAE")
    summary = {
        "MAE": mean_ratio(mae),
        "worst dataset": np.exp(mae.max(axis=1)).map("{:.2f}".format),
        "SMAPE": mean_ratio(log_ratios(final, "SMAPE")),
        "MAE, all 6 windows": mean_ratio(every_window),
        "worst, all 6": np.exp(every_window.max(axis=1)).map("{:.2f}".format),
        "kept": final.groupby("arm")["kept"].median()[mae.index].map("{:.0%}".format),
    }
    publish("accuracy", pd.DataFrame(summary, index=mae.index))
    for metric in ("MAE", "SMAPE"):
        publish(f"accuracy-{metric}", np.exp(log_ratios(final, metric)).iloc[:8].T.map("{:.2f}".format))


if __name__ == "__main__":
    main()
