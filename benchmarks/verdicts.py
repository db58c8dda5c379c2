"""How often the verdicts of `compare` are right, in simulations and on the public datasets."""

from itertools import combinations

import numpy as np
import pandas as pd
from common import publish, run_parts
from scipy.signal import lfilter
from sklearn.ensemble import ExtraTreesRegressor
from windows import catalog, load

import tsselect
from tsselect.backtest.naive import NAIVE_ARMS
from tsselect.backtest.names import BASELINE
from tsselect.backtest.verdict import PARTS, Verdict, paired_change

HORIZON, DRAWS, ARMS = 12, 1_000, 5
FOLDS, LARGE_GAIN = 5, 0.2
SEEDS = range(3)


def lasting_shocks(random, origins, memory):
    """Each arm's log error is its own autoregression over the steps. A fold's deviation is about 5%."""
    steps = lfilter([1], [1, -(memory ** (1 / HORIZON))], random.normal(size=(1 + ARMS, 280)))[:, 100:]
    steps *= 0.05 / steps.reshape(-1, HORIZON).mean(axis=1).std()
    return np.stack([steps[:, at : at + HORIZON] for at in origins], axis=1)


def bad_starts(random, origins, _):
    """Nearly all of a fold's error is one draw, of 30%, so its steps seem to be more evidence than they are."""
    shape = (1 + ARMS, len(origins))
    return 0.3 * random.normal(size=(*shape, 1)) + 0.1 * random.normal(size=(*shape, HORIZON))


def simulated(_):
    random, rows = np.random.default_rng(1), {}
    cases = {
        "5: adjacent": (lasting_shocks, 5, 12, 0),
        "5: adjacent, lasting shocks": (lasting_shocks, 5, 12, 0.4),
        "9: overlapping by 2/3": (lasting_shocks, 9, 4, 0),
        "9: overlapping, lasting shocks": (lasting_shocks, 9, 4, 0.4),
        "12: lasting shocks": (lasting_shocks, 12, 12, 0.4),
        "5: each fold off by one draw of 30%": (bad_starts, 5, 12, 0),
    }
    for name, (log_errors, n_folds, stride, memory) in cases.items():
        origins, called = list(range(0, n_folds * stride, stride)), []
        for _ in range(DRAWS):
            errors = np.exp(log_errors(random, origins, memory))
            parts = errors.reshape(*errors.shape[:2], PARTS, -1).mean(axis=-1).repeat(HORIZON // PARTS, axis=-1)
            tried = [*parts, 0.9 * parts[1], 0.8 * parts[1], 0.7 * parts[1]]
            baseline, *arms = (dict(zip(origins, arm, strict=True)) for arm in tried)
            is_better = [paired_change(arm, baseline, origins, ARMS).verdict is Verdict.BETTER for arm in arms]
            called.append([any(is_better[:ARMS]), *is_better[ARMS:]])
        rows[name] = np.mean(called, axis=0)
    columns = ["any of five called better (7%)", "found if 10% better", "20%", "30%"]
    publish("verdicts", pd.DataFrame(rows, columns).T.map("{:.1%}".format).rename_axis("folds"))


def backtest(data, skipped):
    """Small boosters and tiny forests, of three seeds each, on the five folds that end `skipped` steps early."""
    selector = tsselect.MRMRSelector(15)
    search = tsselect.FeatureSearch(data.horizon, known_future=data.known, holidays=data.holidays, selector=selector)
    models = {f"booster {seed}": {"n_estimators": 40, "num_leaves": 15, "random_state": seed} for seed in SEEDS}
    models |= {f"forest {seed}": ExtraTreesRegressor(3, random_state=seed) for seed in SEEDS}
    arms = {name: tsselect.DirectForecaster(search, model, max_rows=4_000) for name, model in models.items()}
    frame = data.frame[data.frame.timestamp <= data.stamps[-1 - skipped]]
    return tsselect.compare(arms.pop("booster 0"), frame, arms, FOLDS, progress=False)


def questions(found, uses_later):
    """For each pair of arms that answers a question, whether the verdict tells them apart."""
    errors = found.summary[found.metrics[0]]
    scores = {
        name: {at: it for fold in folds for at, it in fold.step_scores.items() if uses_later or at in found.origins}
        for name, folds in found.results.items()
    }

    def verdict(name, than):
        return paired_change(scores[name], scores[than], found.origins, 1).verdict

    for naive in NAIVE_ARMS:
        if errors[BASELINE] < (1 - LARGE_GAIN) * errors[naive]:
            is_called = verdict(BASELINE, naive) is Verdict.BETTER
            yield "gains of over 20% on a naive forecast, called (90%)", is_called
            if naive == found.best_naive:
                yield "of those, on the best naive forecast", is_called
    boosters = [BASELINE, *(f"booster {seed}" for seed in SEEDS[1:])]
    for kind, names in {"boosters": boosters, "forests": [f"forest {seed}" for seed in SEEDS]}.items():
        for pair in combinations(names, 2):
            yield f"{kind} of two seeds, told apart (7%)", verdict(*pair) is not Verdict.UNCLEAR


def real(folder):
    rows = []
    for name in catalog(folder):
        data = load(folder, name)
        print(name, flush=True)
        for skipped in (0, FOLDS * data.horizon):
            if skipped + FOLDS * data.horizon < 2 / 3 * len(data.stamps):
                found = backtest(data, skipped)
                for origins, uses_later in {"with later origins": True, "without, as in ETNA": False}.items():
                    rows += [(name, skipped > 0, origins, *answer) for answer in questions(found, uses_later)]
    answers = pd.DataFrame(rows, columns=["dataset", "is_earlier", "origins", "five folds", "answer"])
    print(answers.groupby(["five folds", "origins", "is_earlier"]).answer.agg(["sum", "count"]))
    shares = answers.groupby(["five folds", "origins"], sort=False)[["dataset", "answer"]].apply(share)
    publish("real-verdicts", shares.unstack().loc[answers["five folds"].unique()])


def share(answers):
    """With a standard error that allows for answers from one dataset being alike."""
    mean = answers.answer.mean()
    error = np.linalg.norm((answers.answer - mean).groupby(answers.dataset).sum()) / len(answers)
    return f"{mean:.1%} ± {100 * error:.1f} of {len(answers)}"


if __name__ == "__main__":
    run_parts(__doc__, [simulated, real], data=True)
