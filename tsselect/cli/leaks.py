"""The check for leaks that every command runs first."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.threads import thread_count
from tsselect.analysis.leaks.examination import leaks_in
from tsselect.analysis.leaks.findings import Kind, Leak
from tsselect.analysis.leaks.observations import Observations
from tsselect.panel.frames import Keys

_CHECKED_CELLS = 5_000_000
_LEAST_ROWS = 2_000
_FEATURES_WORTH_THREADS = 20
_SAME_TIME = (Kind.EXACT, Kind.PROXY, Kind.PAIR)
_FILLED = 0.9  # of the future rows; a lag would fill only the first few


class Leaks:
    """`used` are the columns that a model would get as they are; `vouched`, those that --known-future names.

    `is_added` marks rows that the file does not have, whose inputs say nothing of it.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        keys: Keys,
        horizon: int,
        used: Collection[str],
        vouched: Collection[str],
        is_added: np.ndarray | None = None,
    ):
        self.records: list[dict[str, Any]] = []
        n_features = len(frame.columns) - len(keys.names)
        if keys.target is None or not n_features:
            return
        sample = _sample(frame, keys, is_added)
        threads = thread_count() if n_features > _FEATURES_WORTH_THREADS else 1
        data = Observations.of_frame(sample, keys.time, keys.segment, keys.target)
        for name, leak in leaks_in(data, horizon, threads).items():
            is_vouched = name in vouched and leak.kind in _SAME_TIME
            if is_vouched and (leak.kind is Kind.PROXY or _fills_the_future(sample, keys, name)):
                continue
            sentence = f"Possible leak: {name!r}. {leak.explanation(horizon)} {_action(leak, horizon, name in used)}"
            self.records.append(
                {"feature": name, "kind": leak.kind.value, "left_out": leak.kind is Kind.EXACT, "explanation": sentence}
            )

    @property
    def left_out(self) -> list[str]:
        return [record["feature"] for record in self.records if record["left_out"]]

    @property
    def sentences(self) -> list[str]:
        return [record["explanation"] for record in self.records]


def _sample(frame: pd.DataFrame, keys: Keys, is_added: np.ndarray | None) -> pd.DataFrame:
    """The first segments, and of very long ones the last rows."""
    rows = max(_LEAST_ROWS, _CHECKED_CELLS // frame.shape[1])
    is_kept = np.ones(len(frame), dtype=bool) if is_added is None else ~is_added
    if len(frame) > rows and keys.segment is not None:
        codes, found = pd.factorize(frame[keys.segment])
        is_kept &= codes < np.ceil(len(found) * rows / len(frame))
    if not is_kept.all():
        frame = frame[is_kept]
    return frame.iloc[-4 * rows :]


def _fills_the_future(frame: pd.DataFrame, keys: Keys, name: str) -> bool:
    """What has values where the target has none yet cannot be made from it. A formula gives zeros there."""
    if keys.time is None:
        return False
    last_target = frame.loc[frame[keys.target].notna(), keys.time].max()
    future = frame.loc[frame[keys.time] > last_target, name]
    return len(future) > 0 and future.notna().mean() >= _FILLED and bool((future.dropna() != 0).any())


def _action(leak: Leak, horizon: int, is_used: bool) -> str:
    if leak.kind is Kind.EXACT:
        return "It is left out."
    if leak.kind is not Kind.PROXY:
        return leak.cure(horizon) if is_used else "Only its past is used."
    vouching = "If it is known in advance, vouch for it with --known-future"
    if is_used:
        return f"{vouching}; if not, shift it {horizon} steps or pass --ignore."
    return f"{vouching}; until then only its past is used."
