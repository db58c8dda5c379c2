"""A set of features and a reference level, as plain data."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from tsselect._utils.checks import check_choice, check_count
from tsselect._utils.names import require_names
from tsselect._utils.writing import write_text
from tsselect.effects.describe import effects_table
from tsselect.features.base import MOST_STEPS
from tsselect.features.future import future_rows
from tsselect.features.origins import Draws
from tsselect.features.partitions import Whole, Work, map_partitions
from tsselect.features.plan_file import check_format, from_document, to_document
from tsselect.features.sample import Column  # noqa: F401  (pickles of 0.2.0 look for it here)
from tsselect.features.tabulation import Tabulation
from tsselect.panel.frames import LongFrame
from tsselect.panel.grid import Grid, Span, read_grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STEP, LEVEL, SIZE = "step", "reference_level", "reference_size"
_NOT_SELECTED = "none of its features was selected"
METRICS = ("MAE", "RMSE")


@dataclass(frozen=True, repr=False)
class FeaturePlan(Tabulation):
    """The effects to allow for, the features to compute, and the reference level that they are expressed against.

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
    left_out : tuple of pairs
        The inputs that the plan does not read, each with the reason.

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

    def __post_init__(self) -> None:
        for name in ("horizon", "size_window", "warm_up"):
            check_count(getattr(self, name), name, least=1, most=MOST_STEPS)
        check_choice(self.metric, "metric", METRICS)
        roles = {column.name: column.role for column in self.encodings}
        for feature in self.all_features:
            require_names(feature.columns, roles, f"The feature {feature.name!r}")
            if feature.reads_ahead and any(roles[name] != "known_future" for name in feature.columns):
                raise ValueError(f"The feature {feature.name!r} needs inputs that are known in advance.")
        known = [column.name for column in self.known_inputs]
        require_names(self.causes.columns, known, "An effect")
        require_names(self.newcomers.columns, roles, "The level of new segments")
        check_choice(self.draws_by, "draws_by", get_args(Draws))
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
            feature.history(self.horizon) + (self.size_window if feature.reads_size else 0)
            for feature in self.all_features
        ]
        return {
            "columns": [*self.keys.names, *(column.name for column in self.encodings)],
            "known_future": [column.name for column in self.known_inputs],
            "history": max([self.size_window + 1, *histories]) + self.size_window,  # the last tells what is a spike
        }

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

    def effects(self) -> pd.DataFrame:
        """What each known input and each occasion of the calendar does to the target.

        Returns
        -------
        DataFrame
            A row per effect, with a plain `sentence`. `size` lies from `lower` to `upper` with 95% confidence, and its
            `unit` is a "share" of the target, an "elasticity", or the "target"'s own in a segment of the usual size.
            `seen` counts an input's rows, or an occasion's dates.

        Examples
        --------
        >>> import tsselect
        >>> search = tsselect.FeatureSearch(7, known_future=["promotion"]).fit(tsselect.make_sales())
        >>> search.plan_.effects()[["effect", "size"]].round(1)
              effect  size
        0  promotion   0.5
        """
        return effects_table(self.causes, {column.name: column.labels for column in self.encodings})

    def plot_effects(self, top_k: int = 20) -> "Figure":
        """Draw the effects with their intervals.

        Parameters
        ----------
        top_k : int, default 20
            The most to draw: the inputs', and then the largest occasions'.
        """
        from tsselect.report.effect_plots import effect_sizes

        check_count(top_k, "top_k", least=1)
        return effect_sizes(self.effects(), top_k)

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
            `reference_level` and `reference_size`. It has no NaN, and leaves out each segment's first few times, and
            closed ones. The reference level has the effects in it.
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
        lowest = level if self.never_negative else np.full(len(level), -np.inf)  # a table has no history to tell by
        return np.maximum(target, self.bounds.floor(lowest))

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        """The versioned text that `load` reads.

        Parameters
        ----------
        path : path, optional
            A file to write it to as well.
        """
        document = to_document({field.name: getattr(self, field.name) for field in fields(self)})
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
        check_format(document, source)
        try:
            return cls(**from_document(document))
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

    def _frame(self, draws: int | None, long: LongFrame, grid: Grid, whole: Whole) -> Any:
        """The training table, or without `draws` the future one."""
        if draws is None:
            index = future_rows(grid, self.horizon, self.known_inputs, whole.end, whole.last_row)
        else:
            index = self.training_rows(grid, draws)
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
        read |= {*self.causes.columns, *self.newcomers.columns}
        reasons = dict.fromkeys((it.name for it in self.encodings), _NOT_SELECTED) | dict(self.left_out)
        left_out = tuple((name, reason) for name, reason in reasons.items() if name not in read)
        return replace(plan, encodings=tuple(it for it in self.encodings if it.name in read), left_out=left_out)

    def __deepcopy__(self, memo: Any) -> "FeaturePlan":
        return self  # it cannot change

    def __repr__(self) -> str:
        span = self.frequency.span(self.horizon, "1 ")
        text = f"FeaturePlan for {span}, as the {self.references[0].name}: {', '.join(self.features)}. {self.note}"
        return f"<{text.strip()}>"
