"""What our ETNA transforms share."""

import pandas as pd
from etna.datasets import TSDataset
from etna.transforms import IrreversibleTransform

from tsselect.transforms.config import PlainConfig


class DatasetTransform(PlainConfig, IrreversibleTransform):
    """A step that works on the dataset as a whole, not on a frame cut from it. By itself it changes nothing."""

    def __init__(self) -> None:
        super().__init__(required_features=["target"])

    def get_regressors_info(self) -> list[str]:
        return []

    def fit(self, ts: TSDataset) -> "DatasetTransform":
        return self

    def transform(self, ts: TSDataset) -> TSDataset:
        return ts

    def _fit(self, df: pd.DataFrame) -> None:
        """ETNA requires it, but `fit` does not call it."""

    def _transform(self, df: pd.DataFrame) -> pd.DataFrame:
        return df
