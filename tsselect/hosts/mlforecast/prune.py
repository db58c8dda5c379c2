"""An MLForecast that computes only the lags, windows and date features that its selectors kept."""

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

    def is_needed(**one_feature: Any) -> bool:
        alone = MLForecast([], series.freq, lag_transforms_namer=series.lag_transforms_namer, **deepcopy(one_feature))
        return bool(needed.intersection(alone.ts.features))

    transforms = {
        lag: deepcopy([each for each in of_lag if is_needed(lag_transforms={lag: [each]})])
        for lag, of_lag in series.lag_transforms.items()
    }
    return MLForecast(
        models,
        series.freq,
        lags=[lag for lag in series.lags if is_needed(lags=[lag])],
        lag_transforms={lag: of_lag for lag, of_lag in transforms.items() if of_lag},
        date_features=[feature for feature in series.date_features if is_needed(date_features=[feature])],
        num_threads=series.num_threads,
        target_transforms=deepcopy(series.target_transforms),
        lag_transforms_namer=series.lag_transforms_namer,
    )
