"""The candidates on a sample of rows, kept in their own units so that any reference level can be tried."""

from collections.abc import Sequence

import numpy as np

from tsselect.features.base import Feature, Unit, values_of
from tsselect.features.blends import Combination
from tsselect.features.origins import RowIndex
from tsselect.features.plan import FeaturePlan
from tsselect.features.reference import Reference, levels, sizes
from tsselect.features.rows import Rows
from tsselect.features.tables import Table, for_each_chunk
from tsselect.panel.grid import Grid
from tsselect.search.combination import fit_combination

_LARGEST = 30  # sizes of the series

Chosen = np.ndarray | slice


class Sample:
    def __init__(self, plan: FeaturePlan, grid: Grid, index: RowIndex, peers: Grid | None):
        self.plan, self.index, self.features = plan, index, [column.feature for column in plan.columns]
        self.actual, self.size = grid.target[grid.cells(index.segment, index.tick)], np.empty(len(index))
        self.values = list(np.empty((len(self.features), len(index))))
        self.levels = {reference.level: np.empty(len(index)) for reference in plan.references}

        def fill(rows: Rows, span: slice) -> None:
            self.size[span] = sizes(rows)
            for out, feature in zip(self.values, self.features, strict=True):
                out[span] = values_of(feature, rows)
            for feature, out in self.levels.items():
                out[span] = levels(rows, feature)

        for_each_chunk(grid, (), index, plan.size_window, peers, fill)
        # One mistyped value must not set the weights of the combination, nor the scale of every other row.
        self.actual = np.clip(self.actual, -_LARGEST * self.size, _LARGEST * self.size)
        self.fillers = list(map(_filler, self.features, self.values))

    def combination(self, base: Feature, rows: Chosen = slice(None)) -> Combination:
        """Fitted on these rows. It can then serve as a reference level on all of them."""
        values = [own[rows] for own in self.values]
        found = fit_combination(
            self.features, values, base, self.levels[base][rows], self.size[rows], self.actual[rows]
        )
        level = found.combine(self.levels[base], [self.values[self.features.index(part)] for part in found.parts])
        self.levels[found] = np.maximum(level, 0) if self.plan.never_negative else level
        return found

    def add(self, level: Feature) -> None:
        """Make a candidate of a reference level."""
        self.features.append(level)
        self.values.append(self.levels[level])
        self.fillers.append(0.0)

    def fitted(self, reference: Reference) -> Reference:
        return reference.fitted(self.levels[reference.level], self.size, self.actual)

    def table(self, reference: Reference, rows: Chosen = slice(None), columns: Sequence[int] | None = None) -> Table:
        scale = reference.at(self.levels[reference.level][rows], self.size[rows])
        columns = range(len(self.features)) if columns is None else columns
        x = np.empty((len(columns), len(scale.level)), dtype=np.float32)
        for out, at in zip(x, columns, strict=True):
            scale.write(out, self.values[at][rows], self.features[at].unit, self.fillers[at])
        return Table(self.index[rows], x.T, self.actual[rows], scale)


def _filler(feature: Feature, values: np.ndarray) -> float:
    """A forecast that is missing says what the reference level says; anything else takes its usual value."""
    present = values[np.isfinite(values)] if feature.unit is Unit.OWN else ()
    return float(np.median(present)) if len(present) else 0.0
