"""From a bare long table to a dataset and a pipeline to backtest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from etna import metrics
from etna.datasets import TSDataset
from etna.models import CatBoostMultiSegmentModel
from etna.pipeline import Pipeline
from etna.transforms import SegmentEncoderTransform, StandardScalerTransform

from tsselect._utils.names import listed, require_names
from tsselect._utils.warn import warn
from tsselect.files.frequency import regular_times
from tsselect.files.reading import FileTable
from tsselect.panel.long import SINGLE_SEGMENT, read_target
from tsselect.panel.wide import incomplete_rows
from tsselect.pipelines.recipe import candidate_transforms
from tsselect.transforms.mark_gaps import MarkGapsTransform

_KEYS = ["timestamp", "segment"]
_RESERVED = r"timestamp|segment|target|segment_code|lag_\d+|rolling_(mean|std|min|max)_\d+|fourier_[a-z]+_\d+"


@dataclass
class Study:
    """A pipeline to compare selectors in, with the Python that builds its transforms."""

    pipeline: Any
    after: list[Any]
    code: list[str]


def to_dataset(table: FileTable, known_future: Sequence[str], freq: str | None, tested_steps: int) -> TSDataset:
    """Columns that never change within a segment count as known in advance."""
    keys, source = table.keys, table.frame
    others = [name for name in source if name not in keys.names]
    require_names(known_future, others, "--known-future")
    if clashes := [name for name in others if name in ("target", *_KEYS)]:
        raise ValueError(f"ETNA needs the names {listed(clashes)} for itself. Rename them, or pass --ignore.")
    if dated := [name for name in others if source[name].dtype.kind in "mM"]:
        warn(f"Leaving out {listed(dated)}: dates or durations.")
    frame = pd.DataFrame({name: _as_feature(source[name]) for name in others if name not in dated}, index=source.index)
    columns = list(frame)
    frame["segment"] = SINGLE_SEGMENT if keys.segment is None else source[keys.segment].astype(str)
    frame["target"] = read_target(source[keys.target], len(source))
    frame["timestamp"], freq = regular_times(source[keys.timestamp], frame["segment"].nunique(), freq)
    numbers = frame.select_dtypes(float)
    if infinite := list(numbers.columns[np.isinf(numbers).any()]):
        warn(f"Infinite values in {listed(infinite)} are treated as missing.")
        frame[infinite] = numbers[infinite].mask(np.isinf(numbers[infinite]))

    observed = frame.dropna(subset="target")
    if observed.empty:
        raise ValueError(f"The column {keys.target!r} has no values.")
    step = 1 if freq is None else pd.tseries.frequencies.to_offset(freq)
    first, last = observed["timestamp"].min(), observed["timestamp"].max()
    trained = observed.loc[observed["timestamp"] <= last - tested_steps * step, "segment"].unique()
    if not len(trained):
        raise ValueError(f"The folds test on {tested_steps} steps, which is all there is. Lower --folds or --horizon.")
    if late := sorted(set(frame["segment"]) - set(trained)):
        warn(f"Leaving out segments with no values before the first test period: {listed(late)}.")
    frame = frame[frame["segment"].isin(trained) & frame["timestamp"].between(first, last)]
    target = frame[[*_KEYS, "target"]].copy()
    if not columns:
        return TSDataset(target, freq)
    by_segment = frame.groupby("segment")[columns]
    is_static = (by_segment.nunique(dropna=False) == 1).all() & frame[columns].notna().all()
    static = [name for name in columns if is_static[name]]
    # ETNA wants regressors to start before the target and end after it. No model sees these two rows.
    edge = by_segment.first().fillna(frame[columns].bfill().iloc[0]).reset_index()
    exog = pd.concat(
        [edge.assign(timestamp=first - step), frame[[*_KEYS, *columns]], edge.assign(timestamp=last + step)]
    )
    return TSDataset(target, freq, exog, known_future=sorted({*known_future, *static}))


def _as_feature(column: pd.Series) -> pd.Series:
    if column.dtype.kind != "O":
        return column.astype(float)
    return column.astype(object).fillna("(missing)").astype(str).astype("category")


def recipe_study(ts: TSDataset, horizon: int, n_folds: int, holidays: Sequence[str], iterations: int) -> Study:
    """The generic features, in one CatBoost model of all segments, each standardised."""
    columns = [name for name in ts.features if name != "target"]
    past_only = [name for name in columns if name not in ts.regressors]
    taken = "|".join([_RESERVED, *(rf"{re.escape(name)}_lag_\d+" for name in past_only)])
    if clashes := [name for name in columns if re.fullmatch(taken, name)]:
        raise ValueError(
            f"The features to be built would take the names {listed(clashes)}. Rename them, or pass --ignore."
        )
    history = len(ts.timestamps) - n_folds * horizon
    options = {name: list(value) for name, value in (("past_only", past_only), ("holidays", holidays)) if value}
    arguments = "".join(f", {name}={value!r}" for name, value in options.items())
    transforms = [StandardScalerTransform("target"), *candidate_transforms(ts.freq, horizon, history, **options)]
    code = ['StandardScalerTransform("target")', f"*candidate_transforms({ts.freq!r}, {horizon}, {history}{arguments})"]
    if len(ts.segments) > 1:
        transforms.insert(0, SegmentEncoderTransform())
        code.insert(0, "SegmentEncoderTransform()")
    frame = ts.to_pandas()
    started = frame.xs("target", axis=1, level="feature").notna().cummax()
    has_gaps = (incomplete_rows(frame) & started).any(axis=None)
    starts_late = not started.iloc[0].all()
    model = CatBoostMultiSegmentModel(iterations=iterations, allow_writing_files=False, max_ctr_complexity=1)
    needs_marks = (
        has_gaps or starts_late or (frame.dtypes[frame.columns.get_level_values(1).isin(past_only)] == "category").any()
    )
    return Study(Pipeline(model, transforms, horizon), [MarkGapsTransform()] if needs_marks else [], code)


def named_metric(name: str) -> Any:
    return getattr(metrics, name)()


def yaml_study(path: Path, horizon: int | None) -> Study:
    """A pipeline in the format of `etna backtest`, which can name any class to be run: load only what you trust."""
    import etna.commands  # noqa: F401  (registers the format's resolvers)
    import hydra_slayer
    from omegaconf import OmegaConf

    try:
        config: Any = OmegaConf.load(path)
        if horizon is not None:
            config["horizon"] = horizon
        settings: Any = OmegaConf.to_object(config)
        pipeline = hydra_slayer.get_from_params(**{key: settings[key] for key in settings if key != "context_size"})
    except Exception as error:
        raise ValueError(f"{path} is not a pipeline in ETNA's YAML format: {error}") from error
    if not hasattr(pipeline, "horizon"):
        raise ValueError(f"{path} does not describe a pipeline: its top level needs a _target_.")
    return Study(pipeline, [], [])
