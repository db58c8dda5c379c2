"""Keep the training rows that have gaps in their features."""

import pandas as pd
from etna.datasets import TSDataset
from etna.transforms import IrreversibleTransform

from tsselect.panel.wide import TARGET, dataset_frame
from tsselect.transforms.config import PlainConfig

BELOW_EVERYTHING = -1e30
MISSING_LABEL = "(missing)"


class MarkGapsTransform(PlainConfig, IrreversibleTransform):
    """Give missing feature values a value of their own, since ETNA's models drop every row that has one.

    Numbers get -1e30, which a tree model splits off as CatBoost does NaN. Use it last, and with tree models only.
    """

    def __init__(self) -> None:
        super().__init__(required_features="all")

    def get_regressors_info(self) -> list[str]:
        return []

    def _fit(self, df: pd.DataFrame) -> None:
        """There is nothing to learn."""

    def _transform(self, df: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(
            {key: column if key[1] == TARGET else _marked(column) for key, column in df.items()}
        ).rename_axis(columns=df.columns.names)

    def transform(self, ts: TSDataset) -> TSDataset:
        ts._df = self._transform(dataset_frame(ts))  # ETNA's own update cannot add a label to a category
        return ts


def _marked(column: pd.Series) -> pd.Series:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.fillna(BELOW_EVERYTHING) if column.dtype.kind == "f" else column
    return column.cat.rename_categories(str).cat.add_categories(MISSING_LABEL).fillna(MISSING_LABEL)
