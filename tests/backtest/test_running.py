import importlib
import subprocess
import sys
import time
from pathlib import Path

import joblib
import pandas as pd
import psutil
import pytest
from series import QUICK, search, shops

import tsselect as ts

FRAME, SEARCH = shops(2, 80), search(selector=ts.MRMRSelector(3))


def test_a_checkpoint_follows_whatever_a_users_code_imports(monkeypatch, tmp_path):
    Path("own_model.py").write_text(
        "import importlib\nfrom sklearn.dummy import DummyRegressor\nFITS = []\n\n"
        "class Model(DummyRegressor):\n    def fit(self, X, y):\n        FITS.append(1)\n"
        "        return super().fit(X, y + importlib.import_module('own_' + 'helper').SHIFT)\n"
    )
    Path("own_helper.py").write_text("SHIFT = 0\n")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("own_model")

    def fits():
        module.FITS.clear()
        assert not ts.compare(ts.DirectForecaster(SEARCH, module.Model()), FRAME, n_folds=1, checkpoint="saved").errors
        return bool(module.FITS)

    assert [fits(), fits()] == [True, False]
    Path("own_helper.py").write_text("SHIFT = 0.05\n")
    assert [fits(), fits()] == [True, True]  # the old code still runs, so its result must not pass for the new one's
    importlib.reload(sys.modules["own_helper"])
    assert [fits(), fits()] == [True, False]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(("backend", "n_jobs"), [("multiprocessing", 1), ("multiprocessing", 2), ("threading", 2)])
def test_any_of_joblibs_backends_gives_the_same_result(backend, n_jobs):
    job = (ts.DirectForecaster(SEARCH, QUICK), FRAME, {"two": ts.MRMRSelector(2)}, 2)
    expected = ts.compare(*job).per_segment
    with joblib.parallel_config(backend):
        pd.testing.assert_frame_equal(ts.compare(*job, n_jobs=n_jobs).per_segment, expected)


@pytest.mark.slow
def test_workers_end_with_a_killed_command():
    shops(2, 100).to_csv("data.csv", index=False)
    arguments = "compare data.csv --horizon 1 --folds 60 --jobs 2 --method mrmr --iterations 5 --checkpoint saved"
    with subprocess.Popen([sys.executable, "-m", "tsselect", *arguments.split()], stderr=subprocess.DEVNULL) as command:
        while len(list(Path().glob("saved/*.pickle"))) < 5:
            assert command.poll() is None
            time.sleep(0.1)
        workers = psutil.Process(command.pid).children()
        command.kill()
    assert len(workers) >= 2
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, 4)[1])
