"""What an MLForecast was told in its `fit`, which is as much a part of it as its lags are."""

import re
from typing import Any

from mlforecast import MLForecast

from tsselect.panel.frames import Keys

_POLARS_FREQUENCY = re.compile(r"(\d+(ns|us|ms|s|mo|m|h|d|w|q|y))+")


def fit_settings(forecaster: MLForecast) -> dict[str, Any]:
    """The arguments of its latest `fit`, but for the columns' roles. It does not keep `models_fit_kwargs`."""
    series = forecaster.ts
    names = ("dropna", "keep_last_n", "as_numpy", "weight_col", "max_horizon")
    settings = {name: getattr(series, name, None) for name in names}
    settings["horizon_features"] = getattr(series, "horizon_features_", None) or None
    settings["prediction_intervals"] = getattr(forecaster, "prediction_intervals", None)
    steps = getattr(series, "_horizons", None)
    if steps is not None and len(steps) < max(steps) + 1:
        settings |= {"max_horizon": None, "horizons": [step + 1 for step in steps]}
    return {name: value for name, value in settings.items() if value is not None}


def fitted_keys(forecaster: MLForecast) -> Keys:
    series = forecaster.ts
    return Keys(*(getattr(series, name, None) for name in ("time_col", "id_col", "target_col")))


def static_features(forecaster: MLForecast) -> list[str]:
    """Those that its latest `fit` named."""
    return list(getattr(forecaster.ts, "static_features", None) or ())


def is_polars_frequency(freq: Any) -> bool:
    return isinstance(freq, str) and _POLARS_FREQUENCY.fullmatch(freq) is not None
