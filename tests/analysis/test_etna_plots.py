import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from etna.analysis import RelevanceTable, StatisticsRelevanceTable
from etna_data import dataset, linear
from matplotlib.text import Text
from panels import base

import tsselect as ts

ODD = ["$a_1$", "_hidden", "<b>é</b>", r"$\oops{$"]
SCRIPT = "<img src=x onerror=document.title='run'>"


def bars(figure, panel=0):
    ax = figure.axes[panel]
    assert ax.yaxis_inverted()
    return pd.Series([bar.get_width() for bar in ax.patches], [tick.get_text() for tick in ax.get_yticklabels()])


def marks(figure):
    names = bars(figure).index
    return {names[row]: line.get_label() for line in figure.axes[0].lines for row in line.get_ydata()}


def test_bars_are_what_the_selector_ranks_by_and_marks_are_the_verdicts():
    frame = base(segments=2).assign(trend=lambda it: it.index % 200, flat=1.0)
    frame["target"] += 0.05 * frame.trend
    data = dataset(frame.assign(lag=frame.groupby("segment").target.shift(30)))
    figure = ts.plot_feature_relevance(data, StatisticsRelevanceTable())
    scores = ts.GaleShapleyFeatureSelectionTransform(top_k=2).fit(data).selection_.to_frame().score
    assert bars(figure).to_dict() == pytest.approx(scores.fillna(0).to_dict())
    assert (bars(figure).drop("flat") > 0).all()
    assert marks(figure) == ts.significance(data).verdict.to_dict()
    assert set(marks(figure).values()) == {"significant", "not significant", "not tested"}
    assert len({bar.get_facecolor() for bar in figure.axes[0].patches}) == 1
    assert [text.get_text() for text in figure.axes[0].texts] == [" constant"]
    assert "holds up in time" in figure.legends[0].get_texts()[1].get_text()


def test_the_stronger_of_two_underflowing_p_values_has_the_longer_bar():
    frame = base(segments=1, days=3000)
    frame = frame.assign(s1=frame.target + 3 * frame.a1, s2=frame.target + 0.5 * frame.a2)
    drawn = bars(ts.plot_feature_relevance(dataset(frame), ts.StatisticsRelevanceTable()))
    assert drawn.s2 > drawn.s1 > 100


def test_a_smaller_is_better_table_puts_its_best_first():
    class Errors(RelevanceTable):
        def __call__(self, df, df_exog, return_ranks=False):
            return pd.DataFrame({"a1": 9, "a2": 3, "a3": 5, "s1": 7, "s2": 8}, df.columns.unique("segment"))

    assert list(bars(ts.plot_feature_relevance(dataset(base()), Errors(False), top_k=2)).index) == ["a2", "a3"]


def test_normalising_comes_before_the_cut():
    data, table = dataset(base()), ts.CorrelationRelevanceTable()
    whole = bars(ts.plot_feature_relevance(data, table))
    assert bars(ts.plot_feature_relevance(data, table, True, top_k=2)).tolist() == pytest.approx(
        (whole / whole.sum()).iloc[:2].tolist()
    )


def test_many_segments_get_a_bounded_number_of_panels():
    figure = ts.plot_feature_relevance(dataset(base(30, 40)), ts.FStatisticRelevanceTable(), False, "per-segment")
    assert (len(figure.axes), figure.get_suptitle()) == (20, "The first 20 of 30 segments")


def odd_dataset(segments):
    frame = base(segments, 50).rename(columns=dict(zip(["s1", "s2", "a1", "a2", "a3"], [*ODD, SCRIPT], strict=True)))
    return dataset(frame.replace({"segment": {"seg0": ODD[3], "seg1": SCRIPT}}))


def test_names_are_shown_as_typed():
    data = odd_dataset(3)
    found = ts.compare(
        linear(),
        data,
        {name: ts.MRMRSelector(5) for name in ODD[1::2]} | {"few": ts.MRMRSelector(2)},
        1,
        progress=False,
    )
    selection = found.selections[ODD[1]][0]
    figures = [ts.plot_feature_relevance(data, ts.FStatisticRelevanceTable(), False, "per-segment")]
    figures += [selection.plot(kind) for kind in ("path", "scores", "heatmap")]
    figures += [found.plot(kind) for kind in ("runtime", "steps", "segments", "stability")]
    for figure in [*figures, found.plot("forecasts", [ODD[3]])]:
        figure.canvas.draw()
        texts = [text for text in figure.findobj(Text) if any(name in text.get_text() for name in ODD)]
        assert any(ODD[1] in text.get_text() for text in texts)
        assert not any(text.get_parse_math() for text in texts)


@pytest.mark.parametrize("segments", [3, 1000])
def test_the_report_in_a_browser(segments, tmp_path):
    found = ts.compare(linear(), odd_dataset(segments), {SCRIPT: ts.MRMRSelector(2)}, 1, progress=False)
    page = found.to_html("report.html")
    assert page.index(found.advice[:4]) < page.index("<h2>")
    assert set(re.findall(r'<img [^>]*src="(\w+)', page)) == {"data"}
    assert Path("report.html").stat().st_size < 2_000_000
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if browser is None:
        pytest.skip("needs Chromium on PATH")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-first-run",
    ]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [
        browser,
        *flags,
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
        (tmp_path / "report.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert "<title>tsselect: backtest</title>" in dom
    assert dom.count("<h2>") == page.count("<h2>") == 6
    assert dom.count("<img") == page.count("<img") > 4
    assert "<b>" not in dom
    assert "&lt;b&gt;é&lt;/b&gt;" in dom
