"""What a check found."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Finding:
    finding: str
    subject: str
    expected: float
    found: float
    is_stale: bool
    sentence: str


@dataclass(frozen=True, repr=False)
class Check:
    """How a forecaster has done since its fit, as `DirectForecaster.check` returns it.

    Attributes
    ----------
    is_stale : bool
        Whether it should be fitted again.
    findings : DataFrame
        A row each for "errors", "bias" and "naive", and then one for each "input" and "segment" that has drifted and
        each sign of a broken "feed". Its columns are `finding`, `subject`, `expected`, `found`, `is_stale` and
        `sentence`.
    sentences : list of str
        The verdict, and then the findings.

    Examples
    --------
    >>> import tsselect
    >>> sales = tsselect.make_sales().dropna()
    >>> forecaster = tsselect.DirectForecaster(tsselect.FeatureSearch(7)).fit(sales[sales.timestamp < "2024-06"])
    >>> list(forecaster.check(sales).findings.finding[:3])
    ['errors', 'bias', 'naive']
    """

    verdict: str
    items: tuple[Finding, ...] = ()

    @property
    def is_stale(self) -> bool:
        return any(item.is_stale for item in self.items)

    @property
    def findings(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.items), columns=[field.name for field in fields(Finding)])

    @property
    def sentences(self) -> list[str]:
        return [self.verdict, *(item.sentence for item in self.items)]

    def to_dict(self) -> dict[str, Any]:
        """`is_stale`, `findings` and `sentences` as plain data, ready for JSON."""
        findings = [
            asdict(item) | {"expected": _number(item.expected), "found": _number(item.found)} for item in self.items
        ]
        return {"is_stale": self.is_stale, "findings": findings, "sentences": self.sentences}

    def __repr__(self) -> str:
        return "\n".join(self.sentences)


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
