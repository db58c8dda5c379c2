"""Made-up sales for the other examples: a weekly pattern and a promotion matter, and twenty noise columns do not."""

import numpy as np
import pandas as pd

NOISE = [f"noise_{number}" for number in range(20)]


def sales(shops=4, days=300):
    random = np.random.default_rng(0)
    keys = [[f"shop_{number}" for number in range(shops)], pd.date_range("2024-01-01", periods=days)]
    frame = pd.MultiIndex.from_product(keys, names=["unique_id", "ds"]).to_frame(index=False)
    frame[NOISE] = random.normal(size=(len(frame), len(NOISE)))
    frame["promotion"] = (random.random(len(frame)) < 0.1).astype(float)
    pattern = 1 + 0.4 * (frame.ds.dt.day_of_week >= 5) + 0.5 * frame.promotion + 0.05 * random.normal(size=len(frame))
    return frame.assign(y=np.repeat(100 + 20 * np.arange(shops), days) * pattern)
