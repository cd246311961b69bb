"""DART: dropout for trees. Each round hides k earlier rounds, so that no early tree can dominate.

The new trees learn to do the hidden ones' job. Both then stay in the model, so both are scaled down:

    new trees:     learning_rate / (k + 1)
    hidden trees:  their weight × k / (k + 1)

The start score is not a tree, and is never hidden or scaled.
"""

import numpy as np

from gbdt.booster import Ensemble, Scheme
from gbdt.params import Params
from gbdt.tree import Tree

GOLDEN_RATIO = (1 + 5**0.5) / 2


def divisor(k: int, params: Params) -> float:
    return k + (params.learning_rate if params.xgboost_dart_mode and k else 1)


class Dart(Scheme):
    def __init__(self) -> None:
        super().__init__()
        self.dropped: list[dict[int, float]] = []  # for each round: the rounds it hid, and their weights then
        self.hidden: dict[int, float] = {}

    def choose(self, params: Params, round_index: int) -> list[int]:
        """The rounds to hide: on average `drop_rate` of them, the heavier ones more often."""
        # How many rounds skip decides much of the final fit. Steps of the golden ratio, from a random
        # start, give each round the chance `skip_drop`, but keep the total from depending on luck.
        luck = (params.random(params.drop_seed).random() + round_index * GOLDEN_RATIO) % 1
        if not self.weights or luck < params.skip_drop:
            return []
        random = params.random(params.drop_seed, 1 + round_index)
        limit = params.max_drop if params.max_drop > 0 else len(self.weights)
        rate = min(params.drop_rate, limit / len(self.weights))
        chance = rate if params.uniform_drop else rate * np.array(self.weights) / np.mean(self.weights)
        chosen = (random.random(len(self.weights)) < chance).nonzero()[0]
        return sorted(random.permutation(chosen)[:limit].tolist())

    def begin(self, ensemble: Ensemble) -> float:
        self.hidden = {i: self.weights[i] for i in self.choose(ensemble.params, ensemble.round_index)}
        for i, weight in self.hidden.items():
            self.add(ensemble, i, -weight)
        return ensemble.params.learning_rate / divisor(len(self.hidden), ensemble.params)

    def end(self, ensemble: Ensemble, trees: list[Tree], weight: float) -> dict[int, float]:
        grew = any(len(tree.feature) for tree in trees)  # if not, nothing shares the hidden trees' job
        factor = len(self.hidden) / divisor(len(self.hidden), ensemble.params) if grew else 1.0
        weights = self.weights.copy()
        for i in self.hidden:
            weights[i] *= factor
            self.add(ensemble, i, weights[i])
        self.weights = weights
        self.dropped.append(self.hidden)
        return super().end(ensemble, trees, weight) | {i: weights[i] - old for i, old in self.hidden.items()}

    def undo(self) -> None:
        super().undo()
        for i, weight in self.dropped.pop().items():
            self.weights[i] = weight

    def add(self, ensemble: Ensemble, i: int, weight: float) -> None:
        for scores, tree in zip(ensemble.scores, self.trees[i]):
            ensemble.engine.add_tree(scores, tree, weight)
