"""`find_leaks`."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from tsselect._utils.checks import check_count
from tsselect._utils.docs import documented
from tsselect.adapters.registry import host_module
from tsselect.analysis.data import read_panel
from tsselect.analysis.leaks.examination import leaks_in
from tsselect.analysis.leaks.findings import Kind, Leak
from tsselect.analysis.leaks.observations import Observations
from tsselect.panel.panel import in_memory


@documented
def find_leaks(
    X: Any,
    y: Any = None,
    *,
    horizon: int | None = None,
    segment_col: Hashable | None = None,
    time_col: Hashable | None = None,
) -> pd.DataFrame:
    """Find the features that know more of the target than a forecast `horizon` steps ahead can.

    In a table, it recognises functions of the target, noisy measurements of it, lags, windows and differences that
    reach too far, totals and shares that hold it, and encodings fitted on all rows. For an ETNA pipeline it has proof:
    it changes the target after an origin, and sees which features move.

    Parameters
    ----------
    X : DataFrame, array, TSDataset or ETNA pipeline
        Long features; a dataset with its features; or a pipeline, with its dataset as `y`.
    y : array-like or TSDataset, optional
        The target of a long table.
    horizon : int
        The steps to forecast. A pipeline has its own.
    {analysis_keys}

    Returns
    -------
    DataFrame
        A row per feature, leaks first: `leaks`, `kind`, `explanation`, `cure`, and the `shift` that would cure it.

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> table = X.assign(yesterday=y.groupby("segment").shift(1))
    >>> tsselect.find_leaks(table, y, horizon=7).query("leaks").cure.to_dict()
    {'yesterday': 'Shift it 6 steps later.'}
    """
    proved: dict[str, int] = {}
    if adapter := host_module(y, "lookahead"):  # a host's dataset, which goes with a pipeline
        X, horizon, proved = _run_pipeline(adapter, X, y, horizon)
        y = None
    check_count(horizon, "horizon", least=1)
    assert horizon is not None
    if y is None and not host_module(X, "lookahead"):
        raise ValueError("find_leaks needs a TSDataset, or long data X with its target y.")
    panel = in_memory(read_panel(X, y, segment_col, time_col))
    found = leaks_in(Observations.of_panel(panel), int(horizon), panel.threads)
    found |= {name: Leak(Kind.MOVES, reach) for name, reach in proved.items() if name in panel.features}
    return _table(panel.features, found, int(horizon))


def _run_pipeline(adapter: Any, pipeline: Any, dataset: Any, horizon: int | None) -> tuple[Any, int, dict[str, int]]:
    """The dataset with the pipeline's features, the horizon, and the reach of each feature that provably leaks."""
    if not hasattr(pipeline, "transforms"):
        raise TypeError(f"With a TSDataset as y, X must be an ETNA pipeline; got {type(pipeline).__name__}.")
    steps = horizon or adapter.steps_at_once(pipeline)
    featured = adapter.featured(pipeline.transforms, dataset)
    return featured, steps, adapter.reach_of_features(pipeline.transforms, dataset, steps)


def _table(names: list[str], found: dict[str, Leak], horizon: int) -> pd.DataFrame:
    rows = {
        name: [True, leak.kind.value, leak.explanation(horizon), leak.cure(horizon), leak.shift(horizon)]
        for name, leak in found.items()
    }
    rows |= {name: [False, "", "", "", None] for name in names if name not in found}
    columns = ["leaks", "kind", "explanation", "cure", "shift"]
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="feature", dtype=object), columns)
    return table.astype({"leaks": bool, "shift": "Int64"})
