import io
import json
from pathlib import Path

import pandas as pd
import pytest
from series import blanked, share_missed, shops

import tsselect as ts
from tsselect.cli.main import main

FRAME = shops().drop(columns="plan")


def run(capsys, line):
    assert main([*line.split(), "--traceback"]) == 0
    out, error = capsys.readouterr()
    assert error.count("\n") < 10
    return out


def test_from_a_file_to_a_plan_to_a_forecast(capsys):
    frame = blanked(FRAME).assign(
        revenue=lambda f: (1.19 * f.target).round(2), visits=lambda f: f.target * (1 + 0.01 * f.rain)
    )
    frame.rename(columns={"timestamp": "day", "target": "sold"}).to_csv("sales.csv", index=False, sep=";", decimal=",")
    options = (
        "--target sold --horizon 7 --known-future price,promo --holidays US --metric mae --folds 3 --iterations 30"
    )
    found = json.loads(run(capsys, f"compare sales.csv {options} --method auto --method mrmr --save plan.json --json"))
    assert [(leak["feature"], leak["left_out"]) for leak in found["leaks"]] == [("revenue", True), ("visits", False)]
    errors = {row["arm"]: row["MAE"] for row in found["summary"]}
    assert list(errors)[:4] == ["all features", "auto", "mrmr", "naive"]
    assert errors["auto"] < 0.4 * errors["seasonal naive"]
    assert not any("revenue" in name for name in found["features"]["all features"])
    assert "Possible leak" in Path("tsselect-report.html").read_text(encoding="utf-8")
    pasted = {}
    exec(found["code"], pasted)
    assert (
        pasted["forecaster"].features.fit(frame.drop(columns="revenue")).plan_.features
        == ts.FeaturePlan.load("plan.json").features
    )
    assert run(capsys, "forecast sales.csv --plan plan.json --output out.parquet --level 80").startswith(
        "Possible leak"
    )
    forecast = pd.read_parquet("out.parquet")
    assert list(forecast) == ["segment", "day", "forecast", "lower", "upper"]
    assert share_missed(forecast.rename(columns={"day": "timestamp"}), FRAME) < 0.04


def test_without_a_plan_and_with_keys_in_several_columns(capsys):
    frame = shops(4, 110, "W-MON", period=52)
    calendar = frame.timestamp.dt.isocalendar()
    keys = {"store": frame.kind, "item": frame.index // 220, "year": calendar.year, "week": calendar.week}
    blanked(frame, 2)[["promo", "price", "target"]].assign(**keys).to_csv("sales.csv", index=False)
    options = "--segment store --segment item --timestamp year --timestamp week --known-future promo,price"
    Path("out.csv").write_text(run(capsys, f"forecast sales.csv {options}"))
    both = pd.read_csv("out.csv").merge(frame.assign(**keys), on=list(keys))
    assert len(both) == 8
    assert (both.forecast / both.target).between(0.85, 1.15).all()


def test_inputs(capsys):
    FRAME.to_csv("sales.csv", index=False)
    out = run(capsys, "inputs sales.csv --horizon 7 --known-future promo,price --folds 4 --report inputs.html")
    assert out.splitlines()[1].split()[::7] == ["promo", "helps"]
    assert Path("inputs.html").read_text(encoding="utf-8").count("<img") == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("forecast sales.csv", "--horizon"),
        ("forecast sales.csv --horizon 7 --known-future promo", "'promo' must be known"),
        ("forecast sales.csv --horizon 7 --level 0.8", "percentage"),
        ("forecast sales.csv --plan sales.csv", "not a tsselect plan"),
        ("compare sales.csv --horizon 7 --report sales.csv/report.html", "sales.csv"),
        ("compare sales.csv --horizon 7 --holidays XX", "unknown country"),
        ("compare sales.csv --horizon 70", "leaves none"),
    ],
)
def test_an_error_is_one_line_and_writes_nothing(line, message, capsys):
    FRAME.to_csv("sales.csv", index=False)
    assert main(line.split()) == 1
    out, error = capsys.readouterr()
    assert not out
    assert message in error.splitlines()[-1]
    assert [path.name for path in Path().iterdir()] == ["sales.csv"]


@pytest.mark.filterwarnings("default")
def test_the_future_rows_of_a_shop_with_opening_hours_are_what_is_forecast(capsys):
    frame = shops(2, 24 * 30, "h", period=24).query("8 <= timestamp.dt.hour < 20")
    blanked(frame, 15).rename(columns={"target": "forecast"}).to_csv("sales.csv", index=False)
    assert main(["forecast", "sales.csv", "--target", "forecast", "--absent", "gap", "--known-future", "promo"]) == 0
    out, error = capsys.readouterr()
    assert out.startswith("segment,timestamp,forecast\n")
    assert (
        sorted(set(pd.read_csv(io.StringIO(out), parse_dates=["timestamp"]).timestamp))
        == sorted(set(frame.timestamp))[-15:]
    )
    assert "'price'" in error
    assert "'kind'" not in error
