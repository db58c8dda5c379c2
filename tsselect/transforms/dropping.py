"""A transform that removes columns, and gives them back so that earlier transforms can be inverted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from etna.datasets import TSDataset
from etna.transforms import Transform

from tsselect._utils.names import listed
from tsselect.panel.wide import dataset_features, dataset_frame, future_steps
from tsselect.transforms.config import PlainConfig
from tsselect.transforms.gaps import warn_of_gaps_ahead


@dataclass(eq=False, repr=False, kw_only=True)
class DroppingTransform(PlainConfig, Transform):
    required_features: ClassVar[str] = "all"

    return_features: bool = False

    dropped_: list[str] | None = field(default=None, init=False)
    # A frame that holds the columns which the last `transform` removed, and those of them that were regressors.
    _removed: tuple[pd.DataFrame, list[str]] | None = field(default=None, init=False)

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a saved file holds no data, unless `return_features` asks for that."""
        if self._removed is None or not self.return_features:
            return vars(self) | {"_removed": None}
        frame, regressors = self._removed
        return vars(self) | {"_removed": (_only(frame, self._require_fitted()), regressors)}

    def get_regressors_info(self) -> list[str]:
        return []

    def _remember_dropped(self, ts: TSDataset, names: Sequence[str]) -> None:
        self.last_timestamp_ = dataset_frame(ts).index[-1]
        self.dropped_ = sorted(names)
        self._removed = None

    def _require_fitted(self) -> Sequence[str]:
        if self.dropped_ is None:
            raise ValueError(f"{type(self).__name__} is not fitted. Call fit before transform.")
        return self.dropped_

    def _require_columns(self, ts: TSDataset, names: Sequence[str]) -> None:
        present = set(dataset_features(ts))
        absent = [name for name in names if name not in present]
        if absent:
            raise ValueError(f"Selected features are absent from the dataset: {listed(absent)}.")

    def _steps_ahead(self, ts: TSDataset) -> int:
        """How many of the last timestamps are a future to forecast."""
        last = dataset_frame(ts).index[-1]
        return 0 if type(last) is type(self.last_timestamp_) and last <= self.last_timestamp_ else future_steps(ts)

    def _check_horizon(self, ts: TSDataset, names: Sequence[str]) -> None:
        if names and (steps := self._steps_ahead(ts)):
            warn_of_gaps_ahead(ts, names, steps)

    def _drop(self, ts: TSDataset) -> TSDataset:
        names = sorted(set(self._require_fitted()) & set(dataset_features(ts)))
        frame = dataset_frame(ts)
        steps = 0 if self.return_features else self._steps_ahead(ts)
        # A forecast needs only its horizon back. Otherwise the frame is held as it is, which copies nothing.
        held = frame.iloc[-steps:].copy() if steps else frame.copy(deep=False)
        self._removed = (held, sorted(set(names) & set(ts.regressors)))
        if names:
            ts.drop_features(names)
        ts.regressors.sort()  # ETNA keeps them in set order, which would tie forecasts to PYTHONHASHSEED
        return ts

    def inverse_transform(self, ts: TSDataset) -> TSDataset:
        """Put the dropped columns back, with the values that the last `transform` took from those timestamps.

        Parameters
        ----------
        ts : TSDataset
            It is changed in place.
        """
        names = sorted(set(self._require_fitted()) - set(dataset_features(ts)))
        if names:
            columns = pd.MultiIndex.from_product([ts.segments, names], names=["segment", "feature"])
            if self._removed is None:
                ts.add_features_from_pandas(pd.DataFrame(np.nan, ts.timestamps, columns))
            else:
                frame, regressors = self._removed
                ts.add_features_from_pandas(
                    _only(frame, names).reindex(ts.timestamps, columns=columns), regressors=regressors
                )
        return ts

    def _fit(self, df: pd.DataFrame) -> None:
        raise TypeError("This transform needs the dataset's regressors: call fit(ts).")

    def _transform(self, df: pd.DataFrame) -> pd.DataFrame:
        return df.drop(columns=list(self._require_fitted()), level="feature", errors="ignore")


def _only(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    return frame.loc[:, frame.columns.get_level_values("feature").isin(names)]
