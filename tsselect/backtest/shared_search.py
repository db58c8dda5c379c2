"""The arms of a fold share each pool of candidates, and each choice from it, beneath the forecaster's own `fit`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from time import perf_counter
from typing import Any

import cloudpickle

from tsselect.features.bounds import Bounds
from tsselect.features.plan import FeaturePlan
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid
from tsselect.search.pool import Pool
from tsselect.search.search import FeatureSearch
from tsselect.selectors.base import Selector
from tsselect.selectors.selection import Selection

_OF_THE_CHOICE = ("selector", "top_k")  # the settings that do not change the pool


@dataclass
class Timed:
    value: Any
    seconds: float


@dataclass
class Sharing:
    """One arm's use of the work on its fold."""

    grid: Grid | None = None  # a search on any other is the arm's own affair
    done: dict[str, Timed] = field(default_factory=dict)
    chain: Sequence[Selector] = ()  # that choose again, after the search's own selector
    seconds_saved: float = 0.0
    selection_seconds: float = 0.0

    def once(self, settings: Any, compute: Callable[[], Any]) -> Timed:
        key = settings_key(settings)
        if key in self.done:
            self.seconds_saved += self.done[key].seconds
        else:
            self.done[key] = _timed(compute)
        return self.done[key]


class SharedSearch(FeatureSearch):
    sharing: Sharing | None = None  # a clone has none, and is a plain search

    @classmethod
    def of(cls, search: FeatureSearch, sharing: Sharing) -> "SharedSearch":
        shared = cls(**search.get_params(deep=False))
        shared.sharing = sharing
        return shared

    def shared_pool(self, grid: Grid, keys: Keys, bounds: Bounds | None) -> Pool:
        assert self.sharing is not None
        return self.sharing.once((pool_settings(self), bounds), lambda: self.pool(grid, keys, bounds)).value

    def find_plan(self, grid: Grid, keys: Keys, bounds: Bounds | None = None) -> tuple[FeaturePlan, Selection]:
        sharing = self.sharing or Sharing()
        if grid is sharing.grid:
            pool = self.shared_pool(grid, keys, bounds)
            choice = sharing.once((self.get_params(deep=False), bounds), lambda: self.choose(pool))
        else:
            pool = self.pool(grid, keys, bounds)
            choice = _timed(lambda: self.choose(pool))
        sharing.selection_seconds = choice.seconds
        if not sharing.chain:
            return choice.value
        plan, _ = choice.value
        return chosen_again(pool.keeping(plan), sharing)


def chosen_again(pool: Pool, sharing: Sharing) -> tuple[FeaturePlan, Selection]:
    """By each selector of the chain in turn."""
    start = perf_counter()
    for selector in sharing.chain:
        plan, selection = FeatureSearch(pool.plan.horizon, None, selector=selector).choose(pool)
        pool = pool.keeping(plan)
    sharing.selection_seconds += perf_counter() - start
    return plan, selection


def pool_settings(search: FeatureSearch) -> dict[str, Any]:
    return {name: value for name, value in search.get_params(deep=False).items() if name not in _OF_THE_CHOICE}


def settings_key(settings: Any) -> str:
    """By content, since a `repr` may leave settings out."""
    return sha256(cloudpickle.dumps(settings)).hexdigest()


def _timed(compute: Callable[[], Any]) -> Timed:
    start = perf_counter()
    value = compute()
    return Timed(value, perf_counter() - start)
