"""Small forecasters behind the adapter protocol."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtri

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


@dataclass
class Weekly(Adapter):
    """`times` the mean of the same weekday over four weeks, plus `shift`; its quantiles are `width` apart."""

    times: float = 1.0
    shift: float = 0.0
    width: float = 1.0
    reads_inputs: bool = False
    histories: list = field(default_factory=list)
    name = "weekly"

    def forecast(self, histories, horizon, quantiles):
        self.histories += histories
        weeks = [pd.Series(history.target[::-1][:28]).groupby(lambda back: back % 7).mean() for history in histories]
        days = np.array([week.reindex((6 - np.arange(horizon)) % 7) for week in weeks])
        point = self.times * days + self.shift
        return Forecasts(point, np.array([point + self._offset(share) for share in quantiles]))

    def _offset(self, share):
        return 0 if share == 0.5 else self.width * ndtri(share)
