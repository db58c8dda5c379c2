"""The other methods beside their usual implementations, on the tutorial task's matrix of complete rows."""

from functools import partial

import numpy as np
import pandas as pd
from common import best_seconds, publish, run_parts, seconds, times
from scipy import stats
from shapes import tutorial_training_set
from sklearn import feature_selection as sk
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import ElasticNetCV, LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from statsmodels.stats.outliers_influence import variance_inflation_factor

import tsselect as ts
from tsselect.models.validation import N_FOLDS, time_blocks


def against_peers(folder):
    dataset = tutorial_training_set(folder)
    flat = dataset.to_pandas(flatten=True).dropna().sort_values("timestamp", kind="stable")
    x, y = (
        flat.drop(columns=["timestamp", "segment", "target"]).astype(float).reset_index(drop=True),
        flat["target"].to_numpy(),
    )
    z, linear = scale(x), LinearRegression()
    forest = RandomForestRegressor(10, max_depth=6, max_features=0.3, random_state=0, n_jobs=-1)
    cv = [(np.arange(start), np.arange(start, stop)) for start, stop in time_blocks(np.arange(len(y)), 1, N_FOLDS)]
    half = len(y) // 2

    def fitting(estimator, data=x):
        return partial(estimator.fit, data, y)

    def by(table):
        return fitting(ts.RelevanceSelector(table))

    def permuting():
        return permutation_importance(
            forest.fit(z[:half], y[:half]), z[half:], y[half:], n_repeats=1, max_samples=1_000
        )

    def with_pandas():
        return x.isna().mean(), (x == 0).mean(), x.nunique(), x.var(), x.corr()

    searching = sk.SequentialFeatureSelector(linear, n_features_to_select=10, cv=cv, scoring="neg_mean_squared_error")
    pairs = {
        "VIF down to 10 / one round of statsmodels' (100x)": (
            fitting(ts.CollinearitySelector(None)),
            lambda: [variance_inflation_factor(z, column) for column in range(z.shape[1])],
        ),
        "Forward search for 10 / `SequentialFeatureSelector` (50x)": (
            fitting(ts.SequentialSelector(top_k=10)),
            fitting(searching, z),
        ),
        "Mutual information / `mutual_info_regression` (10x)": (
            by(ts.MutualInfoRelevanceTable()),
            partial(sk.mutual_info_regression, x, y),
        ),
        "Pearson / `scipy.stats.pearsonr`": (
            by(ts.CorrelationRelevanceTable()),
            partial(stats.pearsonr, z, y[:, None]),
        ),
        "Spearman / `scipy.stats.spearmanr`": (
            by(ts.CorrelationRelevanceTable("spearman")),
            partial(stats.spearmanr, x, y),
        ),
        "Linear weights / scaler and `LinearRegression`": (
            by(ts.ModelRelevanceTable(linear)),
            fitting(make_pipeline(StandardScaler(), linear)),
        ),
        "Permutation / `permutation_importance`": (by(ts.PermutationRelevanceTable(forest, n_folds=1)), permuting),
        "Top 20 by F / `SelectKBest`": (by(None), fitting(sk.SelectKBest(sk.f_regression, k=20))),
        "Quality / `VarianceThreshold`": (fitting(ts.QualitySelector()), fitting(sk.VarianceThreshold())),
        "Recursive to 20 / `RFE`": (
            fitting(ts.RecursiveSelector(20, model=linear, step=5)),
            fitting(sk.RFE(linear, n_features_to_select=20, step=5), z),
        ),
        "Recursive, validated / `RFECV`": (
            fitting(ts.RecursiveSelector(model=linear, step=5)),
            fitting(sk.RFECV(linear, step=5, cv=cv), z),
        ),
        "Elastic net / `ElasticNetCV`": (
            fitting(ts.ElasticNetSelector()),
            partial(ElasticNetCV(cv=cv).fit, z, scale(y)),
        ),
        "PCA / scaler and `PCA`": (
            partial(ts.PCATransform(20).fit, dataset),
            fitting(make_pipeline(StandardScaler(), PCA(20))),
        ),
        "`profile` / pandas": (partial(ts.profile, x), with_pandas),
    }
    rows = {}
    for name, (ours, theirs) in pairs.items():
        ours()
        own, other = best_seconds(ours), best_seconds(theirs)
        rows[name] = {"ours": seconds(own), "peer": seconds(other), "ratio": times(other / own)}
    publish("peers", pd.DataFrame(rows).T.rename_axis("ours / peer (target)"))


if __name__ == "__main__":
    run_parts(__doc__, [against_peers], data=True)
