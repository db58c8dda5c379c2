"""Pipeline steps with which the harness shares, times and observes the work of ETNA's own `fit` and `forecast`."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np
import pandas as pd
from etna.datasets import TSDataset
from etna.transforms import Transform

from tsselect._utils.names import as_names, require_names
from tsselect.panel.frames import Keys
from tsselect.panel.wide import TARGET, dataset_features, dataset_frame, dataset_grid, incomplete_rows
from tsselect.search.search import FeatureSearch
from tsselect.transforms.base import DatasetTransform
from tsselect.transforms.dropping import DroppingTransform
from tsselect.transforms.search import FeatureSearchTransform


class TimedSteps(DatasetTransform):
    """Several transforms as one, with the seconds that they took."""

    def __init__(self, transforms: Sequence[Transform] = (), in_column: Sequence[str] = ()):
        super().__init__()
        self.transforms = transforms
        self.in_column = in_column  # tells `make_future` that these columns may change
        self.seconds = 0.0

    def __repr__(self) -> str:
        return type(self).__name__

    def fit_transform(self, ts: TSDataset) -> TSDataset:
        return self._run("fit_transform", ts)

    def transform(self, ts: TSDataset) -> TSDataset:
        return self._run("transform", ts)

    def inverse_transform(self, ts: TSDataset) -> TSDataset:
        for transform in reversed(self.transforms):
            transform.inverse_transform(ts)
        return ts

    def _run(self, method: str, ts: TSDataset) -> TSDataset:
        start = perf_counter()
        for transform in self.transforms:
            getattr(transform, method)(ts)
        self.seconds += perf_counter() - start
        return ts


@dataclass
class Recording:
    method: str
    target: pd.DataFrame
    result: TSDataset
    seconds: float


class SharedSteps(TimedSteps):
    """Replays recorded results for the same input, and counts the seconds that this saves."""

    def __init__(self, transforms: Sequence[Transform] = (), in_column: Sequence[str] = ()):
        super().__init__(transforms, in_column)
        self.recordings: list[Recording] = []
        self.is_recording = False
        self.seconds_saved = 0.0

    def record(self, train: TSDataset, future_steps: int) -> None:
        self.is_recording = True
        deepcopy(train).fit_transform([self])
        train.make_future(future_steps, transforms=[self])
        self.is_recording = False

    def for_one_arm(self) -> "SharedSteps":
        steps = SharedSteps(deepcopy(self.transforms), self.in_column)
        steps.recordings = self.recordings
        for copied, original in zip(steps.transforms, self.transforms, strict=True):
            if isinstance(original, DroppingTransform):  # a replay takes nothing out, but must put it back
                copied._removed = original._removed
        return steps

    def _run(self, method: str, ts: TSDataset) -> TSDataset:
        start, target = perf_counter(), ts.to_pandas(features=[TARGET])
        for recording in self.recordings:
            if recording.method == method and recording.target.equals(target):
                vars(ts).update(vars(deepcopy(recording.result)))
                self.seconds_saved += recording.seconds - (perf_counter() - start)
                return ts
        super()._run(method, ts)
        if self.is_recording:
            seconds = perf_counter() - start
            self.recordings.append(Recording(method, target, deepcopy(ts), seconds))
        return ts


class ModelInputs(DatasetTransform):
    """The last step of every arm: it sorts the regressors, and notes what the model is about to be given."""

    def fit(self, ts: TSDataset) -> "ModelInputs":
        self.features = sorted(ts.regressors)
        self.rows = int((~incomplete_rows(dataset_frame(ts))).to_numpy().sum())
        return self

    def transform(self, ts: TSDataset) -> TSDataset:
        ts.regressors.sort()
        return ts


@dataclass(eq=False, repr=False)
class DropColumns(DroppingTransform):
    names: Sequence[str]

    def fit(self, ts: TSDataset) -> "DropColumns":
        self._remember_dropped(ts, self.names)
        return self

    def transform(self, ts: TSDataset) -> TSDataset:
        return self._drop(ts) if self.names else ts


@dataclass(eq=False, repr=False)
class GivenSearch(FeatureSearchTransform):
    """A search with all of its own settings, such as its known inputs, for which the transform takes the dataset's."""

    search: FeatureSearch = field(kw_only=True)

    def fit(self, ts: TSDataset) -> "GivenSearch":
        self.search.check_params()
        require_names(as_names(self.search.known_future), dataset_features(ts), "known_future")
        grid = dataset_grid(ts, dataset_features(ts))
        self.plan, selection = self.search.find_plan(grid, Keys("timestamp", "segment", TARGET))
        super().fit(ts)
        self.selection_ = selection
        return self


class ScrambledTarget(DatasetTransform):
    """Shuffles each segment's training target, which leaves the model nothing to learn but its level."""

    def fit_transform(self, ts: TSDataset) -> TSDataset:
        target = ts.to_pandas(features=[TARGET])
        values, random = target.to_numpy(copy=True), np.random.default_rng(0)
        for column in values.T:
            present = ~np.isnan(column)
            column[present] = random.permutation(column[present])
        ts.update_features_from_pandas(pd.DataFrame(values, target.index, target.columns))
        return ts
