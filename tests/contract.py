"""The selectors and the messy inputs that every one of them must get right."""

import numpy as np
import pandas as pd
from panels import NOISE, SIGNAL, base

import tsselect as ts

# Given top_k, these keep exactly that many.
FIXED_K = {
    "tree": ts.TreeSelector,
    "gale-shapley": ts.GaleShapleySelector,
    "gale-shapley by rank": lambda top_k: ts.GaleShapleySelector(top_k, use_rank=True),
    "gale-shapley by F rank": lambda top_k: ts.GaleShapleySelector(
        top_k, use_rank=True, relevance_table=ts.FStatisticRelevanceTable()
    ),
    "mrmr": ts.MRMRSelector,
    "mrmr full": lambda top_k: ts.MRMRSelector(top_k, fast_redundancy=False, drop_zero=True),
    "mrmr product": lambda top_k: ts.MRMRSelector(top_k, scheme="product", relevance_aggregation_mode="median"),
    "mrmr on p-values": lambda top_k: ts.MRMRSelector(top_k, relevance_table=ts.StatisticsRelevanceTable()),
    "mrmr on a model": lambda top_k: ts.MRMRSelector(top_k, relevance_table=ts.ModelRelevanceTable()),
    "relevance": lambda top_k: ts.RelevanceSelector(top_k=top_k),
    "spearman": lambda top_k: ts.RelevanceSelector(ts.CorrelationRelevanceTable("spearman"), top_k),
    "mutual information": lambda top_k: ts.RelevanceSelector(ts.MutualInfoRelevanceTable(), top_k),
    "permutation": lambda top_k: ts.RelevanceSelector(ts.PermutationRelevanceTable(), top_k),
    "forward": lambda top_k: ts.SequentialSelector(top_k=top_k),
    "backward": lambda top_k: ts.SequentialSelector("backward", top_k=top_k),
    "recursive": ts.RecursiveSelector,
}
# These find the signal and treat top_k, if they take it, as a cap.
OWN_K = {
    "auto": lambda top_k: ts.AutoSelector(7, top_k, n_folds=4),
    "elastic net": lambda top_k: ts.ElasticNetSelector(top_k=top_k),
    "fdr": lambda top_k: ts.RelevanceSelector(top_k=top_k, fdr=0.01),
    "shadow": lambda top_k: ts.ShadowSelector(n_rounds=4),
}
# These do not rank by the target: two keep the signal among other things, and one draws its top_k.
FILTERS = {
    "quality": lambda top_k: ts.QualitySelector(),
    "collinearity": lambda top_k: ts.CollinearitySelector(),
    "random": ts.RandomSelector,
}
SELECTORS = FIXED_K | OWN_K | FILTERS


def _first(frame):
    return frame.segment == "seg0"


def _day(frame):
    return frame.groupby("segment").cumcount()


def _with_effect(frame, column, effect):
    """`column` takes the place of s2."""
    return frame.assign(target=frame.target - 3 * frame.s2 + effect, s2=column)


def _weekday(frame, labels):
    weekday = frame.timestamp.dt.day_of_week
    return _with_effect(frame, labels(weekday), 12.0 * (weekday == 3))


def _dtypes(frame, late):
    random, absent = np.random.default_rng(1), _day(frame) < late
    labels = pd.Series(random.choice(list("pqrs"), len(frame))).mask(absent)
    return frame.assign(
        a1=(frame.a1 > 0).astype("boolean").mask(absent) if late else frame.a1 > 0,
        a2=(10 * frame.a2).round().astype("Int64").mask(absent),
        a3=labels.astype("category"),
        a4=labels.sample(frac=1, random_state=0).to_numpy(),
        a5=labels.sample(frac=1, random_state=1).astype("string").array,
        s1=frame.s1.astype("float32"),
        s2=frame.s2.astype("Float64").mask(absent),
    )


def _correlated_signals(frame):
    s2 = 0.5 * frame.s1 + np.sqrt(0.75) * frame.s2
    return _with_effect(frame, s2, 3 * s2)


CHANGES = {
    "nothing": lambda f: f,
    "constant column": lambda f: f.assign(a1=7.0),
    "noise constant in one segment": lambda f: f.assign(a1=f.a1.mask(_first(f), 0.1)),
    "signal constant in one segment": lambda f: f.assign(
        s2=f.s2.mask(_first(f), 0.1), target=f.target - 3 * f.s2 * _first(f)
    ),
    "constant target in one segment": lambda f: f.assign(target=f.target.mask(_first(f), 0.1)),
    "zero target in one segment": lambda f: f.assign(target=f.target.mask(_first(f), 0.0)),
    "missing target in one segment": lambda f: f.assign(target=f.target.mask(_first(f))),
    "segment of three rows": lambda f: f.assign(a1=f.a1.mask(_first(f), f.target))[~_first(f) | (_day(f) >= 197)],
    "empty column": lambda f: f.assign(a1=np.nan),
    "four lucky values": lambda f: f.assign(a1=f.target.where(_day(f) >= 196)),
    "fifteen lucky values": lambda f: f.assign(a1=f.target.where(_day(f) >= 185)),
    "scattered gaps": lambda f: f.assign(
        **{c: f[c].mask(np.random.default_rng(n).random(len(f)) < 0.1) for n, c in enumerate([*NOISE, "s1", "s2"])}
    ),
    "ragged starts": lambda f: f[_day(f) >= 40 * f.segment.str[-1].astype(int)],
    "one segment": lambda f: f[_first(f)],
    "integer timestamps": lambda f: f.assign(timestamp=_day(f)),
    "huge offset in features": lambda f: f.assign(s2=f.s2 + 1e9, a1=f.a1 + 1e9),
    "huge offset in target": lambda f: f.assign(target=f.target + 1e9),
    "tiny features": lambda f: f.assign(s1=f.s1 * 1e-9, a1=f.a1 * 1e-9),
    "tiny target": lambda f: f.assign(target=f.target * 1e-9),
    "many dtypes": lambda f: _dtypes(f, 0),
    "many dtypes starting late": lambda f: _dtypes(f, 30),
    "datetime column": lambda f: f.assign(a1=f.timestamp),
    "a label for every row": lambda f: f.assign(a1=[f"id{row}" for row in range(len(f))]),
    "weekday as integers": lambda f: _weekday(f, lambda day: day.astype("category")),
    "weekday as strings": lambda f: _weekday(f, lambda day: day.map(dict(enumerate("mtwhfas")))),
    "weekday as plain integers": lambda f: _weekday(f, lambda day: day),
    "flag that is blank when off": lambda f: _with_effect(
        f, pd.Series("X", f.index).where(f.s2 > 0.8), 8.0 * (f.s2 > 0.8)
    ),
    "discount on a few days": lambda f: _with_effect(f, (10 * f.s2).where(f.s2 > 1.4), 10 * f.s2 * (f.s2 > 1.4)),
    "noise that starts late, as the level changes": lambda f: f.assign(
        a1=(50 + f.a1).where(_day(f) >= 100), target=f.target + 8 * (_day(f) >= 100)
    ),
    "flag": lambda f: _with_effect(f, (f.s2 > 0.8).astype(int), 8.0 * (f.s2 > 0.8)),
    "correlated signals": _correlated_signals,
}


def changed(change):
    return CHANGES[change](base()).reset_index(drop=True)


def assert_found_signal(name, features):
    if name == "random":
        assert len(set(features)) == 2
        return
    assert set(features) >= SIGNAL if name in FILTERS or name == "shadow" else set(features) == SIGNAL
