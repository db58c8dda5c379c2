"""Selection by the weights that a penalised linear model leaves above zero."""

from dataclasses import dataclass

import numpy as np

from tsselect._utils.checks import check_number
from tsselect._utils.docs import documented
from tsselect._utils.threads import model_map
from tsselect.kernels.least_squares import Grams, refitted_error
from tsselect.models.validation import is_clearly_better
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.ranking import Ranking, best_first
from tsselect.selectors.validated import ValidatedSelector

_PENALTIES = 50
_MARGIN = 0.002  # of the error
_SMALLEST_PENALTY = 1e-3  # as a share of the one at which all weights are zero


@documented
@dataclass(eq=False, repr=False)
class ElasticNetSelector(ValidatedSelector):
    """Keep the features that have a weight, at the largest penalty whose features validate as well as any.

    Parameters
    ----------
    l1_ratio : float, default 0.5
        1 is the LASSO.
    top_k : int, optional
        The most features to keep.
    {validation_parameters}
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.ElasticNetSelector().fit(X, y).selection_.features
    ['promotion', 'weekend']
    """

    l1_ratio: float = 0.5

    def check_params(self) -> None:
        super().check_params()
        check_number(self.l1_ratio, "l1_ratio", 0.01, 1)

    def rank(self, candidates: Candidates) -> Ranking:
        design = self._design(candidates, linear=True)
        folds, wholes = self._grams(candidates, design)
        largest = max(abs(whole.train[:-1, -1]).max() / whole.train_rows for whole in wholes) / self.l1_ratio
        penalties = max(largest, 1e-12) * np.geomspace(1, _SMALLEST_PENALTY, _PENALTIES)

        def errors(grams: Grams) -> list[float]:
            # Judged by its own shrunken weights, a penalty wins by being small, and lets decoys in.
            supports = [tuple(np.flatnonzero(weights)) for weights in self._path(grams, penalties).T]
            found = {support: refitted_error(grams, np.array(support, dtype=int)) for support in set(supports)}
            return [found[support] for support in supports]

        by_penalty = np.sqrt(np.maximum(model_map(errors, folds, candidates.blocks.threads), 1e-24)).T
        least = int(by_penalty.mean(axis=1).argmin())
        best = next(
            at for at in range(least + 1) if not is_clearly_better(by_penalty[least], by_penalty[at], 1, _MARGIN)
        )
        # One step on, what has only just entered in the folds has entered in the whole too.
        best = min(best + 1, _PENALTIES - 1)
        each = np.array([self._path(whole, penalties[: best + 1])[: len(candidates.features), -1] for whole in wholes])
        weights = np.take_along_axis(each, abs(each).argmax(axis=0)[None], axis=0)[0]
        names = candidates.names
        order = best_first(abs(weights))[: np.count_nonzero(weights)]
        kept = order[: self.top_k]
        return Ranking(
            kept,
            abs(weights),
            "absolute weight",
            "weight of zero",
            dict.fromkeys(order[len(kept) :].tolist(), f"not in the top {self.top_k}"),
            note=f"The penalty is {penalties[best]:.3g}.",
            steps={"feature": [names[at] for at in order], "weight": weights[order].tolist()},
        )

    def _path(self, grams: Grams, penalties: np.ndarray) -> np.ndarray:
        """Features x penalties. Given a Gram matrix, scikit-learn reads only the shape of X and the norm of y."""
        from sklearn.linear_model import enet_path

        rows, gram = grams.train_rows, grams.train
        return enet_path(
            np.broadcast_to(0.0, (rows, len(gram) - 1)),
            np.full(rows, np.sqrt(max(gram[-1, -1], 1e-12) / rows)),
            l1_ratio=self.l1_ratio,
            alphas=penalties,
            precompute=np.ascontiguousarray(gram[:-1, :-1]),
            Xy=np.ascontiguousarray(gram[:-1, -1]),
            copy_X=False,
            check_input=False,
            max_iter=100_000,
        )[1]
