"""What 0.2.0 saved gives the forecasts that it gave, in an interpreter that has imported nothing."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tsselect as ts

RELEASE = Path(__file__).parents[1] / "fixtures" / "0.2.0"
DATA = pd.read_parquet(RELEASE / "forecaster-data.parquet")
EXPECTED = pd.read_csv(RELEASE / "forecaster-forecasts.csv").set_index("forecaster")
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.mark.parametrize(("name", "columns"), [("default", ["forecast", "lower", "upper"]), ("ridge", ["forecast"])])
def test_a_pickled_forecaster(name, columns):
    forecaster = pickle.loads((RELEASE / f"forecaster-{name}.pickle").read_bytes())
    for same in (forecaster, pickle.loads(pickle.dumps(forecaster))):
        np.testing.assert_allclose(same.predict(DATA)[columns], EXPECTED.loc[name, columns], rtol=1e-5)


def test_a_pickled_plan_can_be_written_as_a_file():
    plan = pickle.loads((RELEASE / "forecaster-default.pickle").read_bytes()).plan_
    assert ts.FeaturePlan.from_json(plan.to_json()) == ts.FeaturePlan.load(RELEASE / "forecaster-plan.json")


def test_a_plan_refits_a_regressor_to_the_same_forecasts():
    from sklearn.linear_model import Ridge

    plan = ts.FeaturePlan.load(RELEASE / "forecaster-plan.json")
    found = ts.DirectForecaster(plan, Ridge()).fit(DATA).predict(DATA)
    np.testing.assert_allclose(found.forecast, EXPECTED.loc["ridge", "forecast"], rtol=1e-5)


@pytest.mark.parametrize(
    "code",
    [
        "import tsselect; tsselect.FeaturePlan.load(folder / 'plan.json').describe()",
        "import pickle; pickle.loads((folder / 'forecaster-default.pickle').read_bytes()).plan_.describe()",
    ],
    ids=["plan", "forecaster"],
)
def test_in_a_new_interpreter(code):
    line = [sys.executable, "-c", f"import pathlib, sys; folder = pathlib.Path(sys.argv[1]); {code}", RELEASE]
    result = subprocess.run(line, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
