"""How often `find_leaks` is right."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import best_seconds, publish, run_parts, seconds
from joblib import Parallel, delayed
from recipe import recipe_table
from shapes import HORIZON, tutorial_training_set
from windows import catalog, load

import tsselect

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from planted import planted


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


if __name__ == "__main__":
    run_parts(__doc__, [leaks], data=True)
