"""What estimating effects gains near holidays, and how many useless inputs enter a plan.

The holidays' errors are set against those of release 0.2.0: run that part once with the release on PYTHONPATH.
"""

import json
from itertools import product
from pathlib import Path

import holidays as calendars
import numpy as np
import pandas as pd
from common import CACHE, publish, run_parts, with_error
from joblib import Parallel, delayed
from scipy.signal import lfilter
from windows import catalog

import tsselect

HORIZON, WINDOWS, FITS, SEGMENTS = 14, 26, 4, 10
COUNTRIES = {"nordic_merch_sales": "SE", "m5_foods": "US", "chicago_ridership": "US", "nn5_atm": "GB-ENG"}
RELEASE = "0.2.0"


def _read(folder, entry, steps):
    """The latest steps of ten evenly spaced segments, and each row's step."""
    frame = pd.read_csv(Path(folder) / entry["file"], parse_dates=["timestamp"])
    segments = sorted(frame.segment.unique())
    is_kept = frame.segment.isin(segments[:: -(-len(segments) // SEGMENTS)])
    frame = frame[is_kept & frame.timestamp.isin(np.sort(frame.timestamp.unique())[-steps:])]
    return frame, pd.factorize(frame.timestamp, sort=True)[0]


def _seen(frame, step, origin, horizon):
    return frame.assign(target=frame.target.where(step < origin))[step < origin + horizon]


def _scaled_errors(forecasts, frame):
    both = pd.concat(forecasts).merge(frame)
    sizes = frame.target.abs().groupby(frame.segment).mean()
    return both.assign(error=(both.forecast - both.target).abs() / both.segment.map(sizes))


def _over_a_year(folder, entry, country):
    frame, step = _read(folder, entry, 1800)
    known = [name for name in entry["known_future"] if frame[name].dtype != object]
    frame = frame[["timestamp", "segment", "target", *known]]
    search = tsselect.FeatureSearch(HORIZON, known_future=known, holidays=[country], metric="MAE")
    forecasts = []
    for number in range(WINDOWS):
        seen = _seen(frame, step, step.max() + 1 - (WINDOWS - number) * HORIZON, HORIZON)
        if number % -(-WINDOWS // FITS) == 0:
            forecaster = tsselect.DirectForecaster(search).fit(seen)
        forecasts.append(forecaster.predict(seen))
    found = _scaled_errors(forecasts, frame)
    code, _, region = country.partition("-")
    calendar = calendars.country_holidays(code, subdiv=region or None, years=range(1990, 2030), language="en_US")
    days = pd.DatetimeIndex([day for day, name in calendar.items() if name != "Sunday"])
    is_near = found.timestamp.isin([day + pd.Timedelta(days=shift) for day in days for shift in (-1, 0, 1)])
    return {"within a day of a holiday": found.error[is_near].mean(), "all days": found.error.mean()}


def holidays(folder):
    countries = {name: entry.get("country") or COUNTRIES.get(name) for name, entry in catalog(folder).items()}
    daily = {name: entry for name, entry in catalog(folder).items() if entry["freq"] == "D" and countries[name]}
    rows = Parallel(-1)(delayed(_over_a_year)(folder, entry, countries[name]) for name, entry in daily.items())
    CACHE.mkdir(exist_ok=True)
    (CACHE / f"holidays-{tsselect.__version__}.json").write_text(json.dumps(dict(zip(daily, rows, strict=True))))
    if tsselect.__version__ != RELEASE:
        before = pd.DataFrame(json.loads((CACHE / f"holidays-{RELEASE}.json").read_text())).T
        ratios = pd.DataFrame(rows, list(daily)) / before
        table = ratios.map("{:.2f}".format)
        table.loc["geometric mean"] = ratios.apply(with_error)
        publish("holidays", table.rename_axis("dataset"))


def _with_decoys(folder, entry):
    """Noise, slow noise and random walks; known in advance or not; shared by the segments or not."""
    frame, step = _read(folder, entry, 1500)
    segment, random, horizon = pd.factorize(frame.segment)[0], np.random.default_rng(0), entry["horizon"]
    decoys = {}
    for memory, role, is_shared in product((0, 0.9, 1), ("known", "past"), (False, True)):
        values = lfilter([1], [1, -memory], random.normal(size=(segment.max() + 1, step.max() + 1)))
        decoys[f"{role} decoy {len(decoys)}"] = values[0 if is_shared else segment, step]
    origins, errors = step.max() + 1 - horizon * np.arange(3, 0, -1), []
    for extra in ({}, decoys):
        data = frame.assign(**extra)
        known = [*entry["known_future"], *(name for name in extra if name.startswith("known"))]
        search = tsselect.FeatureSearch(horizon, known_future=known, metric="MAE")
        forecaster = tsselect.DirectForecaster(search).fit(_seen(data, step, origins[0], horizon))
        forecasts = [forecaster.predict(_seen(data, step, origin, horizon)) for origin in origins]
        errors.append(_scaled_errors(forecasts, frame).error.mean())
    return {"used": len(decoys.keys() & set(forecaster.plan_.inputs["columns"])), "ratio": errors[1] / errors[0]}


def decoys(folder):
    found = pd.DataFrame(Parallel(-1)(delayed(_with_decoys)(folder, entry) for entry in catalog(folder).values()))
    row = {
        "useless inputs in the plan, of 12 (0.5)": f"{found.used.mean():.2f} ± {found.used.sem():.2f}",
        "MAE against none (1.01)": with_error(found.ratio),
        "worst dataset": f"{found.ratio.max():.2f}",
    }
    publish("decoys", pd.DataFrame([row], ["with decoys"]))


if __name__ == "__main__":
    run_parts(__doc__, [holidays, decoys], data=True)
