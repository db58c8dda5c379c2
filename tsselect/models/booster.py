"""The default model: a small, seeded, regularised LightGBM."""

from functools import partial
from typing import Any

import numpy as np

from tsselect.models.design import BINNED_ROWS, Design
from tsselect.models.user_models import lightgbm_codes, quantile_of, refers_to_columns, spread_out

ROUNDS = 60
_LEAST_COLUMNS = 12
_EVENT_LEAF = 4  # rows; a rare event must be able to fill a leaf
_CELLS_PER_THREAD = 500_000  # on fewer, threads mostly wait for each other, and on a busy machine for long
# By the name that we use, all of LightGBM's names for a setting. Its main one, which beats the others, comes first.
_ALIASES = {
    "objective": "objective objective_type app application loss",
    "boosting": "boosting boosting_type boost",
    "n_estimators": "num_iterations n_estimators num_iteration n_iter num_tree num_trees num_round num_rounds nrounds "
    "num_boost_round max_iter",
    "learning_rate": "learning_rate shrinkage_rate eta",
    "num_leaves": "num_leaves num_leaf max_leaves max_leaf max_leaf_nodes",
    "min_child_samples": "min_data_in_leaf min_child_samples min_data_per_leaf min_data min_samples_leaf",
    "min_child_weight": "min_sum_hessian_in_leaf min_child_weight min_sum_hessian_per_leaf min_sum_hessian min_hessian",
    "min_split_gain": "min_gain_to_split min_split_gain",
    "colsample_bytree": "feature_fraction colsample_bytree sub_feature",
    "colsample_bynode": "feature_fraction_bynode colsample_bynode sub_feature_bynode",
    "subsample": "bagging_fraction subsample sub_row bagging",
    "subsample_freq": "bagging_freq subsample_freq",
    "reg_alpha": "lambda_l1 reg_alpha l1_regularization",
    "reg_lambda": "lambda_l2 reg_lambda lambda l2_regularization",
    "max_bin": "max_bin max_bins",
    "extra_trees": "extra_trees extra_tree",
    "linear_tree": "linear_tree linear_trees",
    "monotone_constraints": "monotone_constraints monotone_constraint monotonic_cst mc",
    "monotone_constraints_method": "monotone_constraints_method monotone_constraining_method mc_method",
    "bin_construct_sample_cnt": "bin_construct_sample_cnt subsample_for_bin",
    "random_state": "seed random_state random_seed",
    "num_threads": "num_threads num_thread nthread nthreads n_jobs",
    "verbosity": "verbosity verbose",
}
_NAMES = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}
_MAIN_NAMES = {aliases.split()[0] for aliases in _ALIASES.values()}
_LIGHTGBM_ALPHA = 0.9


def canonical_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """A user's LightGBM settings under our names, so that `ours | canonical_settings(theirs)` means what they meant.

    As in LightGBM, None leaves a setting unset, a main name beats its aliases, and an objective comes with its own
    `alpha`, never with that of the objective that it replaces.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    main = {name: value for name, value in given.items() if name in _MAIN_NAMES}
    canonical = _renamed(given) | _renamed(main)
    if "objective" in canonical:
        canonical.setdefault("alpha", _LIGHTGBM_ALPHA)
    return canonical


def _renamed(settings: dict[str, Any]) -> dict[str, Any]:
    """Of two names for one setting, the later counts."""
    return {_NAMES.get(name, name): value for name, value in settings.items()}


def boost(
    x: np.ndarray,
    y: np.ndarray,
    threads: int,
    settings: dict[str, Any],
    weights: np.ndarray | None = None,
    codes: list[int] | None = None,
) -> Any:
    """A LightGBM booster. `settings` are LightGBM's own, and override ours."""
    import lightgbm

    leaf = int(np.clip(len(y) // 150, 2, 20))  # small enough for a dozen holidays in two years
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
        "bin_construct_sample_cnt": BINNED_ROWS,
        "random_state": 0,
        "deterministic": True,
        "force_col_wise": not settings.get("force_row_wise"),
        "num_threads": min(threads, 1 + x.size // _CELLS_PER_THREAD),
        "verbosity": -1,
        **_renamed(settings),
    }
    rounds = params.pop("n_estimators", ROUNDS)
    codes = lightgbm_codes(params, codes or [], x.shape[1])
    dataset = partial(lightgbm.Dataset, x, y, weight=weights, categorical_feature=codes, free_raw_data=False)
    data = dataset(params=params).construct()
    if params["bin_construct_sample_cnt"] < len(y) and _lost_a_column(data, x, params["min_child_samples"]):
        params["bin_construct_sample_cnt"] = len(y)
        data = dataset(params=params)
    return lightgbm.train(params, data, num_boost_round=rounds)


def _lost_a_column(data: Any, x: np.ndarray, leaf: int) -> bool:
    """Whether LightGBM, from its sample of the rows, took a rare flag for a constant."""
    for column in range(x.shape[1]):
        if data.feature_num_bin(column) < 2:
            counts = np.unique(x[:, column], return_counts=True)[1]
            if len(x) - counts.max() >= leaf:
                return True
    return False


class Booster:
    def __init__(self, design: Design, threads: int, seed: int | None, settings: dict[str, Any] | None = None):
        self.threads = threads
        self.quantile = quantile_of(settings)
        self.is_spread = refers_to_columns(settings)
        self.places: Any = slice(None)
        x, is_code = design.x, design.is_code
        if self.is_spread:
            x, is_code, self.places = spread_out(design)
        ours = {"random_state": seed or 0}
        if design.is_event is not None:
            ours["bin_construct_sample_cnt"] = len(x)
            ours["min_child_samples"] = ours["min_data_per_group"] = _EVENT_LEAF
        settings = ours | canonical_settings(settings or {})
        self.model = boost(x, design.y, threads, settings, design.weights, np.flatnonzero(is_code).tolist())

    def predict(self, design: Design) -> np.ndarray:
        x = spread_out(design)[0] if self.is_spread else design.x
        return np.asarray(self.model.predict(x, num_threads=self.threads))

    def importances(self) -> np.ndarray:
        return as_shares(self.model.feature_importance("gain")[self.places])


def column_share(design: Design, share: float) -> float:
    """Of the columns for each tree: with a part, correlated features all get their turn, and trees grow faster."""
    return min(1.0, max(share, _LEAST_COLUMNS / design.x.shape[1]))


def as_shares(importances: np.ndarray) -> np.ndarray:
    importances = np.nan_to_num(np.asarray(importances, dtype=float))
    return importances / (abs(importances).sum() or 1)
