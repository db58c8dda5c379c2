"""An input that is the target under another name makes any backtest look perfect."""

from dataclasses import replace

import numpy as np

from tsselect._utils.names import listed
from tsselect.backtest.data import Data
from tsselect.kernels.same_time import is_function, mostly

_CELLS, _SEGMENTS = 10_000, 5


def without_target_copies(data: Data) -> tuple[Data, list[str]]:
    """The data, and a note. Such an input stays known in advance only if the caller said that it is."""
    grid, known = data.grid.sample(_CELLS, _SEGMENTS), data.known_or_all()
    spans = [slice(*grid.offsets[at : at + 2]) for at in np.arange(len(grid.segments))[:_SEGMENTS]]
    copies = [
        name
        for name, values in grid.inputs.items()
        if name in known
        and name not in grid.labels
        and mostly(is_function(values[span].astype(float), grid.target[span].astype(float)) for span in spans)
    ]
    if not copies:
        return data, []
    finding = f"Leak in {listed(copies)}: a function of the target at the same time"
    if data.known is not None:
        return data, [f"{finding}. Unless it really is known in advance, these errors are too good."]
    return replace(data, known=[name for name in known if name not in copies]), [f"{finding}, so it was not used."]
