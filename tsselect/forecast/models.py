"""What learns the departure from the reference level: the default boosters, or a user's regressor."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from tsselect._utils.threads import thread_count
from tsselect.features.blends import Combination
from tsselect.features.last_year import LastYear
from tsselect.features.plan import FeaturePlan
from tsselect.features.reference import Reference
from tsselect.features.sample import Column
from tsselect.features.windows import Window
from tsselect.models.booster import boost, canonical_settings
from tsselect.models.design import BINNED_ROWS
from tsselect.models.user_models import needs_positive_target, prepared_copy

# From the fewest times to the most, a booster grows in step with them.
_TIMES, _ROUNDS, _LEAVES = (5_000, 50_000), (100, 220), (31, 63)
_LOSSES: dict[str, dict[str, Any]] = {
    "MAE": {"objective": "huber", "alpha": 0.2, "learning_rate": 0.3},
    "RMSE": {"learning_rate": 0.07},
}
_AIMING = {"objective", "monotone_constraints"}  # settings that other members could not keep to


class Model(Protocol):
    """The mean of one or more members, each fitted to the table of one reference level."""

    def columns(self, plan: FeaturePlan) -> tuple[Column, ...]:
        """What every member sees."""

    def references(self, plan: FeaturePlan) -> list[Reference]:
        """One for each member."""

    def fit_member(self, plan: FeaturePlan, number: int, x: np.ndarray, y: np.ndarray, draws: int) -> Any:
        """`draws` is how often each time appears in the rows."""

    def predict_member(self, plan: FeaturePlan, member: Any, x: np.ndarray) -> np.ndarray: ...


@dataclass
class BoosterEnsemble:
    """LightGBM models that differ in their reference level, their trees and their origins."""

    settings: dict[str, Any]

    def columns(self, plan: FeaturePlan) -> tuple[Column, ...]:
        # The features were chosen to correct the first reference level. A member on another needs to see it too,
        # and any member can correct a mean of forecasts better if it sees them apart.
        present = [column.feature for column in plan.columns]
        first = plan.references[0].level
        parts = first.parts if isinstance(first, Combination) else ()
        levels = dict.fromkeys([*(reference.level for reference in plan.references), *parts, Window(plan.size_window)])
        return (*plan.columns, *(Column(f"level {at}", it) for at, it in enumerate(levels) if it not in present))

    def references(self, plan: FeaturePlan) -> list[Reference]:
        return [reference for reference in plan.references if not isinstance(reference.level, LastYear)]

    @property
    def has_our_aim(self) -> bool:
        """Whether a linear model and the reference level forecast the same thing as these boosters."""
        return not _AIMING.intersection(canonical_settings(self.settings))

    def overridden(self, settings: dict[str, Any]) -> "BoosterEnsemble":
        return BoosterEnsemble(canonical_settings(self.settings) | settings)

    def fit_member(self, plan: FeaturePlan, number: int, x: np.ndarray, y: np.ndarray, draws: int) -> Any:
        own = canonical_settings(self.settings)
        rounds, leaves = (int(np.interp(len(y) // draws, _TIMES, sizes)) for sizes in (_ROUNDS, _LEAVES))
        settings = {"n_estimators": rounds, "num_leaves": leaves, "colsample_bytree": 0.6} | _LOSSES[plan.metric]
        if "objective" in own:
            settings.pop("alpha", None)  # it belongs to our loss
        settings["extra_trees"] = number > 0
        settings["random_state"] = number
        settings["min_child_samples"] = draws * int(np.clip(len(y) // draws // 100, 2, 20))
        settings["learning_rate"] *= np.clip(rounds / own.get("n_estimators", rounds), 1, 3)  # fewer must go further
        settings |= own
        if not settings["extra_trees"]:
            return boost(x, y, thread_count(), settings)
        x, y, weights = _with_ceiling(x, y)
        return boost(x, y, thread_count(), settings, weights)

    def predict_member(self, plan: FeaturePlan, member: Any, x: np.ndarray) -> np.ndarray:
        return np.asarray(member.predict(x, num_threads=thread_count()))


@dataclass
class Regressor:
    """A scikit-learn regressor, fitted once, on the best reference level."""

    regressor: Any

    def columns(self, plan: FeaturePlan) -> tuple[Column, ...]:
        return plan.columns

    def references(self, plan: FeaturePlan) -> list[Reference]:
        return [plan.references[0]]

    def fit_member(self, plan: FeaturePlan, number: int, x: np.ndarray, y: np.ndarray, draws: int) -> Any:
        return prepared_copy(self.regressor, thread_count(), 0).fit(_named(plan, x), y)

    def predict_member(self, plan: FeaturePlan, member: Any, x: np.ndarray) -> np.ndarray:
        return np.ravel(member.predict(_named(plan, x)))


def as_model(model: Any) -> Model:
    """From what `DirectForecaster` takes as its `model`."""
    is_default = model is None or isinstance(model, dict)
    is_regressor = all(hasattr(model, name) for name in ("fit", "predict", "get_params"))
    if not (is_default or is_regressor) or isinstance(model, type):
        raise TypeError(f"model must be None, LightGBM settings or a scikit-learn regressor; got {model!r}.")
    if needs_positive_target(model):
        raise ValueError(
            "The model's loss needs a positive target, but a plan's is a departure from the reference level, which "
            "already allows for counts. Use a squared or absolute loss."
        )
    return BoosterEnsemble(model or {}) if is_default else Regressor(model)


def _with_ceiling(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With weightless rows above every column, and the weights.

    LightGBM's random splits never part a column's two highest values, such as the horizon's last two steps.
    """
    least, most = x.min(axis=0), x.max(axis=0)
    has_middle = ((x > least) & (x < most)).any(axis=0)
    count = 1 + 5 * (len(y) // BINNED_ROWS)  # so that some are in the sample that places the bins
    ceiling = np.tile(np.where(has_middle, 2 * abs(most) + 1, most), (count, 1))
    return np.vstack([x, ceiling]), np.append(y, np.zeros(count)), np.append(np.ones(len(y)), np.zeros(count))


def _named(plan: FeaturePlan, x: np.ndarray) -> pd.DataFrame:
    """With the features' names, less the characters that boosting libraries refuse."""
    names = pd.Index(plan.features).str.replace(r'[\[\]{}<>":,\s]', "_", regex=True)
    return pd.DataFrame(x, columns=names if names.is_unique else None, dtype=float)
