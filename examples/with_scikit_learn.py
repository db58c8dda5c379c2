"""Selectors in a scikit-learn pipeline, with top_k tuned on later data."""

from sales import sales
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline

from tsselect import MRMRSelector, QualitySelector

frame = sales()
frame = frame.assign(lag_7=frame.groupby("unique_id").y.shift(7)).dropna().sort_values("ds")
keys = {"segment_col": "unique_id", "time_col": "ds"}
pipeline = make_pipeline(QualitySelector(keep_keys=True, **keys), MRMRSelector(**keys), LinearRegression())
search = GridSearchCV(pipeline, {"mrmrselector__top_k": [1, 2, 20]}, cv=TimeSeriesSplit(3))
search.fit(frame.drop(columns="y"), frame.y)
selected = search.best_estimator_["mrmrselector"].selection_.features
print(selected)
