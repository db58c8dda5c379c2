"""A plan's effects as a table, with a plain sentence for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsselect.effects.causes import CLOSED, Closure, Effect, InputCause, Number
from tsselect.effects.effects import Effects

COLUMNS = ["effect", "kind", "size", "lower", "upper", "unit", "seen", "segments_differing", "sentence"]
_Z = 1.96  # for 95% intervals
LabelTexts = Mapping[str, Sequence[str] | None]  # by input, what its numbers from 1 stand for


@dataclass
class _Row:
    name: str
    kind: str
    effect: Effect
    per: str = ""  # the change of the input that the size is for
    scale: float = 1.0  # from the stored size to that one


def effects_table(effects: Effects, labels: LabelTexts) -> pd.DataFrame:
    rows = [row for cause in effects.inputs for row in _input_rows(cause, labels[cause.column])]
    dated = [_Row(effect.value, it.kind, effect) for it in effects.occasions for effect in it.effects]
    rows += sorted(dated, key=lambda row: -abs(row.effect.size))
    return pd.DataFrame([_record(row, effects.unit) for row in rows], columns=COLUMNS)


def _input_rows(cause: InputCause, labels: Sequence[str] | None) -> Iterator[_Row]:
    if isinstance(cause, Number):
        if cause.is_elasticity:
            yield _Row(cause.column, "elasticity", cause.effects[0], " for each 1% more", 0.01)
        else:
            yield _Row(cause.column, "slope", cause.effects[0], " for each 1 more")
        return
    is_closure = isinstance(cause, Closure)
    for effect in cause.effects:
        if labels is not None:
            label = labels[int(effect.value) - 1] if effect.value >= 1 else "blank"
            name = f"{cause.column} = {label}"
        elif effect.value == 1 and (isinstance(cause, Closure) or cause.values == (0, 1)):
            name = cause.column
        else:
            name = f"{cause.column} = {effect.value:g}"
        yield _Row(name, "closure" if is_closure else "label", effect)


def _record(row: _Row, unit: float | None) -> list:
    effect = row.effect
    is_share = unit is None or row.kind == "closure"
    is_event = not row.per
    error = 0.0 if effect.size == CLOSED and is_share and is_event else effect.error
    numbers = effect.size + _Z * error * np.array([0, -1, 1])
    if not is_share:
        numbers *= unit
    elif is_event:
        numbers = np.maximum(numbers, CLOSED)
    size, lower, upper = numbers.tolist()
    units = "elasticity" if row.kind == "elasticity" else "share" if is_share else "target"
    sentence = _sentence(row, numbers, unit if not is_share else None)
    return [row.name, row.kind, size, lower, upper, units, effect.seen, len(effect.by_segment), sentence]


def _sentence(row: _Row, numbers: np.ndarray, unit: float | None) -> str:
    effect = row.effect
    is_share = unit is None
    percent = "%" if is_share else ""
    size, lower, upper = numbers * row.scale * (100 if is_share else 1)
    scale = row.scale * (unit or 100)
    largest = abs(size) or max(map(abs, effect.by_segment.values()), default=1) * scale
    decimals = int(np.clip(1 - np.floor(np.log10(largest or 1)), 0, 12))
    if effect.size == 0:
        text = "no change in most segments"
    elif effect.size == CLOSED and is_share and not row.per:
        text = "nothing at all"
    else:
        text = f"{size:+.{decimals}f}{percent}{row.per} ({lower:.{decimals}f} to {upper:.{decimals}f})"
    text = f"{row.name}: {text}, seen {'once' if effect.seen == 1 else f'{effect.seen:,} times'}"
    if effect.on_weekends != 1 and effect.size != CLOSED:
        text += "; not on weekends" if effect.on_weekends == 0 else f"; {effect.on_weekends:.0%} of that on weekends"
    if effect.by_segment:
        own = np.array(list(effect.by_segment.values())) * scale
        least, most = (f"{value:+.{decimals}f}{percent}" for value in (own.min(), own.max()))
        text += f"; {least} in one segment" if len(own) == 1 else f"; {least} to {most} in {len(own):,} segments"
    return text
