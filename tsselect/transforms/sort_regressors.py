"""Forecasts that repeat from one process to the next."""

import pandas as pd
from etna.datasets import TSDataset
from etna.transforms import IrreversibleTransform

from tsselect.transforms.config import PlainConfig


class SortRegressorsTransform(PlainConfig, IrreversibleTransform):
    """Sort the dataset's regressors. ETNA keeps them in set order, so a seeded model varies with PYTHONHASHSEED."""

    def __init__(self) -> None:
        super().__init__(required_features=["target"])

    def get_regressors_info(self) -> list[str]:
        return []

    def fit(self, ts: TSDataset) -> "SortRegressorsTransform":
        return self

    def transform(self, ts: TSDataset) -> TSDataset:
        ts.regressors.sort()
        return ts

    def _fit(self, df: pd.DataFrame) -> None:
        """There is nothing to learn."""

    def _transform(self, df: pd.DataFrame) -> pd.DataFrame:
        return df
