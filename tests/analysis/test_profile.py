import numpy as np
import pytest
from numpy.testing import assert_allclose
from panels import KEYS, base, correlated

import tsselect as ts


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_profile_equals_pandas(method):
    x = correlated(0)[0].round(1)
    found = ts.profile(x, method=method)
    r = x.corr(method).mask(np.eye(12, dtype=bool))
    assert found.closest.tolist() == r.abs().idxmax().tolist()
    assert_allclose(found.correlation.abs(), r.abs().max())
    x = x.mask(x > 2)
    expected = [x.isna().mean(), (x == 0).mean(), x.nunique(), x.var()]
    assert_allclose(ts.profile(x)[["missing", "zero", "distinct", "variance"]].T, expected)


def test_profile_names_types_and_faults():
    frame = base()
    frame = frame.assign(
        a1=2, a2=frame.s1, a3=np.where(frame.index == 4, "odd", np.resize(["x", "y"], 600)), on=frame.s2 > 0
    )
    found = ts.profile(frame.drop(columns="target"), frame.target, **KEYS)
    assert found.loc[["a3", "on", "s2"], "type"].tolist() == ["category", "flag", "number"]
    assert found.warnings[["a1", "a2", "a3", "s1", "s2"]].tolist() == [
        "constant",
        "close to s1",
        "rare categories",
        "duplicate of a2",
        "",
    ]


def test_the_correlation_heatmap_puts_alike_features_together():
    frame = base()
    figure = ts.plot_correlation(frame.drop(columns="target").assign(a1=frame.s2 + 0.1 * frame.a1), **KEYS)
    order = [tick.get_text() for tick in figure.axes[0].get_yticklabels()]
    assert abs(order.index("a1") - order.index("s2")) == 1
