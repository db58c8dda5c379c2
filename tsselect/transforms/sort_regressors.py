"""Forecasts that repeat from one process to the next."""

from etna.datasets import TSDataset

from tsselect.transforms.base import DatasetTransform


class SortRegressorsTransform(DatasetTransform):
    """Sort the dataset's regressors. ETNA keeps them in set order, so a seeded model varies with PYTHONHASHSEED.

    The selecting transforms already do this.

    Examples
    --------
    >>> import tsselect
    >>> ts = tsselect.to_tsdataset(tsselect.make_sales(), known_future=["promotion", "weekend", "noise"])
    >>> tsselect.SortRegressorsTransform().fit_transform(ts).regressors
    ['noise', 'promotion', 'weekend']
    """

    def transform(self, ts: TSDataset) -> TSDataset:
        ts.regressors.sort()
        return ts
