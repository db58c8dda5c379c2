"""`tsselect forecast` beyond a plain forecast, and `tsselect check`. One model is fitted for most of them."""

import io
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from series import blanked, shops

import tsselect as ts
from tsselect.cli.main import main

FRAME = shops(4, 190).drop(columns="plan")
SEEN = blanked(FRAME[FRAME.timestamp < FRAME.timestamp.unique()[150]])
SEEN["rain"] = SEEN.rain.where(SEEN.target.notna())
SEARCH = "--known-future price,promo --signs price=-1 --holidays US"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    SEEN.to_csv(folder / "sales.csv", index=False)
    outputs = {"--save-model": "model.zip", "--save": "plan.json", "--output": "first.csv"}
    words = [word for option, name in outputs.items() for word in (option, str(folder / name))]
    assert main(["forecast", str(folder / "sales.csv"), *SEARCH.split(), *words]) == 0
    return folder


@pytest.fixture
def files(saved, tmp_path):
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def forecast(files, capsys):
    def run(options):
        capsys.readouterr()
        assert main(["forecast", "sales.csv", *options.split(), "--traceback"]) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out))

    return run


def test_a_saved_model_gives_the_same_forecast_as_its_fit_and_as_python(forecast):
    found = forecast("--model model.zip")
    pd.testing.assert_frame_equal(found, pd.read_csv("first.csv"))
    np.testing.assert_allclose(found.forecast, ts.DirectForecaster.load("model.zip").predict(SEEN).forecast)


def test_levels_and_quantiles(forecast):
    found = forecast("--model model.zip --level 80 --level 50,95 --quantiles 0.1,0.5")
    assert list(found)[2:5] == ["forecast", "lower_80", "upper_80"]
    rising = found[["lower_95", "lower_80", "lower_50", "q0.5", "upper_50", "upper_80", "upper_95"]]
    assert (np.diff(rising) >= 0).all()
    np.testing.assert_allclose(found["q0.1"], found["lower_80"])


def test_totals(forecast):
    each = forecast("--model model.zip").merge(FRAME[["segment", "kind"]].drop_duplicates())
    by_kind = forecast("--model model.zip --total-by KIND --level 80")
    assert list(by_kind) == ["timestamp", "kind", "forecast", "lower", "upper"]
    expected = each.groupby(["kind", "timestamp"]).forecast.sum()
    np.testing.assert_allclose(by_kind.set_index(["kind", "timestamp"]).forecast[expected.index], expected, rtol=0.02)
    by_segment = forecast("--model model.zip --per horizon")
    np.testing.assert_allclose(by_segment.forecast, each.groupby("segment").forecast.sum(), rtol=0.02)
    assert forecast("--model model.zip --total-by all --per horizon").forecast.item() == pytest.approx(
        each.forecast.sum(), rel=0.02
    )


def test_totals_by_a_part_of_the_segments_name(forecast):
    SEEN.drop(columns="segment").assign(item=SEEN.index // 380).to_csv("sales.csv", index=False)
    found = forecast("--segment kind --segment item --known-future price,promo --total-by item --per horizon")
    actual = FRAME.loc[SEEN.index[SEEN.target.isna()]]
    assert found["item"].tolist() == [0, 1]
    np.testing.assert_allclose(found.forecast, actual.target.groupby(actual.index // 380).sum(), rtol=0.05)


@pytest.mark.parametrize("totals", ["", "--total-by kind"])
def test_the_parts_add_up(forecast, totals):
    found = forecast(f"--model model.zip --explain --quantiles 0.9 {totals}")
    parts = found.loc[:, "base":]
    assert {"promo", "price"} < set(parts)
    assert parts["promo"].max() > 0
    np.testing.assert_allclose(parts.sum(axis=1), found.forecast)


def test_totals_are_explained_by_a_column_that_the_plan_left_out(forecast):
    SEEN.assign(region=SEEN.segment.isin(["shop0", "shop3"]).map({True: "<b>", False: "rest"})).to_csv(
        "sales.csv", index=False
    )
    found = forecast(f"{SEARCH} --top-k 1 --total-by region --per horizon --explain --report report.html")
    assert found["region"].tolist() == ["<b>", "rest"]
    assert f"<b>{found.forecast[0]:.4g}" in Page("report.html").text


def test_a_shorter_horizon_and_bounds_beside_a_plan(forecast):
    found = forecast("--plan plan.json --metric auto --horizon 3 --bounds 20,100 --level 80")
    assert len(found) == 4 * 3
    assert (found.lower.min(), found.upper.max()) == (20, 100)


def test_the_options_that_made_a_model_may_stand_beside_it(forecast):
    found = forecast(f"--model model.zip {SEARCH} --metric mae --top-k 25 --freq D --bounds auto")
    pd.testing.assert_frame_equal(found, pd.read_csv("first.csv"))
    assert ts.FeaturePlan.load("plan.json").signs == (("price", -1),)


@pytest.mark.filterwarnings("default")
def test_a_known_input_that_the_model_does_not_read_is_named(files, capsys):
    assert main(["forecast", "sales.csv", "--model", "model.zip", "--known-future", "rain"]) == 0
    assert "'rain', which --model does not read" in capsys.readouterr().err


CONFLICTS = ["--metric RMSE", "--top-k 1", "--freq W", "--holidays DE", "--signs price=+1", "--horizon 8"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *((f"--plan plan.json {option}", f"cannot obey {option.split()[0]}") for option in CONFLICTS),
        ("--model model.zip --metric RMSE", "The model cannot obey --metric"),
        ("--model model.zip --bounds 0,100", "cannot obey --bounds"),
        ("--model model.zip --blend-with chronos", "cannot obey --blend-with"),
        ("--model model.zip --known-future absent", "'absent'"),
        ("--model model.zip --total-by absent", "'absent'"),
        ("--model model.zip --total-by price", "'price'"),
        ("--model model.zip --total-by timestamp", "use --per"),
        ("--model model.zip --per fortnight", "fortnight"),
        ("--model model.zip --save-model model.zip", "is an input"),
        ("--model plan.json", "plan.json"),
        ("--quantiles 10,90", "between 0 and 1"),
        ("--bounds 5,1", "crossed"),
        ("--signs price=-1", "--known-future must name"),
        ("--known-future price --signs price=-1,price=1", "both signs"),
        ("--allow-pickle", "--model"),
    ],
)
@pytest.mark.filterwarnings("ignore:The future rows have values")
def test_what_cannot_be_obeyed_is_refused_and_nothing_is_written(files, capsys, options, message):
    before = set(Path().iterdir())
    assert main(["forecast", "sales.csv", *options.split(), "--output", "out.csv", "--save", "out.json"]) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert set(Path().iterdir()) == before


def test_an_input_that_a_plan_reads_as_past_cannot_become_known(files, capsys):
    ts.FeatureSearch(7, selector="passthrough").fit(SEEN).plan_.to_json("past.json")
    assert main(["forecast", "sales.csv", "--plan", "past.json", "--known-future", "PROMO"]) == 1
    assert "reads only the past of 'PROMO'" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options", ["--plan a --model b", "--level high", "--bounds 5", "--signs price", "--blend-with ets", "--metric R2"]
)
def test_a_malformed_option_is_named(options, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["forecast", "sales.csv", *options.split()])
    assert options.split()[0] in capsys.readouterr().err


def test_a_model_with_a_pickle_opens_only_on_request(forecast, capsys):
    from sklearn.linear_model import Ridge

    ts.DirectForecaster(ts.FeaturePlan.load("plan.json"), Ridge()).fit(SEEN).save("ridge.zip")
    assert main(["forecast", "sales.csv", "--model", "ridge.zip"]) == 1
    assert "--allow-pickle" in capsys.readouterr().err
    assert len(forecast("--model ridge.zip --allow-pickle")) == 4 * 7


def test_check_tells_a_scheduler(files, capsys):
    FRAME.to_csv("later.csv", index=False)
    noise = np.random.default_rng(0).lognormal(0, 0.3, len(FRAME))
    is_new = FRAME.timestamp >= SEEN.timestamp[SEEN.target.isna()].min()
    FRAME.assign(target=FRAME.target.mask(is_new, FRAME.target * noise)).to_csv("changed.csv", index=False)
    capsys.readouterr()
    for name, status in {"later.csv": 0, "changed.csv": 3}.items():
        assert main(["check", name, "--model", "model.zip", "--json"]) == status
        assert json.loads(capsys.readouterr().out)["is_stale"] is bool(status)
    assert main(["check", "changed.csv", "--model", "model.zip"]) == 3
    assert "stale" in capsys.readouterr().out
    assert main(["check", "absent.csv", "--model", "model.zip"]) == 1


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.pictures, self.text = set(), [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            self.pictures.append(dict(attributes)["alt"])

    def handle_data(self, data):
        self.text += data


@pytest.mark.filterwarnings("default")
def test_the_report_shows_the_largest_and_the_oddest_and_keeps_names_as_text(forecast):
    name = "<script>$a^{$ &amp;"
    small = pd.concat(SEEN.query("segment == 'shop0'").assign(segment=f"small{number}") for number in range(6))
    odd = small.query("segment == 'small0'").assign(segment=name)
    odd.loc[odd.target.isna(), "price"] = 3
    pd.concat([SEEN, small, odd]).to_csv("sales.csv", index=False)
    found = forecast("--model model.zip --report report.html")
    page = Page("report.html")
    shown = [alt.removeprefix("History and forecast of ") for alt in page.pictures]
    assert shown[:2] == ["shop3", "shop2"]
    assert name in shown[:5]
    assert "script" not in page.tags
    assert name in page.text
    assert f"for one series in one day is {found.forecast.mean():.4g}." in page.text
    assert "promo: +" in page.text
    assert "'price'" in page.text  # the warning of an input far outside its range


def test_a_report_of_one_step_of_one_series_without_dates(forecast):
    pd.DataFrame({"timestamp": range(40), "target": np.sin(np.arange(40))}).to_csv("sales.csv", index=False)
    forecast("--horizon 1 --report report.html")
    assert "For 40, the average forecast for one step" in Page("report.html").text
