"""Two ways into skforecast: its own selection helper, and inside the estimator."""

from lightgbm import LGBMRegressor
from sales import sales
from skforecast.feature_selection import select_features_multiseries
from skforecast.model_selection import TimeSeriesFold, backtesting_forecaster_multiseries
from skforecast.recursive import ForecasterRecursiveMultiSeries
from sklearn.pipeline import make_pipeline

from tsselect import MRMRSelector

shops = {name: rows.set_index("ds").asfreq("D") for name, rows in sales().groupby("unique_id")}
series = {name: rows.y[:-7] for name, rows in shops.items()}
exog = {name: rows.drop(columns=["unique_id", "y"]) for name, rows in shops.items()}
booster = LGBMRegressor(verbosity=-1)

# The helper removes the series id, so the selector tells the series apart by where their dates start again.
forecaster = ForecasterRecursiveMultiSeries(booster, lags=14)
lags, _, columns, *_ = select_features_multiseries(
    forecaster, MRMRSelector(5), series, exog, subsample=1.0, verbose=False
)

# keep_keys leaves the series id in, which one model of all series needs.
selector = MRMRSelector(5, segment_col="_level_skforecast", keep_keys=True)
forecaster = ForecasterRecursiveMultiSeries(make_pipeline(selector, booster), lags=14)
forecaster.fit(series, exog=exog)
selected = forecaster.estimator[0].selection_.features
forecast = forecaster.predict(7, exog={name: rows[-7:] for name, rows in exog.items()})
folds = TimeSeriesFold(steps=7, initial_train_size=279, refit=True)
metrics, _ = backtesting_forecaster_multiseries(
    forecaster, series, folds, "mean_absolute_error", exog=exog, show_progress=False
)
error = metrics.mean_absolute_error.iloc[-1]
print(lags, columns, selected, error)
