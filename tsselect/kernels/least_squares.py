"""Least squares on Gram matrices, where adding or removing a feature is a low-rank update."""

from dataclasses import dataclass

import numpy as np

_RIDGE = 1e-6  # per row, on standardised features: enough to survive exact collinearity, too little to see
_EXACT = 1e-8  # unexplained share of variance below which a feature is a combination of others


@dataclass
class Grams:
    """Of one fold, centred by the training means. The last row and column are the target's."""

    train: np.ndarray
    test: np.ndarray  # divided by its rows, so that a quadratic form in it is a mean squared error
    train_rows: int


def fold_grams(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, splits: list[tuple[np.ndarray, np.ndarray]]
) -> list[Grams]:
    """Of each pair of masks and, last, of all rows against themselves. Expanding folds multiply each row once."""

    def moments(chosen: np.ndarray) -> np.ndarray:
        part = np.empty((x.shape[1] + 2, np.count_nonzero(chosen)))
        x.T.compress(chosen, axis=1, out=part[:-2])
        part[-2] = y[chosen]
        part[-1] = 1
        if weights is not None:
            part *= np.sqrt(weights[chosen])
        return part @ part.T

    def centred(sums: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return _eliminate(sums.copy(), -1, mean)[:-1, :-1]

    grams = []
    nothing = np.zeros(len(y), dtype=bool)
    summed = nothing
    sums = moments(nothing)
    for train, test in [*splits, (~nothing, nothing)]:
        extends_summed = not (summed & ~train).any()
        before = sums + moments(train & ~summed) if extends_summed else moments(train)
        block = moments(test) if test.any() else before
        mean = before[-1] / before[-1, -1]
        grams.append(Grams(centred(before, mean), centred(block, mean) / block[-1, -1], max(1, round(before[-1, -1]))))
        if (train & test).any():
            summed, sums = train, before
        else:
            summed, sums = train | test, before + block
    return grams


def refitted_error(grams: Grams, features: np.ndarray) -> float:
    """The validation error of plain least squares on these features."""
    chosen = np.append(features, -1)
    train = grams.train[np.ix_(chosen, chosen)]
    system = train[:-1, :-1] + _RIDGE * grams.train_rows * np.eye(len(features))
    residual = np.append(np.linalg.solve(system, train[:-1, -1]), -1)
    return float(residual @ grams.test[np.ix_(chosen, chosen)] @ residual)


def _eliminate(gram: np.ndarray, column: int, weights: np.ndarray) -> np.ndarray:
    """Update `gram` in place for `weights[i]` times one column being subtracted from every column i."""
    half = gram[column] - weights * gram[column, column] / 2
    gram -= np.stack([weights, half], axis=1) @ np.stack([half, weights])
    return gram


def _ridged(grams: Grams) -> np.ndarray:
    return grams.train + _RIDGE * grams.train_rows * np.eye(len(grams.train))


class Adding:
    """Validation error as features join a linear model, all columns kept orthogonal to those that have."""

    def __init__(self, grams: Grams):
        self.train = _ridged(grams)
        self.test = grams.test.copy()

    def error(self) -> float:
        return float(self.test[-1, -1])

    def errors_after(self, features: np.ndarray) -> np.ndarray:
        weight = self.train[features, -1] / self.train[features, features]
        return self.error() - 2 * weight * self.test[features, -1] + weight**2 * self.test[features, features]

    def apply(self, feature: int) -> None:
        weights = self.train[feature] / self.train[feature, feature]
        _eliminate(self.train, feature, weights)
        _eliminate(self.test, feature, weights)


class Removing:
    """Validation error as features leave a linear model that starts with all of them."""

    def __init__(self, grams: Grams):
        self.test = grams.test
        self.inverse = np.linalg.inv(_ridged(grams)[:-1, :-1])
        self.weights = self.inverse @ grams.train[:-1, -1]
        self.curvature = self.inverse @ self.test[:-1, :-1] @ self.inverse

    def error(self) -> float:
        residual = np.append(self.weights, -1)
        return float(residual @ self.test @ residual)

    def errors_after(self, features: np.ndarray) -> np.ndarray:
        slope = self.inverse[features] @ (self.test[:-1] @ np.append(self.weights, -1))
        step = self.weights[features] / self.inverse[features, features]
        return self.error() - 2 * step * slope + step**2 * self.curvature[features, features]

    def apply(self, feature: int) -> None:
        shares = self.inverse[feature] / self.inverse[feature, feature]
        self.weights = self.weights - shares * self.weights[feature]
        _eliminate(self.inverse, feature, shares)
        _eliminate(self.curvature, feature, shares)


def drop_inflated(correlation: np.ndarray, max_vif: float) -> tuple[dict[int, float], np.ndarray]:
    """Remove features, the most inflated first, until no variance inflation factor is above `max_vif`.

    Features are in order of preference, which settles ties and exact collinearity. Returns each removed
    feature's factor at its removal, and all factors at the end (NaN for the removed).
    """
    kept = _independent(correlation)
    dropped = dict.fromkeys(np.flatnonzero(~kept).tolist(), np.inf)
    inverse = np.zeros(correlation.shape)
    inverse[np.ix_(kept, kept)] = np.linalg.inv(correlation[np.ix_(kept, kept)])
    while kept.sum() > 1 and (largest := inverse.diagonal().max()) > max_vif:
        worst = int(np.flatnonzero(inverse.diagonal() >= largest * (1 - 1e-9))[-1])
        dropped[worst] = float(largest)
        kept[worst] = False
        _eliminate(inverse, worst, inverse[worst] / inverse[worst, worst])
    return dropped, np.where(kept, inverse.diagonal(), np.nan)


def _independent(correlation: np.ndarray) -> np.ndarray:
    """A Cholesky factorisation that skips each column that the earlier ones span."""
    factor, kept = np.zeros(correlation.shape), np.zeros(len(correlation), dtype=bool)
    for column in range(len(correlation)):
        rest = correlation[column, column:] - factor[:column, column] @ factor[:column, column:]
        if rest[0] > _EXACT:
            factor[column, column:] = rest / np.sqrt(rest[0])
            kept[column] = True
    return kept
