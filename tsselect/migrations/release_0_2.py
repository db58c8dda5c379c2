"""The parts of a forecaster that 0.2.0 pickled."""

from typing import Any

from tsselect.forecast import plan_model
from tsselect.forecast.intervals import Intervals  # noqa: F401
from tsselect.forecast.models import BoosterEnsemble, Regressor


class PlanModel:
    """Becomes today's as it is read."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        parts = zip(state["references"], state["models"], state["ranges"], strict=True)
        members = [plan_model.Member(reference, fitted, seen, state["rows"]) for reference, fitted, seen in parts]
        model = BoosterEnsemble({}) if state["is_default"] else Regressor(None)
        current = plan_model.PlanModel(state["plan"], model, members)
        self.__class__ = plan_model.PlanModel  # type: ignore[assignment]
        vars(self).update(vars(current))
