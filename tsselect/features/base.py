"""What all features share: a name, a history, a sentence, and a form as plain data."""

from dataclasses import dataclass, fields
from enum import Enum
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, cast, get_args, get_origin, get_type_hints

import numpy as np

from tsselect.features.rows import Rows
from tsselect.panel.timeline import Frequency

MOST_STEPS = 10**8
Steps = Annotated[int, 1, MOST_STEPS]  # the least and the most that are allowed
StepsBack = Annotated[int, 0, MOST_STEPS]
Cycles = Annotated[int, 1, 100]  # each costs a pass over the rows
_IS_USERS = "user-defined"
# By class name. A user's kinds are kept apart, so that one named like ours replaces nothing.
_OUR_KINDS: dict[str, type["Feature"]] = {}
_USERS_KINDS: dict[str, type["Feature"]] = {}


class Unit(Enum):
    """What a feature is measured in, which decides how it is set against the reference level.

    `LEVEL` is a value of the target, `CHANGE` a difference between two, and `OWN` anything else.

    Examples
    --------
    >>> import tsselect
    >>> [unit.name for unit in tsselect.Unit]
    ['LEVEL', 'CHANGE', 'OWN']
    """

    LEVEL = "a value of the target"
    CHANGE = "a difference between values of the target"
    OWN = "anything else"


@dataclass(frozen=True)
class Feature:
    """A number for each row of a table, computed from what was known at that row's origin.

    Subclass it as a frozen dataclass whose fields are numbers, text or booleans, and give it `name`, `sentence`,
    `history` and `values`, and `fit` if it learns from the data. A plan saves it by its class name, so that class
    must be imported before loading.

    Attributes
    ----------
    unit : Unit
        `Unit.LEVEL` and `Unit.CHANGE` are in the target's units, and are set against the reference level.
        A `Unit.LEVEL` feature may itself be chosen as that level.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import tsselect
    >>> sales = tsselect.make_sales()
    >>> @dataclass(frozen=True)
    ... class Momentum(tsselect.Feature):
    ...     back: int
    ...     unit = tsselect.Unit.CHANGE
    ...     name = property(lambda self: f"momentum_{self.back}")
    ...     def sentence(self, frequency):
    ...         return f"The target's change over the last {frequency.span(self.back)}."
    ...     def history(self, horizon):
    ...         return self.back + 1
    ...     def values(self, rows):
    ...         return rows.past(rows.column()) - rows.past(rows.column(), self.back)
    >>> search = tsselect.FeatureSearch(7, features=[Momentum(3)]).fit(sales)
    >>> "momentum_3" in search.selection_.candidates
    True
    """

    unit: ClassVar[Unit] = Unit.OWN
    reads_ahead: ClassVar[bool] = False  # whether its columns must be known over the horizon
    reads_size: ClassVar[bool] = False  # whether it needs a size window more than its `history`

    def __init_subclass__(cls) -> None:
        kinds = _OUR_KINDS if _is_ours(cls) else _USERS_KINDS
        kinds[cls.__name__] = cls

    def __post_init__(self) -> None:
        for name, hint in _hints(cast(type, type(self))).items():
            if not _fits(getattr(self, name), hint):
                raise ValueError(f"{type(self).__name__} cannot have {name}={getattr(self, name)!r}.")

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def columns(self) -> tuple[str, ...]:
        """The inputs that it reads."""
        column = getattr(self, "column", None)
        return () if column is None else (column,)

    def sentence(self, frequency: Frequency) -> str:
        raise NotImplementedError

    def history(self, horizon: int) -> int:
        """How many steps it reads, up to and including the origin."""
        return 0

    def values(self, rows: Rows) -> np.ndarray:
        """A number for each row, NaN where the history does not tell."""
        raise NotImplementedError

    def fit(self, sample: Any) -> "Feature":
        """A copy with fields learnt from the search's rows; by default, the feature as it is.

        Parameters
        ----------
        sample : Sample
            `sample.actual` is the target at those rows, and `sample.values(feature)` any feature's values.
        """
        return self

    def to_dict(self) -> dict[str, Any]:
        document: dict[str, Any] = {"kind": type(self).__name__}
        if not _is_ours(type(self)):
            document[_IS_USERS] = True
        return document | {field.name: _plain(getattr(self, field.name)) for field in fields(self)}


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("tsselect.")


def feature_from(document: dict[str, Any]) -> Feature:
    settings = {name: _restored(value) for name, value in document.items()}
    kind = settings.pop("kind")
    kinds = _USERS_KINDS if settings.pop(_IS_USERS, False) else _USERS_KINDS | _OUR_KINDS
    if kind not in kinds:
        raise ValueError(f"it has a feature of the unknown kind {kind!r}; if that is your own, import its class first")
    return kinds[kind](**settings)


def values_of(feature: Feature, rows: Rows) -> np.ndarray:
    """For a feature that several others build on."""
    return rows.cached(feature, lambda: feature.values(rows))


def subject(column: str | None) -> str:
    return "the target" if column is None else column


def prefixed(column: str | None, name: str) -> str:
    return name if column is None else f"{column}_{name}"


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.to_dict() if isinstance(value, Feature) else value


def _restored(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_restored, value))
    return feature_from(value) if isinstance(value, dict) else value


@cache
def _hints(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    return {field.name: hints[field.name] for field in fields(kind)}


def _fits(value: Any, hint: Any) -> bool:
    """The kernels check no bounds, and a negative lag would read the future, so a plan's numbers are checked here."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        _, least, most = arguments
        return type(value) is int and least <= value <= most
    if origin is Literal:
        return value in arguments
    if origin is tuple:
        return isinstance(value, tuple) and all(_fits(item, arguments[0]) for item in value)
    return isinstance(value, int | float if hint is float else hint)


def halving(frequency: Frequency, halflife: int) -> str:
    return f"with weights that halve every {frequency.span(halflife)}"
