"""How large errors are at each time of the year, over all segments. It foresees a volatile season before it begins."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from tsselect.panel.timeline import YEAR_DAYS

_DAYS = 365
_PRIOR_ROWS = 10  # of the usual size, that the errors of some days are mixed with
_LARGEST = 12  # times its segment's mean, that one error counts for


@dataclass
class YearProfile:
    first_year: int  # since 1970
    totals: np.ndarray  # years x days, of errors as shares of their segment's mean
    counts: np.ndarray

    @classmethod
    def fit(cls, day: np.ndarray, segment: np.ndarray, sizes: np.ndarray) -> "YearProfile":
        means = np.bincount(segment, sizes) / np.bincount(segment).clip(1)
        shares = np.minimum(np.nan_to_num(sizes / means[segment], nan=1), _LARGEST)
        year, place = _year_and_place(day)
        totals, counts = np.zeros((2, np.ptp(year) + 1, _DAYS))
        np.add.at(totals, (year - year.min(), place), shares)
        np.add.at(counts, (year - year.min(), place), 1)
        return cls(int(year.min()), totals, counts)

    def at(self, day: np.ndarray, span: int) -> np.ndarray:
        """The logarithm of the size over the `span` days around each day, as the other years show it."""
        year, place = _year_and_place(day)

        def of_other_years(table: np.ndarray) -> np.ndarray:
            padded = np.pad(table, ((1, 1), (0, 0)))  # a span may reach over the new year
            sums = span * uniform_filter1d(padded.ravel(), span).reshape(padded.shape)
            own = year - self.first_year + 1
            is_seen = (own >= 0) & (own < len(sums))
            return sums.sum(axis=0)[place] - np.where(is_seen, sums[own.clip(0, len(sums) - 1), place], 0)

        return np.log((of_other_years(self.totals) + _PRIOR_ROWS) / (of_other_years(self.counts) + _PRIOR_ROWS))


def _year_and_place(day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.divmod(np.floor(day / YEAR_DAYS * _DAYS).astype(np.int64), _DAYS)
