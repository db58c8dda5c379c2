"""Small forecasters behind the adapter protocol."""

from dataclasses import dataclass, field

import numpy as np

from tsselect.adapters.protocol import Adapter, Forecasts
from tsselect.panel.frames import Keys, LongFrame
from tsselect.panel.grid import read_grid


def grid_of(frame, horizon):
    return read_grid(LongFrame(frame, Keys(None, None, None)), horizon, None)


@dataclass
class Recorder(Adapter):
    """Counts on from the last value, and keeps what it was given."""

    histories: list = field(default_factory=list)
    name = "recorder"

    def forecast(self, histories, horizon, quantiles):
        self.histories += histories
        last = np.array([history.target[~np.isnan(history.target)][-1] for history in histories])
        median = last[:, None] + np.arange(1, horizon + 1)
        return Forecasts(median + 0.25, np.array([median + (share - 0.5) for share in quantiles]))
