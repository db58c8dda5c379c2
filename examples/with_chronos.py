"""Blend with Chronos-2. It needs `pip install 'tsselect[pretrained]'`, and downloads the model the first time."""

import tsselect

sales = tsselect.make_sales().dropna()
is_last_week = sales["timestamp"] >= sales["timestamp"].unique()[-7]
known = sales.assign(target=sales["target"].mask(is_last_week))

search = tsselect.FeatureSearch(horizon=7, known_future=["promotion"])
forecasters = {
    "alone": tsselect.DirectForecaster(search),
    "blended": tsselect.DirectForecaster(search, blend_with=[tsselect.Chronos()]),
}
errors = {}
for name, forecaster in forecasters.items():
    forecast = forecaster.fit(known).predict(known, level=80).merge(sales)
    errors[name] = (forecast["forecast"] - forecast["target"]).abs().mean()
    print(f"{name}: MAE {errors[name]:.2f}")
print(forecasters["blended"].blend_.describe())
