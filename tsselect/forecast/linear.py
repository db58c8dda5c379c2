"""A ridge regression. With little to learn from, it keeps the broad effects where trees would learn the noise."""

from dataclasses import dataclass

import numpy as np

_PENALTY = 0.1  # of each feature's variance
_ROUNDS = 3
_SMALL_RESIDUAL = 0.3  # in the model's units; smaller ones count by their square


@dataclass
class Linear:
    """Features are held to the range that they had, as trees hold them."""

    least: np.ndarray
    most: np.ndarray
    slopes: np.ndarray
    intercept: float

    @classmethod
    def fit(cls, x: np.ndarray, y: np.ndarray, metric: str) -> "Linear":
        """For "MAE", least squares is reweighted against the large residuals."""
        means, deviations = x.mean(axis=0, dtype=float), x.std(axis=0, dtype=float)
        deviations[deviations == 0] = np.inf
        design = np.column_stack([(x - means) / deviations, np.ones(len(y))])
        penalties = np.diag(np.append(np.full(x.shape[1], _PENALTY), 0))
        weights = np.ones(len(y))
        for _ in range(_ROUNDS if metric == "MAE" else 1):
            weighted = design.T * (weights / weights.sum())
            solution = np.linalg.solve(weighted @ design + penalties, weighted @ y)
            weights = 1 / np.maximum(abs(y - design @ solution), _SMALL_RESIDUAL)
        slopes = solution[:-1] / deviations
        return cls(x.min(axis=0), x.max(axis=0), slopes, float(solution[-1] - means @ slopes))

    @classmethod
    def of_column(cls, column: int, width: int, seen: tuple[float, float]) -> "Linear":
        """One feature as the forecast."""
        least, most = seen
        return cls(np.full(width, least), np.full(width, most), np.eye(width)[column], 0.0)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return np.clip(x, self.least, self.most) @ self.slopes + self.intercept
