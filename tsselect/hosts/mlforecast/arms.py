"""An MLForecast in a backtest."""

from copy import deepcopy
from dataclasses import dataclass
from importlib.metadata import version
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from mlforecast import MLForecast
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from tsselect.backtest.data import Data
from tsselect.backtest.direct import selector_chain
from tsselect.backtest.hosts import ArmResult, Host
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.kernels.rolling import carried_forward
from tsselect.selectors.fixed import FixedSelector


def is_forecaster(value: Any) -> bool:
    return isinstance(value, MLForecast)


@dataclass
class Fold:
    train: pd.DataFrame
    future: pd.DataFrame | None
    static: list[str]
    keys: dict[str, Any]


class ArmsHost(Host):
    def __post_init__(self) -> None:
        if len(self.forecaster.models) != 1:
            raise ValueError("An arm needs an MLForecast with one model. Make an arm of each.")

    def arm(self, value: Any) -> Any:
        return selector_chain(value)

    def with_features(self, features: Any) -> DirectForecaster:
        return DirectForecaster(features, *self.forecaster.models.values())

    def versions(self) -> dict[str, str]:
        return {"mlforecast": version("mlforecast")}

    def cut(self, data: Data, origin: int) -> Fold:
        static, known = data.static(origin), data.known_or_all()
        dynamic = [name for name in data.grid.inputs if name in known and name not in static]
        grid = data.grid.as_of(origin, self.horizon, known)
        is_current = (grid.starts + grid.lengths > origin + self.horizon)[grid.segment_of]
        ticks, keys = (
            grid.ticks,
            {"id_col": data.keys.segment or "unique_id", "time_col": data.keys.time, "target_col": data.keys.target},
        )
        grid.inputs |= {name: carried_forward(grid.inputs[name], grid.offsets) for name in static}
        # mlforecast takes rows as consecutive steps, so a gap is given the last value before it.
        columns: dict[Any, Any] = {name: grid.column(name) for name in grid.inputs if name in (*static, *dynamic)}
        columns[keys["target_col"]] = target = carried_forward(grid.target, grid.offsets)
        # To mlforecast, a day on which the clocks change is not a step.
        stamps = grid.timeline.local if (grid.timeline.frequency.days or 0) >= 1 else grid.timeline.stamps
        frame = pd.DataFrame(
            {keys["id_col"]: grid.segments[grid.segment_of], keys["time_col"]: stamps[ticks], **columns}
        )
        future = frame.loc[(ticks > origin) & is_current, [keys["id_col"], keys["time_col"], *dynamic]]
        return Fold(
            frame[(ticks <= origin) & ~np.isnan(target) & is_current], future if dynamic else None, static, keys
        )

    def run(self, prepared: Fold, arm: Any) -> ArmResult:
        start, forecaster, keys, selection = perf_counter(), deepcopy(self.forecaster), prepared.keys, None
        (name, model), earlier = next(iter(forecaster.models.items())), getattr(forecaster.ts, "static_features", None)
        static = [*prepared.static, *({keys["id_col"]} & set(earlier or ()))]
        train = prepared.train.astype(dict.fromkeys(set(static) - set(prepared.static), "category"))
        table = forecaster.preprocess(train, static_features=static, **keys)
        features, selecting = list(forecaster.ts.features_order_), perf_counter()
        for selector in arm or ():
            columns = table[list(dict.fromkeys([keys["id_col"], keys["time_col"], *features]))]
            fitted = clone(selector).set_params(segment_col=keys["id_col"], time_col=keys["time_col"])
            selection = fitted.fit(columns, table[keys["target_col"]]).selection_
            features = [column for column in features if column in (keys["id_col"], *selection.kept)]
            forecaster.models = {name: make_pipeline(FixedSelector(features), model)}
        selecting = (perf_counter() - selecting) * bool(arm)
        forecaster.fit_models(table[forecaster.ts.features_order_], table[keys["target_col"]].to_numpy())
        forecast = forecaster.predict(self.horizon, X_df=prepared.future)
        wide = forecast.pivot(index=keys["time_col"], columns=keys["id_col"], values=name)
        return ArmResult(
            wide.set_axis(list(wide.columns), axis=1),
            perf_counter() - start,
            selecting,
            features,
            len(table),
            selection,
        )
