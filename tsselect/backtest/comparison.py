"""What a backtest of several arms found."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tsselect._utils.checks import check_choice
from tsselect._utils.writing import write_text
from tsselect.backtest.findings import Findings
from tsselect.report.text import summary_table, terminal_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_METRICS = 3  # that a terminal has room for


class Comparison(Findings):
    """The result of `compare`. Print it, or start with `advice` and `summary`.

    Attributes
    ----------
    advice : str
        Three sentences: what to use, how much better than a naive forecast it is, and how sure that is.
    recommended : str or None
        The model with the fewest features, of those within 2% of the best that clearly beat the baseline. If none
        did, of those within 2% of the baseline and 10% of the best; without verdicts, within 2% of the best.
    verdict : str
        Which arms were clearly better or worse. If a naive forecast won, that comes first.
    summary : DataFrame
        A row per arm, the naive forecasts last. Seconds and missing targets are totals; the rest are means.
    descriptions : dict
        What each arm is, in words.
    metrics : list of str
        The first decides `change` and the verdicts.
    totals : DataFrame
        A row per arm: the sums of `forecast` and `actual` over all that was tested, and `bias` as a share.
    calibration : DataFrame
        Quantiles x the arms that gave them: the share of actual values at or below each.
    forecasts : DataFrame
        A row per arm, fold, segment and timestamp, with `forecast`, `actual` and any quantiles, such as `q0.1`.
    per_fold, per_segment : DataFrame
        The metrics, with a row per arm and fold, or per arm, fold and segment.
    by_segment, by_step : DataFrame
        A column per arm: each segment's first metric, or each step's absolute error as a share of the segments' means.
    features, selections : dict
        By arm and fold: the features that the model got, and the `Selection` that chose them, if there was one.
    errors : dict
        The first failure of each arm that had one.
    notes : list of str
        What a reader must know before the figures, such as that a feature was left out.
    profile : DataFrame or None
        The profile of an ETNA pipeline's features, on the last fold's training data.
    settings : dict
        The data, folds, arms and versions, in words.

    Examples
    --------
    >>> import tsselect
    >>> sales = tsselect.make_sales()
    >>> found = tsselect.compare(tsselect.FeatureSearch(7, known_future=["promotion"]), sales, n_folds=1)
    >>> found.recommended, found.advice[:28]
    ('all features', 'Use the forecaster as given.')
    """

    def plot(self, kind: str = "runtime", segments: Sequence[str] | None = None) -> "Figure":
        """Draw the comparison.

        Parameters
        ----------
        kind : str, default "runtime"
            Error against "runtime", "forecasts" against actuals, error by "steps", the change in "segments", the
            "stability" of the features, or the "calibration" of the quantiles.
        segments : list, optional
            Whose forecasts to draw. By default three typical ones and the three worst.
        """
        from tsselect.backtest.figures import PLOTS, chosen_forecasts

        check_choice(kind, "kind", tuple(PLOTS))
        if kind == "forecasts" and segments is not None:
            return chosen_forecasts(self, segments)
        return PLOTS[kind](self)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """The report as one self-contained page.

        Parameters
        ----------
        path : path, optional
            A file to write it to as well.
        """
        from tsselect.backtest.page import comparison_page

        return write_text(comparison_page(self), path)

    def _repr_html_(self) -> str:
        from tsselect.report.pages import framed

        return framed(self.to_html())

    def __repr__(self) -> str:
        metrics = self.metrics
        if len(metrics) > _MOST_METRICS:
            metrics = list(dict.fromkeys([metrics[0], *self.quantile_metrics]))
        table = summary_table(self.summary, metrics).rename(self.labels).rename_axis("method")
        return f"{terminal_table(table)}\n\n{self.verdict}"
