"""Recursive elimination: score what is left, drop the weakest, and score again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tsselect.selectors.ranking import best_first


@dataclass
class Stage:
    members: np.ndarray  # best first, by this stage's own scores
    scores: np.ndarray


def shrinking_sizes(start: int, stop: int, step: float) -> list[int]:
    """From `start` down to `stop`, by `step` at a time, or by that share of what is left if it is below 1."""
    sizes = [start]
    while sizes[-1] > stop:
        sizes.append(max(stop, sizes[-1] - max(1, int(step if step >= 1 else step * sizes[-1]))))
    return sizes


def eliminate(sizes: Sequence[int], score: Callable[[np.ndarray], np.ndarray]) -> list[Stage]:
    """A stage per size. `score` gets the members that are left, in their original order."""
    stages = []
    members = np.arange(sizes[0])
    for size in sizes:
        members = np.sort(members[:size])
        scores = score(members)
        order = best_first(scores)
        members = members[order]
        stages.append(Stage(members, scores[order]))
    return stages


def last_scores(stages: Sequence[Stage]) -> np.ndarray:
    """Each member's score in the last stage that it took part in."""
    scores = np.zeros(len(stages[0].members))
    for stage in stages:
        scores[stage.members] = stage.scores
    return scores
