"""`predict` names a broken feed in one warning, and says nothing of a sound one."""

import numpy as np
import pandas as pd
import pytest
from arrays import fit, known_at, long_frame, steps_of, weekly

import tsselect as ts

RANDOM = np.random.default_rng(0)
PROMO, EVENT = RANDOM.random((2, 4, 214)) < 0.3
FRAME = long_frame(
    weekly(4, 214) * (1 + PROMO) * (1 + 0.5 * EVENT),
    promo=PROMO * 1.0,
    event=np.where(EVENT, "yes", "no"),
    seats=np.array([[10.0], [20], [30], [40]]),
    strike=0.0,
)
FRAME.loc[5, "promo"] = np.nan
DATA = known_at(FRAME, 200, 14)
STEP, FIRST = steps_of(DATA), DATA.segment == "s00"


@pytest.fixture(scope="module")
def fitted():
    return fit(DATA, 14, known_future=["promo", "event", "seats", "strike"])


def changed(name, where, value):
    return lambda data: data.assign(**{name: data[name].mask(where, value)})


FAULTS = {
    "'promo' reaches 100, but ran from 0 to 1": changed("promo", (STEP == 201) & FIRST, 100),
    "'event' holds 'Yes', but at the fit only 'no', 'yes'": changed("event", STEP == 203, "Yes"),
    "'promo' is blank over most of the horizon in 's00'": changed("promo", (STEP > 201) & FIRST, np.nan),
    "'seats' changes in 's00', but never did": changed("seats", (STEP > 205) & FIRST, 20),
    "'strike' changes in 's00', but never did": changed("strike", (STEP == 205) & FIRST, 1),
    "The targets of 's01' stop by 2020-04-14": changed("target", (STEP >= 100) & (DATA.segment == "s01"), np.nan),
}


@pytest.mark.parametrize("sentence", FAULTS)
def test_each_fault_is_named(fitted, sentence):
    with pytest.warns(ts.TSSelectWarning, match=sentence) as caught:
        fitted.predict(FAULTS[sentence](DATA))
    assert len(caught) == 1


def test_all_faults_share_one_warning(fitted):
    data = DATA
    for fault in FAULTS.values():
        data = fault(data)
    with pytest.warns(ts.TSSelectWarning) as caught:
        found = fitted.predict(data, 80)
    (warning,) = caught
    assert all(sentence in str(warning.message) for sentence in FAULTS)
    assert np.isfinite(found.upper).all()


@pytest.mark.filterwarnings("error")
def test_sound_data_gets_no_warning(fitted):
    late = changed("target", (STEP == 199) & FIRST, np.nan)
    one_blank = changed("promo", STEP == 205, np.nan)
    for data in (DATA, late(DATA), one_blank(DATA), DATA.drop(columns="strike"), known_at(FRAME, 150, 14)):
        assert len(fitted.predict(data)) == 4 * 14


def test_a_segment_that_moves_the_origin_is_named_also_in_the_error_that_follows(fitted):
    early = changed("target", (STEP == 200) & FIRST, 50.0)(DATA)
    sentence = "Only 's00' have targets after 2020-07-23"
    with pytest.raises(ValueError, match=f"there is no row.*{sentence}"):
        fitted.predict(early)
    plain = ["segment", "timestamp", "target"]
    with pytest.warns(ts.TSSelectWarning, match=sentence):
        fit(DATA[plain], 14).predict(early[plain])


def test_a_segment_without_rows_is_news_only_if_it_stopped_after_the_fit():
    whole = DATA[["segment", "timestamp", "target"]].dropna()
    cut = whole[(whole.segment != "s00") | (whole.timestamp < pd.Timestamp("2020-05-01"))]
    with pytest.warns(ts.TSSelectWarning, match="The targets of 's00' stop"):
        fit(whole, 14).predict(cut)
    assert len(fit(cut, 14).predict(cut)) == 4 * 14
