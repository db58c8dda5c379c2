"""Whether forecasts should be medians or means. Medians miss by less, but slow sellers' add up to far too little."""

from collections.abc import Sequence

import numpy as np

from tsselect._utils.threads import thread_count
from tsselect.features.base import Feature
from tsselect.features.plan import METRICS
from tsselect.features.reference import Reference
from tsselect.features.sample import Column, Sample
from tsselect.models.booster import boost

AUTO = "auto"
METRIC_CHOICES = (AUTO, *METRICS)
_MOST_SHORTFALL = 0.1
_SUSPECT_SHORTFALL = 0.02  # of a simple forecast; below that, no model is tried
_SUSPECT_ZEROS = 0.1
_ROWS = 6_000
_FREAKS = 2  # the largest values, which may be mistyped
_QUICK = {"objective": "l1", "n_estimators": 30, "learning_rate": 0.25, "max_bin": 31, "colsample_bytree": 0.4}


def choose_metric(sample: Sample, columns: Sequence[Column], level: Feature) -> tuple[str, str]:
    """The metric, and a sentence for the plan's note. `level` is any simple forecast."""
    sample = sample[np.sort(np.random.default_rng(0).permutation(len(sample))[:_ROWS])]
    sample = sample[np.flatnonzero(sample.size > 0)]
    reference = Reference(level, "ratio")
    scale = sample.scale(reference)
    departures = scale.to_model(sample.actual)
    if len(sample) <= 2 * _FREAKS:
        return "MAE", ""
    short = shortfall(sample, scale.to_target(np.full(len(sample), np.median(departures))))
    # What looks like skew beside a simple forecast may be a promotion or a season that a model would foresee.
    # And beside zeros, a simple forecast that is a mean of them hides the skew.
    if short > _SUSPECT_SHORTFALL or np.mean(sample.actual == 0) > _SUSPECT_ZEROS:
        x = np.column_stack([sample.table(reference, columns).x, scale.level / scale.size])
        short = shortfall(sample, scale.to_target(boost(x, departures, thread_count(), _QUICK).predict(x)))
    if short <= _MOST_SHORTFALL:
        return "MAE", ""
    return "RMSE", f"Forecasts are means, because medians would add up to {short:.0%} less than the actual total."


def shortfall(sample: Sample, medians: np.ndarray) -> float:
    """The share of the actual total that `medians` lack, a few freak values aside."""
    misses = (sample.actual - medians) / sample.size
    largest = np.sort(misses)[-1 - _FREAKS]
    misses = np.minimum(misses, largest) * sample.size
    return float(misses.sum() / (abs(medians + misses).sum() or 1))
