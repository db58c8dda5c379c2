"""A plan's work on a Dask frame: each partition holds whole segments, and is told what it must know of the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Protocol

import numpy as np
import pandas as pd

from tsselect.features.peers import peer_grid
from tsselect.panel.frames import Keys, LongFrame, find_keys
from tsselect.panel.grid import Grid, Span, span_of
from tsselect.panel.regular_axis import regular_axis


class Reader(Protocol):
    """What is needed of a plan."""

    @property
    def keys(self) -> Keys: ...

    @property
    def peer_inputs(self) -> list[str] | None: ...

    def read(self, data: Any, span: Span | None = None) -> tuple[LongFrame, Grid]: ...

    def peer_sums(self, grid: Grid, inputs: list[str]) -> np.ndarray: ...


@dataclass
class Whole:
    """What a part cannot tell from its own rows. Each is None where the part is all there is."""

    end: int | None = None
    last_row: int | None = None
    peers: Grid | None = None


Work = Callable[[LongFrame, Grid, Whole], Any]


def map_partitions(plan: Reader, data: Any, work: Work) -> Any:
    """Two passes gather the timeline and the peers' series. The result is lazy."""
    import dask
    import dask.dataframe as dd

    from tsselect.panel.distributed import regroup

    data = data.reset_index() if data.index.name in plan.keys.names and data.index.name not in data.columns else data
    keys = find_keys(list(data.columns), plan.keys, is_hint=True)
    data = data.repartition(npartitions=1) if keys.segment is None else data

    def gathered(function: Callable[[pd.DataFrame], Any], frame: Any) -> list[Any]:
        task = dask.delayed(lambda part: None if part.empty else function(part))
        return [found for found in dask.compute(*map(task, frame.to_delayed())) if found is not None]

    def survey(part: pd.DataFrame) -> tuple[Span, pd.Index, pd.DataFrame]:
        long = LongFrame(part, keys)
        return span_of(long), long.segment_codes()[1], part.iloc[:1]

    surveys = gathered(survey, data)
    if not surveys:
        raise ValueError("The data has no rows.")
    spans, segments, examples = zip(*surveys, strict=True)
    span = reduce(Span.union, spans)
    if keys.segment is not None and segments[0].append(list(segments[1:])).has_duplicates:
        data = regroup(data, keys.segment, keeps_order=False)
    example = plan.read(examples[0], span)[1]
    stamps, inputs = example.timeline.stamps, plan.peer_inputs
    ends = [span.last_target, span.times[-1]]
    whole = Whole(*(stamps.searchsorted(pd.Index(ends), "right") - 1).tolist())
    if inputs is not None:
        sums = gathered(lambda part: plan.peer_sums(plan.read(part, span)[1], inputs), data)
        timeline = regular_axis(example.timeline, example.timeline.frequency).timeline
        whole.peers = peer_grid(timeline, inputs, np.sum(sums, axis=0))
    long = LongFrame(examples[0], keys)
    meta = work(long, example.take(np.arange(0)), whole)
    return dd.map_partitions(
        partial(_on_part, plan, span, whole, work, meta), data, meta=meta, enforce_metadata=False, clear_divisions=True
    )


def _on_part(plan: Reader, span: Span, whole: Whole, work: Work, meta: pd.DataFrame, part: pd.DataFrame) -> Any:
    return meta if part.empty else work(*plan.read(part, span), whole)
