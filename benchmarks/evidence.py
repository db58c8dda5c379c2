"""How often the verdicts, the intervals, `find_leaks` and `input_value` are right."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import best_seconds, publish, run_parts, scored_folds, seconds
from joblib import Parallel, delayed
from recipe import recipe_table
from scipy.signal import lfilter
from search import rolled
from shapes import HORIZON, tutorial_training_set
from windows import catalog, load

import tsselect
from tsselect.backtest.verdict import Verdict, paired_change

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from planted import planted


def verdicts(_):
    """Each arm's log error is its own autoregression over the steps. A fold's deviation is about 5%."""
    random, horizon, rows = np.random.default_rng(1), 12, {}
    cases = {
        "adjacent": (5, 12, 0),
        "adjacent, lasting shocks": (5, 12, 0.4),
        "overlapping by 2/3": (9, 4, 0),
        "overlapping, lasting shocks": (9, 4, 0.4),
        "twelve, lasting shocks": (12, 12, 0.4),
    }
    for name, (n_folds, stride, memory) in cases.items():
        origins, called = stride * np.arange(n_folds), []
        for _ in range(1_000):
            steps = lfilter([1], [1, -(memory ** (1 / horizon))], random.normal(size=(6, 300)))[:, 100:]
            logs = np.stack([steps[:, at : at + horizon].mean(axis=1) for at in range(0, 180, 4)], axis=1)
            baseline, *arms = np.exp(0.05 * logs / logs.std())[:, origins // 4]
            is_better = [
                paired_change(arm, baseline, origins, horizon, 5).verdict is Verdict.BETTER
                for arm in (*arms, 0.9 * arms[0], 0.8 * arms[0], 0.7 * arms[0])
            ]
            called.append([any(is_better[:5]), *is_better[5:]])
        rows[f"{n_folds}: {name.removeprefix('twelve, ')}"] = np.mean(called, axis=0)
    columns = ["any of five called better (7%)", "found if 10% better", "20%", "30%"]
    publish("verdicts", pd.DataFrame(rows, columns).T.map("{:.1%}".format).rename_axis("folds"))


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


def _leaks_in(folder, name):
    data = load(folder, name)
    leaks, honest = planted(data.frame, max(data.horizon, 4))
    x, _, _ = recipe_table(data, 0)
    own = {f"planted {key}": np.asarray(values) for key, (values, _) in leaks.items()} | {
        f"own {key}": np.asarray(it) for key, it in honest.items()
    }
    found = tsselect.find_leaks(
        pd.concat([x, pd.DataFrame(own, x.index)], axis=1), data.frame["target"].to_numpy(), horizon=data.horizon
    )
    return found.assign(dataset=name, is_planted=found.index.str.startswith("planted"))


def leaks(folder):
    found = pd.concat(Parallel(-1)(delayed(_leaks_in)(folder, name) for name in catalog(folder)))
    print(found[found["leaks"] != found["is_planted"]][["dataset", "explanation"]].to_string())
    shares, ts = found.groupby("is_planted")["leaks"].agg(["sum", "size", "mean"]), tutorial_training_set(folder)
    row = {
        name: "{:,.0f} of {:,.0f} = {:.1%}".format(*shares.loc[key])
        for name, key in (("planted leaks found (95%)", True), ("honest features flagged (1%)", False))
    }
    row["tutorial task (2 s)"] = seconds(best_seconds(lambda: tsselect.find_leaks(ts, horizon=HORIZON)))
    publish("leaks", pd.DataFrame([row], ["`find_leaks`"]))


def _verdicts_on_inputs(seed):
    """`useful` is 19% of the variance that nothing else explains, and so 10% of the error."""
    random, day = np.random.default_rng(seed), np.arange(730)
    frame = pd.MultiIndex.from_product(
        [range(5), pd.date_range("2021-01-01", periods=730)], names=["segment", "timestamp"]
    ).to_frame(index=False)
    noise, year = random.normal(size=(5, 5, 730)), np.sin(day * 2 * np.pi / 365)
    columns = {
        "useful": noise[0],
        "noise": noise[1],
        "trending": 0.02 * day + noise[2].cumsum(axis=1) / 5,
        "seasonal": 3 * year + noise[3],
    }
    columns["target"] = 50 + 0.02 * day + 4 * year + 3 * (day % 7 > 4) + 0.436 * noise[0] + 0.9 * noise[4]
    frame = frame.assign(**{name: values.ravel() for name, values in columns.items()})
    return tsselect.input_value(frame, tsselect.FeatureSearch(14, known_future=list(columns)[:4]), progress=False)[
        "verdict"
    ]


def inputs(folder):
    helps = (pd.DataFrame(Parallel(-1)(map(delayed(_verdicts_on_inputs), range(40)))) == "helps").mean()
    frame = pd.read_csv(Path(folder) / "nordic_merch_sales.csv.gz", parse_dates=["timestamp"])
    frame = frame.join(pd.DataFrame(np.random.default_rng(0).normal(size=(len(frame), 14))).add_prefix("input"))
    search = tsselect.FeatureSearch(HORIZON, known_future=[f"input{number}" for number in range(7)])
    row = {f"{name} (5%)": f"{helps[name]:.0%}" for name in ("noise", "trending", "seasonal")} | {
        "worth 10% (80%)": f"{helps['useful']:.0%}"
    }
    row["14 inputs, tutorial's size (60 s)"] = seconds(best_seconds(lambda: tsselect.input_value(frame, search)))
    publish("inputs", pd.DataFrame([row], ["said to help"]))


if __name__ == "__main__":
    run_parts(__doc__, [verdicts, intervals, leaks, inputs], data=True)
