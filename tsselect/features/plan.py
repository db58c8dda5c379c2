"""A set of features and a reference level, as plain data."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from tsselect._utils.checks import check_count
from tsselect._utils.names import require_names
from tsselect._utils.writing import write_text
from tsselect.features.base import Feature, feature_from, values_of
from tsselect.features.encoding import Input
from tsselect.features.origins import RowIndex, future_rows, training_rows
from tsselect.features.partitions import Whole, Work, map_partitions
from tsselect.features.reference import Reference, flat_levels, levels, sizes
from tsselect.features.rows import Rows
from tsselect.features.tables import Table, find_peers, for_each_chunk
from tsselect.panel.frames import Keys, LongFrame
from tsselect.panel.grid import Grid, Span, read_grid
from tsselect.panel.timeline import Frequency

FILE_FORMAT, FILE_VERSION = "tsselect-plan", 1
STEP, LEVEL, SIZE = "step", "reference_level", "reference_size"


@dataclass(frozen=True)
class Column:
    name: str
    feature: Feature
    filler: float = 0.0  # stands in where the feature has no value


@dataclass(frozen=True, repr=False)
class FeaturePlan:
    """The features to compute, and the reference level that they and the target are expressed against.

    A plan holds no model and no data. Get one from `FeatureSearch.plan_` or `FeaturePlan.load`; it then computes the
    same features on later data and on new segments.

    Attributes
    ----------
    horizon : int
        The steps that it looks ahead.
    metric : str
        "MAE" or "RMSE": whether forecasts should aim at the median or at the mean.
    note : str
        What the search has to say of how it went, such as that it used a sample.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> import tsselect
    >>> sales = tsselect.make_sales()
    >>> plan = tsselect.FeatureSearch(7, known_future=["promotion"]).fit(sales).plan_
    >>> train, future = plan.training_table(sales), plan.future_table(sales)
    >>> model = Ridge().fit(train[plan.features], train["target"])
    >>> plan.to_target(future, model.predict(future[plan.features])).shape
    (21,)
    """

    horizon: int
    frequency: Frequency
    zone: str | None
    keys: Keys
    columns: tuple[Column, ...]
    references: tuple[Reference, ...]  # the tables use the first; the default model also averages over the rest
    encodings: tuple[Input, ...]
    size_window: int
    warm_up: int  # the steps of history that a training row must have
    usual_level: float  # for a segment with no history
    never_negative: bool
    metric: str = "MAE"
    note: str = ""

    def __post_init__(self) -> None:
        for name in ("horizon", "size_window", "warm_up"):
            check_count(getattr(self, name), name, least=1)
        roles = {column.name: column.role for column in self.encodings}
        for feature in self.all_features:
            require_names(feature.columns, roles, f"The feature {feature.name!r}")
            if feature.reads_ahead and any(roles[name] != "known_future" for name in feature.columns):
                raise ValueError(f"The feature {feature.name!r} needs inputs that are known in advance.")
        if not self.references or len({*self.features, STEP, LEVEL, SIZE}) < len(self.columns) + 3:
            raise ValueError("A plan needs a reference level, and a name of its own for each feature.")
        if not np.isfinite([self.usual_level, *(column.filler for column in self.columns)]).all():
            raise ValueError("A plan's numbers must be finite.")

    @property
    def features(self) -> list[str]:
        """The features' names, best first."""
        return [column.name for column in self.columns]

    @property
    def inputs(self) -> dict[str, Any]:
        """What the data must hold: its `columns`, those of them that are `known_future`, and the steps of `history`.

        Older history changes nothing, and with less of it, features make do with what there is.
        """
        histories = [
            feature.history(self.horizon) + self.size_window * feature.reads_size for feature in self.all_features
        ]
        return {
            "columns": [*self.keys.names, *(column.name for column in self.encodings)],
            "known_future": [column.name for column in self.known_inputs],
            "history": max([self.size_window + 1, *histories]) + self.size_window,  # the last tells what is a spike
        }

    @property
    def known_inputs(self) -> list[Input]:
        return [column for column in self.encodings if column.role == "known_future"]

    @property
    def all_features(self) -> list[Feature]:
        return [*(column.feature for column in self.columns), *(reference.level for reference in self.references)]

    def describe(self) -> pd.DataFrame:
        """A row per feature, best first: a plain sentence, its family, and the inputs and history that it reads."""
        features = [column.feature for column in self.columns]
        return pd.DataFrame(
            {
                "description": [feature.sentence(self.frequency) for feature in features],
                "family": [type(feature).__module__.rpartition(".")[2] for feature in features],
                "inputs": [", ".join(feature.columns) for feature in features],
                "history": [feature.history(self.horizon) for feature in features],
            },
            pd.Index(self.features, name="feature", dtype=object),
        )

    def training_table(self, data: Any, draws: int = 1) -> Any:
        """The rows to fit a model on.

        Parameters
        ----------
        data : DataFrame
            A long pandas, polars or Dask frame.
        draws : int, default 1
            How often each time appears, each time seen from another origin.

        Returns
        -------
        DataFrame
            Of the same kind: the keys, the features, the target as the model should see it, and `step`,
            `reference_level` and `reference_size`. It has no NaN, and leaves out each segment's first few times.
        """
        check_count(draws, "draws", least=1)
        return self.map_parts(data, partial(self._frame, draws))

    def future_table(self, data: Any) -> Any:
        """The rows to predict: the horizon after the last observed target.

        Parameters
        ----------
        data : DataFrame
            The history, and rows with a blank target that give the known inputs over the horizon.

        Returns
        -------
        DataFrame
            With the columns of `training_table`; the target is blank.
        """
        return self.map_parts(data, partial(self._frame, None))

    def to_target(self, table: Any, predictions: Any) -> np.ndarray:
        """Turn a model's predictions into the target's own units.

        Parameters
        ----------
        table : DataFrame
            Rows of `future_table` or `training_table`.
        predictions : array-like
            One for each of those rows.

        Returns
        -------
        ndarray
            Not below zero if the target never was.
        """
        require_names([LEVEL, SIZE], list(table.columns), "to_target")
        level, size = (np.asarray(table[name], dtype=float) for name in (LEVEL, SIZE))
        values = np.asarray(predictions, dtype=float).ravel()
        if len(values) != len(level):
            raise ValueError(f"There are {len(values)} predictions for the table's {len(level)} rows.")
        target = self.references[0].at(level, size).to_target(values)
        return np.where(self.never_negative & (level >= 0), np.maximum(target, 0), target)

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        """The versioned text that `load` reads.

        Parameters
        ----------
        path : path, optional
            A file to write it to as well.
        """
        document = {"format": FILE_FORMAT, "version": FILE_VERSION, **vars(self)} | {
            "frequency": self.frequency.alias,
            "keys": asdict(self.keys),
            "columns": [vars(column) | {"feature": column.feature.to_dict()} for column in self.columns],
            "references": [reference.to_dict() for reference in self.references],
            "encodings": [asdict(column) for column in self.encodings],
        }
        return write_text(json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n", path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "FeaturePlan":
        """Read what `to_json` or `tsselect compare --save` wrote. No code is run.

        Parameters
        ----------
        path : path
            The JSON file.
        """
        return cls.from_json(Path(path).read_bytes(), str(path))

    @classmethod
    def from_json(cls, text: str | bytes, source: str = "The text") -> "FeaturePlan":
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{source} is damaged, or is not a tsselect plan: {error}.") from error
        if not isinstance(document, dict) or document.pop("format", None) != FILE_FORMAT:
            raise ValueError(f"{source} is not a tsselect plan.")
        if (version := document.pop("version", None)) != FILE_VERSION:
            raise ValueError(
                f"{source} has format version {version}; this release reads {FILE_VERSION}. Upgrade tsselect."
            )
        try:
            parts: dict[str, Any] = {
                "frequency": Frequency.named(document["frequency"]),
                "keys": Keys(**document["keys"]),
                "columns": tuple(
                    Column(**item | {"feature": feature_from(item["feature"])}) for item in document["columns"]
                ),
                "references": tuple(map(Reference.from_dict, document["references"])),
                "encodings": tuple(Input(**item) for item in document["encodings"]),
            }
            return cls(**document | parts)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{source} is a damaged plan: {cause}") from error

    def read(self, data: Any, span: Span | None = None) -> tuple[LongFrame, Grid]:
        long, names = LongFrame(data, self.keys, is_hint=True), [column.name for column in self.encodings]
        require_names(names, long.inputs, "The plan")
        return long, read_grid(long, self.horizon, self.frequency, names, self.zone, span)

    def map_parts(self, data: Any, work: Work) -> Any:
        if nw.dependencies.is_dask_dataframe(data):
            return map_partitions(self, data, work)
        return work(*self.read(data), Whole())

    def tables(
        self,
        grid: Grid,
        index: RowIndex,
        references: Sequence[Reference],
        is_future: bool | np.ndarray = False,
        peers: Grid | None = None,
    ) -> list[Table]:
        """One for each of `references`. Training and future rows differ only in their index."""
        x = np.empty((len(references), len(self.columns), len(index)), dtype=np.float32)
        level, size = np.empty((2, len(references), len(index)))

        def fill(rows: Rows, span: slice) -> None:
            size[:, span] = np.nan_to_num(sizes(rows))
            level[:, span] = [levels(rows, reference.level) for reference in references]
            is_new = np.isnan(level[:, span])
            level[:, span][is_new], size[:, span][is_new] = self.usual_level, abs(self.usual_level)
            scales = [reference.at(level[at, span], size[at, span]) for at, reference in enumerate(references)]
            for number, column in enumerate(self.columns):
                values = values_of(column.feature, rows)
                for out, scale in zip(x, scales, strict=True):
                    scale.write(out[number, span], values, column.feature.unit, column.filler)
            if np.any(is_future):  # a model of all segments would add its noise to a series that never moves
                flat = flat_levels(rows)
                is_flat = ~np.isnan(flat) & np.broadcast_to(is_future, len(index))[span]
                level[:, span][:, is_flat], size[:, span][:, is_flat] = flat[is_flat], 0

        peers = peers or find_peers(grid, self.encodings, self.all_features, self.size_window)
        for_each_chunk(grid, self.encodings, index, self.size_window, peers, fill)
        actual = grid.target[grid.cells(index.segment, index.tick)]
        return [
            Table(index, x[at].T, actual, reference.at(level[at], size[at])) for at, reference in enumerate(references)
        ]

    def _frame(self, draws: int | None, long: LongFrame, grid: Grid, whole: Whole) -> Any:
        """The training table, or without `draws` the future one."""
        if draws is None:
            index = future_rows(grid, self.horizon, self.known_inputs, whole.end, whole.last_row)
        else:
            index = training_rows(grid, self.horizon, self.warm_up, draws)
        (table,) = self.tables(grid, index, self.references[:1], draws is None, whole.peers)
        scale = table.scale
        columns: dict[Any, Any] = dict(zip(self.features, table.x.T, strict=True))
        columns |= {long.keys.target: table.y, STEP: index.step, LEVEL: scale.level, SIZE: scale.size}
        return long.result(grid.segments.take(index.segment), grid.timeline.stamps.take(index.tick), columns)

    def keeping(self, names: Sequence[str]) -> "FeaturePlan":
        """The plan with only these features, in this order, and only the inputs that are still read."""
        by_name = {column.name: column for column in self.columns}
        plan = replace(self, columns=tuple(by_name[name] for name in names))
        read = {name for feature in plan.all_features for name in feature.columns}
        return replace(plan, encodings=tuple(column for column in self.encodings if column.name in read))

    def __deepcopy__(self, memo: Any) -> "FeaturePlan":
        return self  # it cannot change

    def __repr__(self) -> str:
        return (
            f"<FeaturePlan for {self.frequency.span(self.horizon, '1 ')}, as the {self.references[0].name}: "
            f"{', '.join(self.features)}.{f' {self.note}' * bool(self.note)}>"
        )
