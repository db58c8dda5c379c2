"""What one arm gave on one fold."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tsselect.features.plan import FeaturePlan
from tsselect.selectors.selection import Selection


@dataclass
class ArmResult:
    """Forecasts are frames of time x segments."""

    forecast: pd.DataFrame = field(default_factory=pd.DataFrame)
    quantiles: dict[float, pd.DataFrame] = field(default_factory=dict)
    later: dict[int, pd.DataFrame] = field(default_factory=dict)  # by the same fit, from later origins
    seconds: float = np.nan
    selection_seconds: float = 0.0
    features: list[str] = field(default_factory=list)
    training_rows: int = 0
    selection: Selection | None = None
    plan: FeaturePlan | None = None
    profile: pd.DataFrame | None = None  # of the features before selection, where asked for
    notes: list[str] = field(default_factory=list)
    error: str = ""
    # Scoring fills in the rest.
    metrics: pd.DataFrame = field(default_factory=pd.DataFrame)  # segments x metrics
    step_scores: dict[int, np.ndarray] = field(default_factory=dict)  # by origin: the first metric at each step
    missing_targets: int = 0
