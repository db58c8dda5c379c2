"""A saved plan or model. An option beside it must agree with it, since the search or the fit is not run again."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.cli.series import SeriesFile, aim_of, named_frequency
from tsselect.cli.shared import split_names
from tsselect.features.bounds import given_bounds
from tsselect.features.plan import FeaturePlan
from tsselect.files.options import matching
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.hosts.chronos.adapter import Chronos


def blend_with(arguments: Namespace) -> list[Chronos]:
    return [Chronos(**settings) for settings in arguments.blend_with]


def refuse_conflicts(arguments: Namespace, plan: FeaturePlan, fitted: DirectForecaster | None) -> None:
    saved = "plan" if fitted is None else "model"
    conflicts = dict(_search_conflicts(arguments, plan))
    if fitted is not None:
        conflicts |= _fit_conflicts(arguments, fitted)
    if conflicts:
        reasons = "; ".join(f"{option}, since it {reason}" for option, reason in conflicts.items())
        raise ValueError(f"The {saved} cannot obey {reasons}. Leave that out, or leave out --{saved} to start afresh.")


def warn_of_unread_inputs(arguments: Namespace, plan: FeaturePlan, series: SeriesFile) -> None:
    """The options of the search that made a plan may name inputs that it then left out."""
    read = [column.name for column in plan.encodings]
    if unread := [name for name in series.declared if name not in read]:
        saved = "--plan" if arguments.plan else "--model"
        warn(f"--known-future names {listed(unread)}, which {saved} does not read. To use it, search again.")


def _search_conflicts(arguments: Namespace, plan: FeaturePlan) -> Iterator[tuple[str, str]]:
    """Each option that the search did not follow, with what the plan does."""
    if arguments.horizon is not None and arguments.horizon > plan.horizon:
        yield "--horizon", f"was made for a horizon of {plan.horizon}"
    if arguments.metric is not None and aim_of(arguments.metric) != plan.metric:
        yield "--metric", f"was made for {plan.metric}"
    if arguments.top_k is not None and arguments.top_k < len(plan.features):
        yield "--top-k", f"has {len(plan.features)} features"
    frequency = named_frequency(arguments.freq)
    if frequency is not None and not _is_same_step(frequency.alias, plan.frequency.alias):
        yield "--freq", f"was made for the frequency {plan.frequency.alias}"
    countries = {country.upper() for country in _countries(plan)}
    if others := [name for name in split_names(arguments.holidays) if name.upper() not in countries]:
        yield "--holidays", f"has no holidays of {listed(others)}"
    past = [column.name for column in plan.encodings if column.role == "past_only"]
    if named := [name for name in split_names(arguments.known_future, past) if matching(name, past)]:
        yield "--known-future", f"reads only the past of {listed(named)}"
    signs = dict(plan.signs)
    if unheld := [name for name, sign in arguments.signs if sign not in map(signs.get, matching(name, signs))]:
        yield "--signs", f"was not made with that sign for {listed(unheld)}"


def _fit_conflicts(arguments: Namespace, fitted: DirectForecaster) -> Iterator[tuple[str, str]]:
    if arguments.bounds is not None and given_bounds(arguments.bounds) != given_bounds(fitted.bounds):
        yield "--bounds", f"was fitted with the bounds {fitted.bounds}"
    if arguments.blend_with and _models(blend_with(arguments)) != _models(fitted.blend_with):
        yield "--blend-with", "was not fitted with that blend"


def _models(members: Any) -> list[str]:
    return [str(getattr(member, "model", member)) for member in members]


def _is_same_step(named: str | int, own: str | int) -> bool:
    """A week may be named without its day."""
    return named == own or str(own).startswith(f"{str(named).removeprefix('1')}-")


def _countries(plan: FeaturePlan) -> set[str]:
    """A plan of version 1 has them only in its features."""
    found = set(plan.causes.countries)
    for feature in plan.all_features:
        found.update(getattr(feature, "countries", ()))
        found.add(getattr(feature, "country", ""))
    return found
