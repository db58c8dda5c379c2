"""A selector inside sktime's reduction of forecasting to regression."""

from sales import sales
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sktime.forecasting.compose import make_reduction

from tsselect import MRMRSelector

frame = sales(shops=1).set_index("ds").to_period("D")[["y", "promotion", "noise_0", "noise_1"]]
train, future = frame.iloc[:-7], frame.iloc[-7:]
# sktime hands over an array: the target's 14 latest values, then as many of each column of X.
forecaster = make_reduction(make_pipeline(MRMRSelector(8), Ridge()), window_length=14)
forecast = forecaster.fit(train["y"], train.drop(columns="y")).predict(range(1, 8), future.drop(columns="y"))
selected = forecaster.estimator_[0].selection_.features
error = (forecast - future["y"]).abs().mean()
print(selected, error)
