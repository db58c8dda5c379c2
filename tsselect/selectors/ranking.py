"""A method's answer, before it is worded for the user."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tsselect.relevance.table import Relevance


@dataclass
class Ranking:
    """What `Selector.rank` returns. Features are numbered as the candidates are.

    Parameters
    ----------
    order : ndarray of int
        The features to keep, best first.
    scores : ndarray
        One for every candidate; greater is better.
    unit : str
        Of the scores.
    default_reason : str
        Why a feature was dropped, unless `reasons` says otherwise.
    reasons : dict, optional
        Why single features were kept or dropped.
    relevance : Relevance, optional
        The method's own table. Without one, F statistics are shown.
    note : str, optional
        A remark on the whole.
    steps : dict of lists, optional
        The columns of `Selection.path`.
    stand_ins : dict, optional
        By kept feature's name, the dropped ones that are nearly the same.
    together : list of lists of str, optional
        Features that the method found to belong together, which stay or go as one.

    Examples
    --------
    >>> import numpy as np
    >>> import tsselect
    >>> tsselect.Ranking(np.array([1]), np.array([0.1, 0.9]), "importance", "not the best").order
    array([1])
    """

    order: np.ndarray
    scores: np.ndarray
    unit: str
    default_reason: str
    reasons: dict[int, str] = field(default_factory=dict)
    relevance: Relevance | None = None
    note: str = ""
    steps: dict[str, list[Any]] = field(default_factory=dict)
    stand_ins: dict[str, list[str]] = field(default_factory=dict)
    together: list[list[str]] = field(default_factory=list)


def best_first(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-scores, kind="stable")


def all_but(order: np.ndarray, dropped: Iterable[int]) -> np.ndarray:
    return order[~np.isin(order, list(dropped))]
