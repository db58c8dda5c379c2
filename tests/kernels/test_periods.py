import numpy as np
import pandas as pd
import pytest

from tsselect.kernels.periods import remove_phase_means

OFFSETS = np.array([0, 3, 3, 40, 100])


@pytest.mark.parametrize("period", [1, 7, 50])
def test_phase_means_are_those_of_a_groupby(period):
    random = np.random.default_rng(period)
    values = pd.Series(random.normal(size=100)).mask(random.random(100) < 0.2)
    segment = np.repeat(np.arange(4), np.diff(OFFSETS))
    phase = (np.arange(100) - OFFSETS[segment]) % period
    expected = values - values.groupby([segment, phase]).transform("mean")
    np.testing.assert_allclose(remove_phase_means(values.to_numpy(), OFFSETS, period), expected, atol=1e-12)
