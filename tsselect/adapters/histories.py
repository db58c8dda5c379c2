"""From a grid's rows to the histories that an adapter takes, and from its answers back to those rows."""

from collections.abc import Sequence

import numpy as np

from tsselect.adapters.protocol import Adapter, SeriesHistory
from tsselect.features.encoding import Input, encoded
from tsselect.features.origins import RowIndex
from tsselect.panel.grid import Grid
from tsselect.panel.regular_axis import regular_axis

MEDIAN = 0.5


def adapter_rows(
    adapter: Adapter,
    grid: Grid,
    index: RowIndex,
    inputs: Sequence[Input] = (),
    quantiles: Sequence[float] = (),
    metric: str = "MAE",
) -> tuple[np.ndarray, np.ndarray]:
    """The forecasts, and quantiles x rows; NaN where there is no answer. Each row has its own origin.

    The forecasts are medians for the metric "MAE", and else means. Nothing after a row's origin is passed on, save
    the known inputs. Each pair of segment and origin costs one forecast.
    """
    changing = [column for column in inputs if column.role != "static"]
    axis = regular_axis(grid.timeline, grid.timeline.frequency)  # where a season is a fixed number of steps
    grid = axis.grid(encoded(grid, changing))
    index = RowIndex(index.segment, *axis.rows(index.tick, index.step))

    forecast = np.full(len(index), np.nan)
    bounds = np.full((len(quantiles), len(index)), np.nan)
    origin = index.tick - index.step
    first = grid.observed[0][index.segment]
    has_history = (first >= 0) & (first <= origin)
    if not has_history.any():
        return forecast, bounds

    pairs, pair_of_row = np.unique([index.segment[has_history], origin[has_history]], axis=1, return_inverse=True)
    horizon = int(index.step.max())
    known = [column.name for column in changing if column.role == "known_future"]
    histories = [_history(grid, segment, tick, horizon, known) for segment, tick in pairs.T]
    answer = adapter.forecast(histories, horizon, [*quantiles, MEDIAN])

    places = (pair_of_row.ravel(), index.step[has_history] - 1)
    points = answer.quantiles[-1] if metric == "MAE" else answer.mean
    forecast[has_history] = points[places]
    for row, values in zip(bounds, answer.quantiles, strict=False):
        row[has_history] = values[places]
    return _finite(forecast), _finite(bounds)


def _history(grid: Grid, segment: int, origin: int, horizon: int, known: Sequence[str]) -> SeriesHistory:
    first = grid.observed[0][segment]
    start = grid.offsets[segment] + first - grid.starts[segment]
    length = origin - first + 1

    def span(values: np.ndarray, skipped: int, steps: int) -> np.ndarray:
        """NaN beyond the segment's last cell."""
        found = values[start + skipped : grid.offsets[segment + 1]][:steps]
        if len(found) == steps:
            return found
        return np.concatenate([found, np.full(steps - len(found), np.nan)])

    return SeriesHistory(
        span(grid.target, 0, length),
        {name: span(values, 0, length) for name, values in grid.inputs.items()},
        {name: span(grid.inputs[name], length, horizon) for name in known},
    )


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)
