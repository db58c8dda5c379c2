"""The check for leaks that every command runs first."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from tsselect.analysis.data import read_panel
from tsselect.analysis.leaks.findings import Kind
from tsselect.analysis.leaks.search import panel_leaks
from tsselect.panel.frames import Keys
from tsselect.panel.panel import in_memory

_CHECKED_CELLS = 5_000_000


class Leaks:
    """`used` are the columns that a model would get as they are; `vouched`, those that --known-future names."""

    def __init__(self, frame: pd.DataFrame, keys: Keys, horizon: int, used: Collection[str], vouched: Collection[str]):
        self.records: list[dict[str, Any]] = []
        if keys.target is None or len(frame.columns) == len(keys.names):
            return
        rows = max(2_000, _CHECKED_CELLS // frame.shape[1])
        if len(frame) > rows and keys.segment is not None:
            codes, found = pd.factorize(frame[keys.segment])
            frame = frame[codes < np.ceil(len(found) * rows / len(frame))]
        frame = frame.iloc[-4 * rows :]
        panel = read_panel(frame.drop(columns=keys.target), frame[keys.target].to_numpy(), keys.segment, keys.time)
        for name, leak in panel_leaks(in_memory(panel), horizon).items():
            if leak.kind is Kind.EXACT:
                action = "It is left out."
            elif leak.kind is Kind.PROXY and name in vouched:
                continue
            elif leak.kind is Kind.PROXY:
                action = "If it is known in advance, vouch for it with --known-future; "
                action += (
                    f"if not, shift it {horizon} steps or pass --ignore."
                    if name in used
                    else "until then only its past is used."
                )
            else:
                action = leak.cure(horizon) if name in used else "Only its past is used."
            sentence = f"Possible leak: {name!r}. {leak.explanation(horizon)} {action}"
            self.records.append(
                {"feature": name, "kind": leak.kind.value, "left_out": leak.kind is Kind.EXACT, "explanation": sentence}
            )

    @property
    def left_out(self) -> list[str]:
        return [record["feature"] for record in self.records if record["left_out"]]

    @property
    def sentences(self) -> list[str]:
        return [record["explanation"] for record in self.records]
