"""How often the intervals hold."""

import pandas as pd
from common import publish, run_parts, scored_folds
from search import rolled

import tsselect


def _coverage(data, fold):
    search = tsselect.FeatureSearch(data.horizon, known_future=data.known, holidays=data.holidays)
    found = rolled(data, fold, tsselect.DirectForecaster(search, level=80))
    actual = data.wide().reindex_like(found["forecast"])
    return {
        "": {
            "inside": ((found["lower"] <= actual) & (actual <= found["upper"])).sum().sum(),
            "rows": actual.count().sum(),
        }
    }


def intervals(folder):
    totals = scored_folds(folder, _coverage, folds=2).groupby("dataset")[["inside", "rows"]].sum()
    shares = totals["inside"] / totals["rows"]
    print(shares.round(2).to_dict())
    row = {
        "mean (75 to 85%)": shares.mean(),
        "least": shares.min(),
        "most": shares.max(),
        "datasets within 75 to 85%": shares.between(0.75, 0.85).mean(),
    }
    publish("intervals", pd.DataFrame([row], ["inside an 80% interval"]).map("{:.0%}".format))


if __name__ == "__main__":
    run_parts(__doc__, [intervals], data=True)
