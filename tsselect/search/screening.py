"""What the inputs and the calendar do to the target, and which inputs have earned a place among the candidates."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tsselect.effects.effects import Effects
from tsselect.effects.fit import KnownColumn, fit_effects
from tsselect.features.encoding import Input
from tsselect.features.profile import Profile
from tsselect.panel.grid import Grid

_STEP_SHARE = 0.1  # a number that changes less often than this moves in steps
_UNRELATED = {
    "known_future": "the target does not move with it beyond chance, given its own past",
    "past_only": "it does not lead the target beyond chance, given the target's own past",
}
_STEPS = "it changes in steps, which cannot be told from a drift in time"
_AGAINST_SIGN = "it shows no effect in the direction of its sign"
_BY_EFFECT = "it acts through its effect alone"


@dataclass
class Screening:
    effects: Effects
    profile: Profile  # of the history without the effects
    doubted: dict[str, str]  # the inputs whose values a model is not to see, each with the reason


def screen(profile: Profile, whole: Grid, signs: Mapping[str, int]) -> Screening:
    known = [
        KnownColumn(it.name, bool(it.labels), profile.relations[it.name].is_immediate, signs.get(it.name, 0))
        for it in profile.inputs
        if it.role == "known_future"
    ]
    effects = fit_effects(profile.grid, whole, known, profile.countries, profile.seasons.short)
    doubts = {column.name: _doubt(profile, column, effects, signs) for column in profile.inputs}
    doubted = {name: doubt for name, doubt in doubts.items() if doubt is not None}
    target = effects.on(profile.grid, {}).take_out(profile.grid.target)
    adjusted = replace(profile, grid=replace(profile.grid, target=target), doubted_inputs=doubted)
    adjusted.relations = profile.relations
    adjusted.length = profile.length
    if not (effects and profile.seasons.found):  # a season that only the data showed may have been an effect
        adjusted.seasons = profile.seasons
    return Screening(effects, adjusted, doubted)


def _doubt(profile: Profile, column: Input, effects: Effects, signs: Mapping[str, int]) -> str | None:
    if column.role == "static":
        return None
    has_effect = column.name in effects.columns
    if column.name in signs:  # trees would not keep to the sign
        return _BY_EFFECT if has_effect else _AGAINST_SIGN
    if not profile.relations[column.name].is_real:
        return _BY_EFFECT if has_effect else _UNRELATED[column.role]
    if column.role == "known_future" and _moves_in_steps(profile.grid, column):  # trees would use it as a clock
        return _BY_EFFECT if has_effect else _STEPS
    return None


def _moves_in_steps(grid: Grid, column: Input) -> bool:
    """As a list price does. A flag or a discount, which comes back to being off, does not."""
    values = grid.inputs[column.name]
    if column.labels or np.nanmin(values) <= 0:
        return False
    changes = np.diff(values)
    day = grid.timeline.frequency.steps_in(1) or 1
    return bool(np.count_nonzero(abs(changes) > 0) * day < _STEP_SHARE * np.count_nonzero(~np.isnan(changes)))
