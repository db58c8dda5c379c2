"""Parts of docstrings that several public names share."""

import re
import textwrap
from typing import TypeVar

Documented = TypeVar("Documented")

_KEYS = """
time_col, segment_col, target_col : str, optional
    By default `timestamp, segment, target` or `ds, unique_id, y`. One series needs no segment."""
_GROUPS = """
groups : list of lists of str, or a dict of them, optional
    Columns that are kept or dropped together. Each of them counts towards `top_k`."""
_N_JOBS = """
n_jobs : int, optional
    Threads. By default all that are allowed, or one inside a worker process."""
_ROW_KEYS = """
segment_col, time_col : str or int, optional
    A column's name or position, or an index level. Otherwise a multi-level index is (segment, ..., time), and an
    index of dates is time. With no time, row order is time."""
_RETURN_FEATURES = """
return_features : bool, default False
    Whether a copy or a saved file also holds the dropped columns' values, for a later `inverse_transform`."""
_FEATURES_TO_USE = """
features_to_use : "all", str or list of str, default "all"
    The columns that compete. Any others stay, and the choice allows for them."""

_PARTS = {
    "key_columns": _KEYS,
    "analysis_keys": _ROW_KEYS,
    "return_features": _RETURN_FEATURES,
    "features_to_use": _FEATURES_TO_USE,
    "selector_parameters": f"""{_FEATURES_TO_USE}{_GROUPS}{_ROW_KEYS}
keep_keys : bool, default False
    Whether those two columns stay in the output, which all but the last selector of a chain need.{_N_JOBS}""",
    "selector_attributes": """
selection_ : Selection
    What was kept, and why.
support_ : ndarray of bool
    For each column of X, whether it is kept.""",
    "transform_parameters": f"{_FEATURES_TO_USE}{_GROUPS}{_N_JOBS}{_RETURN_FEATURES}",
    "transform_attributes": """
selected_features : list of str
    The picks, in order.
selection_ : Selection
    What was kept, and why.""",
    "top_k": """
top_k : int, default 20
    How many features to keep.""",
    "horizon": """
horizon : int
    The steps to forecast. Each block of validation is a whole number of them.""",
    "cv": """
cv : splitter, int or list of pairs, optional
    Folds of your own. A scikit-learn splitter, or a number of splits, divides the distinct times; pairs of index
    arrays number the rows.""",
    "random_state": """
random_state : int, RandomState or None, default 0
    The seed of any sample and model.""",
    "max_rows": """
max_rows : int or None
    Beyond this many rows, the model sees a seeded sample.""",
    "validation_parameters": """
horizon : int, default 1
    The steps to forecast. Each block of validation is a whole number of them.
n_folds : int, default 4
    The most blocks to validate on.
{cv}
{max_rows}
{random_state}""",
    "model": """
model : None, "catboost", "random_forest", dict or regressor
    By default a small LightGBM, whose settings a dict overrides. A regressor or a scikit-learn pipeline is cloned,
    and keeps its loss and constraints.""",
    "table_parameters": """
relevance_table : RelevanceTable, optional
    One of ours, of ETNA's or of your own.
model : regressor, optional
    Passed on to a table that takes one.
relevance_params : dict, optional
    Other arguments to pass on to the table.""",
    "use_rank": """
use_rank : bool, default False
    Whether a feature prefers the segment that ranks it highest, whatever the size of its relevance.""",
    "mrmr_parameters": """
fast_redundancy : bool, default True
    Whether r is taken within segments. Otherwise it is taken over all pairs of up to 100 segments.
drop_zero : bool, default False
    Whether features of no relevance come last, even after copies.
relevance_aggregation_mode, redundancy_aggregation_mode : {"mean", "median", "min", "max"}, default "mean"
    How the segments' values become one.
atol : float, optional
    The least that an |r| counts for. By default the quotient uses the sampling noise of r.
scheme : {"quotient", "product"}, default "quotient"
    The score is relevance / mean |r|, or relevance * (1 - max |r|).""",
    "auto_parameters": """
{horizon}
top_k : int, optional
    The most features to keep. A small one also saves the search for the best number.
n_folds : int, default 8
    The most blocks to validate on.
{cv}
{max_rows}
{random_state}
progress : bool, default True
    Whether to show a progress bar on a terminal.""",
    "search_parameters": """
horizon : int
    The steps to forecast.
top_k : int or None, default 25
    The most features to keep.
holidays : list of str, default ()
    ISO country codes, such as "US", or with a region, "DE-BY".
metric : {"auto", "MAE", "RMSE"}, default "auto"
    "MAE" gives medians and "RMSE" means, which can be added up. "auto" takes means where medians would add up over
    10% short, and the plan's note then says so.
signs : dict, optional
    For inputs known in advance, 1 or -1: with `{"price": -1}`, every forecast falls, or stays, as the price rises.
selector : Selector or "passthrough", optional
    What chooses among the candidates; by default an `AutoSelector`. "passthrough" keeps them all.""",
    "backtest_data": f"""
horizon : int, optional
    The steps to forecast, for an MLForecast, which does not say.
known_future : list of str, optional
    A frame's columns that are known in advance. By default those that a search names; for an ETNA pipeline or an
    MLForecast, all of them.{_KEYS}""",
    "analysis_data": f"""
ts : TSDataset, DataFrame or array
    A dataset, or long features X.
y : array-like, optional
    The target of long features.{_ROW_KEYS}""",
    "correlation_method": """
method : {"pearson", "spearman"}, default "pearson"
    The kind of correlation.""",
}


def documented(thing: Documented) -> Documented:
    """Fill each line of a docstring that is only a `{name}` with the part of that name."""
    thing.__doc__ = thing.__doc__ and _filled(thing.__doc__)
    return thing


def _filled(text: str) -> str:
    return re.sub(r"(?m)^( *)\{(\w+)\}$", lambda found: textwrap.indent(_filled(_PARTS[found[2]][1:]), found[1]), text)
