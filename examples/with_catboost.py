"""A plan's tables with a CatBoost model of your own, and the plan saved for production."""

from catboost import CatBoostRegressor

import tsselect

sales = tsselect.make_sales()
tsselect.FeatureSearch(7, known_future=["promotion"]).fit(sales).plan_.to_json("plan.json")

plan = tsselect.FeaturePlan.load("plan.json")
train, future = plan.training_table(sales, draws=2), plan.future_table(sales)
model = CatBoostRegressor(100, silent=True, allow_writing_files=False).fit(train[plan.features], train["target"])
forecast = future[["segment", "timestamp"]].assign(
    forecast=plan.to_target(future, model.predict(future[plan.features]))
)
print(forecast)
