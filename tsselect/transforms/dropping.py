"""A transform that removes columns, and gives them back so that earlier transforms can be inverted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd
from etna.datasets import TSDataset
from etna.transforms import Transform

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.panel.wide import TARGET, dataset_features, dataset_frame, last_values
from tsselect.transforms.config import PlainConfig


@dataclass(eq=False, repr=False, kw_only=True)
class DroppingTransform(PlainConfig, Transform):
    required_features: ClassVar[str] = "all"

    return_features: bool = False

    dropped_: list[str] | None = field(default=None, init=False)
    _removed: tuple[pd.DataFrame, list[str]] | None = field(default=None, init=False)  # values, and the regressors

    def get_regressors_info(self) -> list[str]:
        return []

    def _remember_dropped(self, ts: TSDataset, names: Sequence[str]) -> None:
        self.last_timestamp_ = dataset_frame(ts).index[-1]
        self.dropped_, self._removed = sorted(names), None

    def _require_fitted(self) -> Sequence[str]:
        if self.dropped_ is None:
            raise ValueError(f"{type(self).__name__} is not fitted. Call fit before transform.")
        return self.dropped_

    def _check_inputs(self, ts: TSDataset, names: Sequence[str]) -> None:
        present = set(dataset_features(ts))
        absent = [name for name in names if name not in present]
        if absent:
            raise ValueError(f"Selected features are absent from the dataset: {listed(absent)}.")
        self._warn_of_gaps_ahead(ts, names)

    def _warn_of_gaps_ahead(self, ts: TSDataset, features: Sequence[str]) -> None:
        frame = dataset_frame(ts)
        last = frame.index[-1]
        if type(last) is type(self.last_timestamp_) and last <= self.last_timestamp_:
            return
        missing = pd.isna(last_values(frame, [TARGET, *features]))
        short = [name for name, gaps in zip(features, missing[1:], strict=True) if gaps.any()]
        # Past the training data, a known target means later history, not a forecast; unless an imputer filled it.
        if short and (missing[0].all() or missing[1:].all(axis=1).any()):
            warn(
                f"Selected features are missing over the forecast horizon: {listed(short)}. "
                "A lag must be at least as long as the horizon, and a regressor must be known that far ahead."
            )

    def _drop(self, ts: TSDataset) -> TSDataset:
        names = sorted(set(self._require_fitted()) & set(dataset_features(ts)))
        if self.return_features:
            frame = dataset_frame(ts)
            removed = frame.loc[:, frame.columns.get_level_values("feature").isin(names)]
            self._removed = (removed, sorted(set(names) & set(ts.regressors)))
        if names:
            ts.drop_features(names)
        ts.regressors.sort()  # ETNA keeps them in set order, which would tie forecasts to PYTHONHASHSEED
        return ts

    def inverse_transform(self, ts: TSDataset) -> TSDataset:
        """Put the dropped columns back: with their values under `return_features`, else as NaN."""
        names = sorted(set(self._require_fitted()) - set(dataset_features(ts)))
        if names:
            columns = pd.MultiIndex.from_product([ts.segments, names], names=["segment", "feature"])
            if self._removed is None:
                ts.add_features_from_pandas(pd.DataFrame(np.nan, ts.timestamps, columns))
            else:
                removed, regressors = self._removed
                ts.add_features_from_pandas(removed.reindex(ts.timestamps, columns=columns), regressors=regressors)
        return ts

    def _fit(self, df: pd.DataFrame) -> None:
        raise TypeError("This transform needs the dataset's regressors: call fit(ts).")

    def _transform(self, df: pd.DataFrame) -> pd.DataFrame:
        return df.drop(columns=list(self._require_fitted()), level="feature", errors="ignore")
