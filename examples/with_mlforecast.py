"""A selector inside mlforecast's model."""

from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from sales import sales
from sklearn.pipeline import make_pipeline

from tsselect import MRMRSelector


def time(dates):
    return dates


frame = sales()
train, future = frame[frame.ds <= "2024-10-19"], frame[frame.ds > "2024-10-19"]
model = make_pipeline(MRMRSelector(5, segment_col="unique_id", time_col="time"), LGBMRegressor(verbosity=-1))
# The model sees the id and the time only as features: date_features=[time], static_features=["unique_id"].
forecaster = MLForecast({"model": model}, freq="D", lags=range(1, 15), date_features=[time])
forecaster.fit(train, static_features=["unique_id"])
selected = forecaster.models_["model"][0].selection_.features
forecast = forecaster.predict(7, X_df=future.drop(columns="y"))
backtest = forecaster.cross_validation(train, n_windows=2, h=7, static_features=["unique_id"])
error = (backtest.model - backtest.y).abs().mean()
print(selected, error)
