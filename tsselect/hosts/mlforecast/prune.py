"""An MLForecast that computes only the lags, windows and date features that its selectors kept."""

import inspect
from copy import deepcopy
from typing import Any

from mlforecast import MLForecast
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from tsselect.selectors.base import Selector
from tsselect.selectors.fixed import FixedSelector


def prune(fitted: MLForecast) -> MLForecast:
    if not hasattr(fitted, "models_"):
        raise ValueError("prune needs a fitted MLForecast. Call fit first.")
    series, models, needed = fitted.ts, {}, set()
    for name, model in fitted.models_.items():
        if not (isinstance(model, Pipeline) and isinstance(model[0], Selector)):
            raise ValueError(
                f"There is nothing to prune by: the model {name!r} must be one scikit-learn pipeline, for all steps, "
                "that begins with one of tsselect's selectors."
            )
        count = next((at for at, (_, step) in enumerate(model.steps) if not isinstance(step, Selector)), 0)
        kept = model[:count].get_feature_names_out(series.features_order_).tolist()
        models[name] = Pipeline([(model.steps[0][0], FixedSelector(kept)), *clone(model).steps[count:]])
        needed.update(kept)

    # Its constructor keeps every argument as an attribute of `ts`.
    settings = {name: getattr(series, name) for name in inspect.signature(MLForecast).parameters if name != "models"}
    no_features: dict[str, Any] = {"lags": None, "lag_transforms": None, "date_features": None}

    def is_needed(**one_feature: Any) -> bool:
        alone = MLForecast([], **deepcopy(settings | no_features | one_feature))
        return bool(needed.intersection(alone.ts.features))

    transforms = {
        lag: [each for each in of_lag if is_needed(lag_transforms={lag: [each]})]
        for lag, of_lag in series.lag_transforms.items()
    }
    kept_features: dict[str, Any] = {
        "lags": [lag for lag in series.lags if is_needed(lags=[lag])],
        "lag_transforms": {lag: of_lag for lag, of_lag in transforms.items() if of_lag},
        "date_features": [feature for feature in series.date_features if is_needed(date_features=[feature])],
    }
    return MLForecast(models, **deepcopy(settings | kept_features))
