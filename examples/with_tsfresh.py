"""tsfresh's rolling features, competing with the search's own."""

import pandas as pd
from sales import sales
from tsfresh import extract_features
from tsfresh.feature_extraction import EfficientFCParameters
from tsfresh.utilities.dataframe_functions import roll_time_series

from tsselect import DirectForecaster, FeatureSearch

HORIZON, WINDOW = 7, 28
QUICK = ("quantile", "energy_ratio_by_chunks", "index_mass_quantile", "autocorrelation", "skewness", "c3")

history = sales(shops=3, days=150)[["unique_id", "ds", "y"]]
options = {"column_sort": "ds", "n_jobs": 0, "disable_progressbar": True}
windows = roll_time_series(history, "unique_id", min_timeshift=WINDOW - 1, max_timeshift=WINDOW - 1, **options)
settings = {name: EfficientFCParameters()[name] for name in QUICK}
extracted = extract_features(windows.drop(columns="unique_id"), settings, column_id="id", **options)

# A window is known once it has ended, like any input outside known_future: the search reads it at each origin.
data = pd.merge(history, extracted.rename_axis(["unique_id", "ds"]).reset_index(), how="left")
forecaster = DirectForecaster(FeatureSearch(HORIZON)).fit(data)
forecast = forecaster.predict(data)
table = forecaster.selection_.to_frame()
competing = table[table.index.str.startswith("y__")]
print(f"{competing.selected.sum()} of {len(competing)} tsfresh features were kept:", forecaster.plan_.features)
