import json
import re
from pathlib import Path

import numpy as np
from series import shops

from tsselect.cli.main import main


def test_the_lines_to_paste_name_every_known_input(capsys):
    names = [f"a_long_name_of_an_input_{number}" for number in range(35)]
    flags = np.random.default_rng(0).integers(0, 2, (len(names), 40))
    frame = shops(1, 40)[["timestamp", "target"]].assign(**dict(zip(names, flags, strict=True)))
    frame.to_csv("sales.csv", index=False)
    options = f"--horizon 3 --folds 1 --method mrmr --iterations 5 --json --traceback --known-future {','.join(names)}"
    assert main(["compare", "sales.csv", *options.split()]) == 0
    pasted = {}
    exec(json.loads(capsys.readouterr().out)["code"], pasted)
    assert pasted["forecaster"].features.known_future == names
    page = Path("tsselect-report.html").read_text(encoding="utf-8")
    assert "Totals and bias" in page
    assert not re.search(r"\barms?\b", re.sub(r'src="[^"]*"', "", page))
