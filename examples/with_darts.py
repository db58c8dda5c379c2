"""A selector inside a Darts regression model."""

from darts import TimeSeries
from darts.models import SKLearnModel
from sales import NOISE, sales
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from tsselect import MRMRSelector

frame = sales(shops=1)
target, inputs = (TimeSeries.from_dataframe(frame, "ds", columns) for columns in ("y", ["promotion", *NOISE]))
model = SKLearnModel(lags=14, lags_future_covariates=[0], model=make_pipeline(MRMRSelector(5), Ridge()))
forecast = model.fit(target[:-7], future_covariates=inputs).predict(7)
# Darts hands over an array, and knows its columns' names.
selected = [
    name for name, is_kept in zip(model.lagged_feature_names, model.model[0].get_support(), strict=True) if is_kept
]
error = abs(forecast.values() - target[-7:].values()).mean()
print(selected, error)
