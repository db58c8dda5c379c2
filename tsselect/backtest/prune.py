"""Stop computing the features that selection dropped."""

from typing import Any

from tsselect.adapters.registry import host_module


def prune(fitted_pipeline: Any) -> Any:
    """An unfitted copy of a forecaster that keeps its selection, and builds only the features that this needs.

    Refitted on the same data, an ETNA pipeline gives the same forecasts. Lag, Fourier, calendar, holiday, rolling and
    scaling transforms are cut down; any other is left alone, with all of its inputs.

    Parameters
    ----------
    fitted_pipeline : ETNA pipeline, ensemble or wrapper, or MLForecast
        Fitted, with one of tsselect's transforms, or with a selector in each model's scikit-learn pipeline.

    Returns
    -------
    The same kind of forecaster.

    Examples
    --------
    >>> from etna.models import LinearMultiSegmentModel
    >>> from etna.pipeline import Pipeline
    >>> from etna.transforms import LagTransform
    >>> import tsselect
    >>> ts = tsselect.to_tsdataset(tsselect.make_sales(), known_future=["promotion", "weekend", "noise"])
    >>> steps = [LagTransform("target", list(range(7, 21)), "lag"), tsselect.TreeFeatureSelectionTransform(top_k=3)]
    >>> pruned = tsselect.prune(Pipeline(LinearMultiSegmentModel(), steps, 7).fit(ts))
    >>> len(pruned.transforms[0].lags)
    1
    """
    adapter = host_module(fitted_pipeline, "prune")
    if adapter is None:
        raise TypeError(f"prune takes an ETNA pipeline or an MLForecast; got {type(fitted_pipeline).__name__}.")
    return adapter.prune(fitted_pipeline)
