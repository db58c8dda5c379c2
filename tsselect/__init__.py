"""Pick the features that a forecasting pipeline should keep, and show whether that helped."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that importing the package costs nothing.
_HOMES = {
    "FStatisticRelevanceTable": "relevance.linear",
    "CorrelationRelevanceTable": "relevance.linear",
    "StatisticsRelevanceTable": "relevance.rank_tests",
    "MutualInfoRelevanceTable": "relevance.mutual_info",
    "ModelRelevanceTable": "relevance.model",
    "PermutationRelevanceTable": "relevance.permutation",
    "Selection": "selectors.selection",
    "TreeSelector": "selectors.tree",
    "GaleShapleySelector": "selectors.gale_shapley",
    "MRMRSelector": "selectors.mrmr",
    "AutoSelector": "selectors.auto",
    "RelevanceSelector": "selectors.relevance",
    "QualitySelector": "selectors.quality",
    "CollinearitySelector": "selectors.collinearity",
    "ElasticNetSelector": "selectors.elastic_net",
    "SequentialSelector": "selectors.sequential",
    "RecursiveSelector": "selectors.recursive",
    "ShadowSelector": "selectors.shadow",
    "RandomSelector": "selectors.random",
    "FixedSelector": "selectors.fixed",
    "FeatureSearch": "search.search",
    "DirectForecaster": "search.forecaster",
    "FeaturePlan": "features.plan",
    "significance": "analysis.significance",
    "profile": "analysis.profile",
    "plot_correlation": "analysis.profile",
    "plot_feature_relevance": "analysis.relevance_plot",
    "FeatureSelectionTransform": "transforms.selection",
    "TreeFeatureSelectionTransform": "transforms.methods",
    "GaleShapleyFeatureSelectionTransform": "transforms.methods",
    "MRMRFeatureSelectionTransform": "transforms.methods",
    "AutoFeatureSelectionTransform": "transforms.methods",
    "PCATransform": "transforms.pca",
    "MarkGapsTransform": "transforms.mark_gaps",
    "SortRegressorsTransform": "transforms.sort_regressors",
    "compare": "pipelines.compare",
    "Comparison": "pipelines.comparison",
    "prune": "pipelines.prune",
    "candidate_transforms": "pipelines.recipe",
    "load_flights": "pipelines.flights",
}


def _is_available(name: str) -> bool:
    return not _HOMES[name].startswith(("transforms.", "pipelines.")) or find_spec("etna") is not None


__all__ = [name for name in _HOMES if _is_available(name)]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tsselect' has no attribute {name!r}")
    if not _is_available(name):
        raise ImportError(
            f"{name} needs ETNA 3. Install tsselect with its etna extra, tsselect[etna], on Python 3.10 to 3.12."
        )
    value = globals()[name] = getattr(import_module(f"tsselect.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
