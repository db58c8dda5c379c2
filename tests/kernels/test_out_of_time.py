import numpy as np
import pytest
from scipy.stats import norm

from tsselect.kernels.out_of_time import forecast_p


@pytest.mark.parametrize("delay", [1, 5])
def test_it_is_clark_and_wests_test_on_refitted_lines(delay):
    random = np.random.default_rng(0)
    x = np.convolve(random.uniform(-1, 1, 201), [1, 1], "valid")
    y = 0.6 * x + random.uniform(-1, 1, 200)
    with_x, without = [], []
    for start in range(20, 200, 20):
        with_x += np.polyval(np.polyfit(x[:start], y[:start], 1), x[start : start + 20]).tolist()
        without += [y[:start].mean()] * 20
    shift, error = np.subtract(with_x, without), y[20:] - without
    terms = (error**2 - (error - shift) ** 2 + shift**2) / 2
    shared = [(shift[lag:] @ shift[: 180 - lag]) * (error[lag:] @ error[: 180 - lag]) / 180 for lag in range(delay)]
    variance = max(shared[0], terms @ terms) + 2 * sum(shared[1:])
    assert forecast_p(x, y, delay) == pytest.approx(norm.sf(terms.sum() / np.sqrt(variance)), rel=1e-6, abs=0)


def test_a_relation_that_does_not_last_is_not_significant():
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    assert forecast_p(x, np.where(np.arange(300) < 60, 3 * x, 0) + noise, 1) >= 0.5
