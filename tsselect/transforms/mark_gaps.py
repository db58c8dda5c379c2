"""Keep the training rows that have gaps in their features."""

import pandas as pd
from etna.transforms import IrreversibleTransform

from tsselect.panel.wide import TARGET
from tsselect.transforms.config import PlainConfig

BELOW_EVERYTHING = -1e30


class MarkGapsTransform(PlainConfig, IrreversibleTransform):
    """Fill the gaps in features, since ETNA's models drop every row that has one.

    Numbers get -1e30, which a tree model splits off as CatBoost does NaN; categories get their commonest label.
    Use it last, and with tree models only.

    Examples
    --------
    >>> from etna.transforms import LagTransform
    >>> import tsselect
    >>> ts = tsselect.to_tsdataset(tsselect.make_sales(), known_future=["promotion", "weekend", "noise"])
    >>> ts.fit_transform([LagTransform("target", [7], "lag"), tsselect.MarkGapsTransform()])
    >>> bool(ts.to_pandas().notna().all(axis=None))
    True
    """

    def __init__(self) -> None:
        super().__init__(required_features="all")

    def get_regressors_info(self) -> list[str]:
        return []

    def _fit(self, df: pd.DataFrame) -> None:
        """There is nothing to learn."""

    def _transform(self, df: pd.DataFrame) -> pd.DataFrame:
        marked = {key: column if key[1] == TARGET else _marked(column) for key, column in df.items()}
        return pd.DataFrame(marked).rename_axis(columns=df.columns.names)


def _marked(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):  # ETNA cannot forecast once a category's labels have changed
        return column.fillna(column.value_counts().idxmax()) if len(column.cat.categories) else column
    return column.fillna(BELOW_EVERYTHING) if column.dtype.kind == "f" else column
