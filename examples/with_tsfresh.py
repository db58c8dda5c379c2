"""Pick 20 of several hundred rolling tsfresh features, shifted by the horizon so that none sees the future."""

import pandas as pd
from lightgbm import LGBMRegressor
from sales import sales
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from tsfresh import extract_features
from tsfresh.feature_extraction import EfficientFCParameters
from tsfresh.utilities.dataframe_functions import roll_time_series

from tsselect import MRMRSelector

HORIZON, WINDOW = 7, 28
QUICK = ("fft_coefficient", "quantile", "energy_ratio_by_chunks", "index_mass_quantile", "mean", "maximum", "c3")

history = sales(shops=3, days=150)[["unique_id", "ds", "y"]]
options = {"column_sort": "ds", "n_jobs": 0, "disable_progressbar": True}
windows = roll_time_series(history, "unique_id", min_timeshift=WINDOW - 1, max_timeshift=WINDOW - 1, **options)
settings = {name: EfficientFCParameters()[name] for name in QUICK}
X = extract_features(windows.drop(columns="unique_id"), settings, column_id="id", **options)

# A window that ends on one day describes the day a horizon later. The index is (segment, time).
X.index = X.index.set_levels(X.index.levels[1] + pd.Timedelta(days=HORIZON), level=1)
X = X.sort_index(level=1).rename(columns=lambda name: name.replace('"', ""))  # LightGBM refuses quotes in names
y = history.set_index(["unique_id", "ds"]).y.reindex(X.index)
known = y.notna().to_numpy()

pipeline = make_pipeline(MRMRSelector(20), LGBMRegressor(verbosity=-1))
error = -cross_val_score(pipeline, X[known], y[known], cv=TimeSeriesSplit(2), scoring="neg_mean_absolute_error").mean()
forecast = pipeline.fit(X[known], y[known]).predict(X[~known])
selected = pipeline[0].selection_.features
print(f"{len(selected)} of {X.shape[1]} features, MAE {error:.1f}:", selected)
