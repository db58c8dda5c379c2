"""An ETNA pipeline that builds only the features that its selection kept."""

import inspect
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from etna import transforms as etna

from tsselect.features.plan import LEVEL, SIZE
from tsselect.panel.wide import TARGET
from tsselect.selectors.fixed import FixedSelector
from tsselect.transforms.search import FeatureSearchTransform
from tsselect.transforms.selection import FeatureSelectionTransform, SelectingTransform

_ONE_OUTPUT = (
    etna.HolidayTransform,
    etna.MADTransform,
    etna.MaxTransform,
    etna.MeanTransform,
    etna.MedianTransform,
    etna.MinMaxDifferenceTransform,
    etna.MinTransform,
    etna.QuantileTransform,
    etna.StdTransform,
    etna.SumTransform,
)
_SCALERS = (
    etna.MaxAbsScalerTransform,
    etna.MinMaxScalerTransform,
    etna.RobustScalerTransform,
    etna.StandardScalerTransform,
)


def prune(fitted: Any) -> Any:
    if not _selects(fitted):
        raise ValueError("There is nothing to prune by: the pipeline has none of tsselect's selecting transforms.")
    return _pruned(fitted)


def _pruned(pipeline: Any) -> Any:
    if not _selects(pipeline):
        return _unfitted(pipeline)
    if hasattr(pipeline, "pipelines"):
        return _unfitted(pipeline, pipelines=[_pruned(member) for member in pipeline.pipelines])
    if hasattr(pipeline, "pipeline"):
        return _unfitted(pipeline, pipeline=_pruned(pipeline.pipeline))
    return _unfitted(pipeline, transforms=_prune(pipeline.transforms))


def _selects(pipeline: Any) -> bool:
    members = [pipeline.pipeline] if hasattr(pipeline, "pipeline") else getattr(pipeline, "pipelines", ())
    own = () if members else getattr(pipeline, "transforms", ())
    return any(map(_selects, members)) or any(isinstance(it, SelectingTransform | FeatureSearchTransform) for it in own)


def _prune(transforms: Sequence[Any]) -> list[Any]:
    needed: set[str] | None = None  # what later steps read; None is everything
    kept = []
    for transform in reversed(transforms):
        if isinstance(transform, SelectingTransform | FeatureSearchTransform) and transform.dropped_ is None:
            raise ValueError("prune needs a fitted pipeline. Call fit first; backtest fits only copies.")
        if isinstance(transform, FeatureSearchTransform):
            pairs = zip(transform.plan_.features, transform.names_, strict=True)
            plan = transform.plan_.keeping([name for name, column in pairs if needed is None or column in needed])
            kept.append(FeatureSearchTransform(transform.horizon, plan=plan))
            needed = {TARGET, *(column.name for column in plan.encodings)}
        elif isinstance(transform, SelectingTransform):
            names = [name for name in transform.selection_.kept if needed is None or name in needed]
            blanks = {name: value for name, value in transform.selection_.blank_values.items() if name in names}
            names = [name for name in names if name not in (LEVEL, SIZE)]
            kept.append(
                FeatureSelectionTransform(
                    FixedSelector(names, blank_values=blanks or None), return_features=transform.return_features
                )
            )
            needed = {TARGET, *names}
        elif needed is None:
            kept.append(_unfitted(transform))
        elif (changes := _cut(transform, needed)) is not None:
            kept.append(_unfitted(transform, **changes))
            inputs = _inputs(kept[-1])
            needed = None if inputs is None else needed | inputs
    return kept[::-1]


def _cut(transform: Any, needed: set[str]) -> dict[str, Any] | None:
    """The arguments to change so that only `needed` is made; None if the transform makes none of it."""
    kind = type(transform)
    if kind is etna.LagTransform:
        lags = [lag for lag in transform.lags if transform._get_column_name(lag) in needed]
        return {"lags": lags} if lags else None
    if kind is etna.FourierTransform:
        mods = [mod for mod in transform._mods if transform._get_column_name(mod) in needed]
        return {"order": None, "mods": mods} if mods else None
    if kind in (etna.DateFlagsTransform, etna.TimeFlagsTransform):
        flags = [flag for flag in transform._empty_parameters if getattr(transform, flag)]
        unused = [flag for flag in flags if transform._get_column_name(flag) not in needed]
        return {flag: transform._empty_parameters[flag] for flag in unused} if unused != flags else None
    if kind in _ONE_OUTPUT:
        output = transform._get_column_name() if kind is etna.HolidayTransform else transform.out_column_name
        return {} if output in needed else None
    if kind is etna.FilterFeaturesTransform and not needed.intersection(transform.exclude or ()):
        return None  # the frozen selection after it drops whatever it did, and must not need those columns
    if kind in _SCALERS and transform.inplace:
        columns = [name for name in transform.in_column if name in needed]
        return {"in_column": columns} if columns else None
    return {}


def _inputs(transform: Any) -> set[str] | None:
    if type(transform) is etna.FilterFeaturesTransform:  # it fails if a name that it lists is absent
        return {*(transform.include or ()), *(transform.exclude or ())}
    required = getattr(transform, "required_features", "all")
    is_etnas = type(transform).__module__.startswith("etna.")  # a user's own may read more than it declares
    return set(required) if is_etnas and not isinstance(required, str) else None


def _unfitted(step: Any, **changes: Any) -> Any:
    """A new object from the same arguments, which ETNA's convention keeps as attributes; failing that, a copy."""
    if isinstance(step, list | tuple):
        return type(step)(map(_unfitted, step))
    parameters = inspect.signature(type(step).__init__).parameters if hasattr(step, "params_to_tune") else {}
    names = list(parameters)[1:]
    if not names or not all(hasattr(step, name) for name in names):
        return deepcopy(step)
    arguments: dict[str, Any] = {}
    for name in names:
        value = changes[name] if name in changes else _unfitted(getattr(step, name))
        arguments |= value if parameters[name].kind is inspect.Parameter.VAR_KEYWORD else {name: value}
    return type(step)(**arguments)
