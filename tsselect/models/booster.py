"""The default model: a small, seeded, regularised LightGBM."""

from typing import Any

import numpy as np

from tsselect.models.design import Design

ROUNDS = 60


class Booster:
    """`settings` are LightGBM's own, and override ours."""

    def __init__(self, design: Design, threads: int, seed: int | None, settings: dict[str, Any] | None = None):
        import lightgbm

        leaf = int(np.clip(len(design.y) // 40, 2, 20))
        # Aliases, where LightGBM has them, so that an override under the usual name is the one that counts.
        params = {
            "objective": "l2",
            "learning_rate": 0.1,
            "num_leaves": 15,
            "min_child_samples": leaf,
            "min_data_per_group": leaf,
            "min_data_in_bin": 1,
            "max_cat_to_onehot": 32,  # splits on one label at a time cannot fit noise by sorting the labels
            "reg_lambda": 1.0,
            "max_bin": 63,
            "bin_construct_sample_cnt": 5_000,
            "random_state": seed or 0,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": threads,
            "verbosity": -1,
            **(settings or {}),
        }
        rounds = params.pop("n_estimators", ROUNDS)
        codes = np.flatnonzero(design.is_code).tolist()
        data = lightgbm.Dataset(design.x, design.y, categorical_feature=codes, params=params)
        self.model = lightgbm.train(params, data, num_boost_round=rounds)
        self.threads = threads

    def predict(self, design: Design) -> np.ndarray:
        return np.asarray(self.model.predict(design.x, num_threads=self.threads))

    def importances(self) -> np.ndarray:
        return as_shares(self.model.feature_importance("gain"))


def as_shares(importances: np.ndarray) -> np.ndarray:
    importances = np.nan_to_num(np.asarray(importances, dtype=float))
    return importances / (abs(importances).sum() or 1)
