"""Forecast error with each selector, as a ratio to keeping all of the usual recipe's features."""

import numpy as np
import pandas as pd
from common import arguments, publish, scored_folds, with_error
from recipe import recipe_forecasts

import tsselect

FOLDS = 2


def selectors(horizon):
    return {
        "all features": None,
        "Random 20": tsselect.RandomSelector(),
        "Tree": tsselect.TreeSelector(),
        "Gale-Shapley": tsselect.GaleShapleySelector(),
        "MRMR": tsselect.MRMRSelector(),
        "Auto": tsselect.AutoSelector(horizon, progress=False),
        "Relevance: F": tsselect.RelevanceSelector(),
        "Relevance: fdr=0.05": tsselect.RelevanceSelector(fdr=0.05),
        "Sequential": tsselect.SequentialSelector(horizon=horizon),
        "Elastic net": tsselect.ElasticNetSelector(horizon=horizon),
        "Collinearity": tsselect.CollinearitySelector(),
    }


def score(data, fold):
    found = recipe_forecasts(data, fold, selectors(data.horizon))
    return {arm: data.errors(fold, forecast) | more for arm, (forecast, more) in found.items()}


def main():
    given = arguments(__doc__, data=True)
    rows = scored_folds(given.data, score, given.parts, FOLDS)
    mae = rows.pivot_table("MAE", "dataset", "arm", sort=False)
    ratios, by_arm = mae.div(mae.pop("all features"), axis=0), rows.groupby("arm")
    summary = {
        "MAE": ratios.apply(with_error),
        "worst dataset": ratios.apply(np.max).map("{:.2f}".format),
        "kept": by_arm["kept"].median().map("{:.0%}".format),
        "CPU seconds": by_arm["seconds"].median().map("{:.2f}".format),
    }
    publish("accuracy", pd.DataFrame(summary).loc[ratios.columns].rename_axis("selector"))


if __name__ == "__main__":
    main()
