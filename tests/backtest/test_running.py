import importlib
import subprocess
import sys
import time
from pathlib import Path

import psutil
from series import shops

from tsselect.backtest.checkpoints import fingerprint


def test_a_checkpoint_key_follows_the_helpers_of_a_users_code(monkeypatch, tmp_path):
    Path("own_step.py").write_text("class Step:\n    def run(self):\n        import own_helper\n")
    Path("own_helper.py").write_text("FACTOR = 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    step = importlib.import_module("own_step").Step()
    before = fingerprint(step)
    assert fingerprint(step) == before
    Path("own_helper.py").write_text("FACTOR = 2\n")
    assert fingerprint(step) != before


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
