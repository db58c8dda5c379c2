import numpy as np
import pandas as pd
import pytest
from planted import planted
from series import shops

import tsselect as ts
from tsselect.files.samples import flights


@pytest.mark.parametrize(("segments", "days"), [(1, 400), (12, 120)])
def test_planted_leaks_are_found_with_their_cures_and_honest_features_are_not(segments, days):
    frame = shops(segments, days)
    leaks, honest = planted(frame, 7)
    x = frame[["segment", "timestamp", "promo", "price", "kind"]].assign(
        **{name: values for name, (values, _) in leaks.items()}, **honest
    )
    found = ts.find_leaks(
        x.sample(frac=1, random_state=0).reset_index(drop=True),
        frame.target.sample(frac=1, random_state=0).to_numpy(),
        horizon=7,
        segment_col="segment",
        time_col="timestamp",
    )
    shifts = found[found.leaks]["shift"].astype(object).where(lambda it: it.notna(), None)
    assert shifts.to_dict() == {name: shift for name, (_, shift) in leaks.items()}
    assert "rolling mean of the target over 37 steps" in found.explanation["odd mean"]
    assert "cannot tell them apart" in found.explanation["proxy"]


def test_a_closure_a_large_effect_and_shared_growth_are_no_leaks():
    day, random = np.arange(300), np.random.default_rng(0)
    x = pd.DataFrame({"open": day % 9 > 0, "promo": day % 13 == 0, "index": 1.01**day})
    assert not ts.find_leaks(x, (50 + 100 * x.promo + random.normal(size=300)) * x.open, horizon=1).leaks.any()
    assert not ts.find_leaks(x, (1 + random.random(300)).cumsum(), horizon=1).leaks.any()


@pytest.mark.parametrize("shifted_by", ["time", "row"])
def test_absent_rows_hide_no_leak_and_make_none(shifted_by):
    frame, random = shops(3, 300).set_index(["segment", "timestamp"]), np.random.default_rng(0)
    is_kept = random.random(len(frame)) > 0.15
    y = frame.target if shifted_by == "time" else frame.target[is_kept]
    x = pd.DataFrame({f"lag_{lag}": y.groupby("segment").shift(lag) for lag in (1, 6, 7)})
    x["total"] = y.groupby("segment").cumsum()
    x["days"] = (y.index.get_level_values("timestamp") - pd.Timestamp("2000")).days
    x["mileage"] = random.random(len(y)).cumsum()
    found = ts.find_leaks(x.loc[frame.index[is_kept]], frame.target[is_kept], horizon=7)
    assert found.query("leaks")["shift"].to_dict() == {"lag_1": 6, "lag_6": 1, "total": 7}


def test_revenue_beside_price_and_named_ranges_of_the_target_leak():
    random = np.random.default_rng(0)
    x = pd.DataFrame({"price": random.choice([2.0, 3, 5, 9], 400), "weather": random.choice(["wet", "dry"], 400)})
    y = pd.Series(random.gamma(20, size=400) / x.price**0.3)
    x = x.assign(revenue=(y * x.price).round(2), band=pd.qcut(y, 3, ["low", "usual", "high"]).astype(str))
    found = ts.find_leaks(x, y, horizon=1).query("leaks")
    assert found.kind.to_dict() == {"band": "function of the target", "revenue": "with another feature"}
    assert "'price'" in found.explanation["revenue"]


def test_a_pipelines_leaks_are_proved():
    etna = pytest.importorskip("etna.transforms")
    from etna_data import linear

    steps = [
        etna.StandardScalerTransform("target"),
        etna.LagTransform("target", [3, 7], "lag"),
        etna.QuantileTransform("target", 0.9, 10, out_column="high"),
        etna.MeanTransform("lag_7", 4, out_column="honest"),
        etna.TrendTransform("target", out_column="trend"),
        etna.MeanSegmentEncoderTransform(),
    ]
    data = ts.to_tsdataset(shops().drop(columns=["kind", "plan"]), known_future=["promo"])
    found = ts.find_leaks(linear(*steps, ts.MRMRFeatureSelectionTransform(top_k=1)), data).query("leaks")
    assert found["shift"].to_dict() == {"lag_3": 4, "high": 7, "segment_mean": 6}
    assert set(found.kind) == {"moves with the target"}


@pytest.mark.parametrize("days", [40, 60, 80, 120])
def test_a_strong_event_in_a_short_history_is_no_function_of_the_target(days):
    x, y = (part.groupby("segment").tail(days) for part in ts.make_sales(return_X_y=True))
    assert not (ts.find_leaks(x, y, horizon=7).kind == "function of the target").any()


def test_calendar_totals_and_rounded_shares_leak():
    frame = shops(4, 200)
    y = frame.set_index(["segment", "timestamp"]).target.round()
    days = y.index.get_level_values("timestamp")
    weeks, months = (y.groupby(["segment", days.to_period(unit)]) for unit in "WM")
    x = pd.DataFrame(
        {
            "week": 2.5 * weeks.transform("sum"),
            "month": months.transform("sum"),
            "until yesterday": months.cumsum() - y,
            "stock": 10**5 - weeks.cumsum(),
            "percent": (100 * y / y.groupby("timestamp").transform("sum")).round(1),
        }
    )
    found = ts.find_leaks(x, y, horizon=7)
    assert found["shift"].to_dict() == {"week": 13, "month": 37, "until yesterday": 6, "stock": 7, "percent": 7}
    assert set(found.kind) == {"total"}


@pytest.mark.parametrize(("segments", "days", "bands"), [(5, 300, 5), (30, 40, 3), (1, 200, 4)])
def test_bands_that_all_segments_share_leak_but_a_label_of_each_segment_does_not(segments, days, bands):
    random = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([range(segments), pd.date_range("2024", periods=days)])
    y = pd.Series(random.normal(size=(segments, days)).cumsum(axis=1).ravel() + random.normal(0, 4, len(index)), index)
    labels = list("edcba")[:bands]
    x = pd.DataFrame({"ordered": pd.qcut(y, bands, labels), "text": pd.qcut(y, bands, labels).astype(str)})
    assert ts.find_leaks(x, y, horizon=1).leaks.all()
    size = index.get_level_values(0) % 3
    assert not ts.find_leaks(pd.DataFrame({"size": size.astype(str)}, index), y + 30 * size, horizon=1).leaks.any()


def test_a_schedule_that_is_mostly_kept_is_no_encoding_but_a_median_is():
    frame = flights().set_index(["segment", "timestamp"])
    y = frame.pop("target")
    frame["usual"] = y.groupby(["segment", y.index.get_level_values("timestamp").day_of_week]).transform("median")
    found = ts.find_leaks(frame, y, horizon=14)
    assert "median" in found.explanation["usual"]
    assert found.kind["scheduled"] in ("", "same-time proxy")


@pytest.mark.parametrize("rate", [0.1, 0.5, 3])
def test_honest_features_of_rare_sales_are_no_totals(rate):
    random = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([range(5), pd.date_range("2024", periods=300)])
    y = pd.Series(random.poisson(rate, len(index)), index, dtype=float)
    old = y.groupby(level=0).shift(7)
    days = index.get_level_values(1)
    x = pd.DataFrame({"day": days.day, "month": days.month, "sold so far": old.groupby(level=0).cumsum()}, index)
    x["window"] = old.groupby(level=0).transform(lambda own: own.rolling(28).sum())
    assert not ts.find_leaks(x, y, horizon=7).leaks.any()
