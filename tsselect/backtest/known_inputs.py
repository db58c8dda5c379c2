"""An input that is the target under another name makes any backtest look perfect."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

from tsselect._utils.names import listed
from tsselect.backtest.data import Data
from tsselect.kernels.same_time import is_function, mostly

_CELLS, _SEGMENTS = 10_000, 5


def without_target_copies(data: Data, named: Collection[str] = ()) -> tuple[Data, list[str]]:
    """The data, and notes. Such an input stays known in advance only if the caller said so, or an arm `named` it."""
    known = data.known_or_all()
    copies = _target_copies(data, {*known, *named})
    vouched = [name for name in copies if data.known is not None or name in named]
    assumed = [name for name in copies if name not in vouched]
    notes = []
    if vouched:
        notes.append(f"{_finding(vouched)}. Unless it really is known in advance, these errors are too good.")
    if assumed:
        notes.append(f"{_finding(assumed)}, so it was not used.")
        data = replace(data, known=[name for name in known if name not in assumed])
    return data, notes


def _target_copies(data: Data, names: Collection[str]) -> list[str]:
    if not names:
        return []
    grid = data.sample(_CELLS, _SEGMENTS)
    spans = [slice(*ends) for ends in pairwise(grid.offsets[: _SEGMENTS + 1])]
    return [
        name
        for name, values in grid.inputs.items()
        if name in names
        and name not in grid.labels
        and mostly(is_function(values[span].astype(float), grid.target[span].astype(float)) for span in spans)
    ]


def _finding(names: list[str]) -> str:
    return f"Leak in {listed(names)}: a function of the target at the same time"
