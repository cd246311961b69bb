"""DART: dropout for trees. Each round hides k earlier rounds, so that no early tree can dominate.

The new trees learn to do the hidden ones' job. Both then stay in the model, so both are scaled down:

    new trees:     learning_rate / (k + 1)
    hidden trees:  their shrinkage × k / (k + 1)

The start score is not a tree, and is never hidden or scaled.
"""

from collections.abc import Sequence

import numpy as np

from gbdt.booster import Ensemble, Scheme
from gbdt.params import Params

GOLDEN_RATIO = (1 + 5**0.5) / 2


def divisor(k: int, params: Params) -> float:
    return k + (params.learning_rate if params.xgboost_dart_mode and k else 1)


def new_shrinkage(hidden: Sequence[int], params: Params) -> float:
    return params.learning_rate / divisor(len(hidden), params)


def rescale(shrinkages: list[float], hidden: Sequence[int], grew: bool, params: Params) -> None:
    """Scale the hidden rounds down, unless the new round has no split, and so does not share their job."""
    for i in hidden if grew else ():
        shrinkages[i] *= len(hidden) / divisor(len(hidden), params)


def choose_hidden(shrinkages: list[float], round_index: int, params: Params) -> list[int]:
    """On average `drop_rate` of the earlier rounds, the heavier ones more often."""
    # How many rounds skip decides much of the final fit. Steps of the golden ratio, from a random
    # start, give each round the chance `skip_drop`, but keep the total from depending on luck.
    luck = (params.random(params.drop_seed).random() + round_index * GOLDEN_RATIO) % 1
    if not shrinkages or luck < params.skip_drop:
        return []
    random = params.random(params.drop_seed, 1 + round_index)
    limit = params.max_drop if params.max_drop > 0 else len(shrinkages)
    rate = min(params.drop_rate, limit / len(shrinkages))
    chance = rate if params.uniform_drop else rate * np.array(shrinkages) / np.mean(shrinkages)
    chosen = (random.random(len(shrinkages)) < chance).nonzero()[0]
    return sorted(random.permutation(chosen)[:limit].tolist())


class Dart(Scheme):
    """`drops` has the rounds that each round hid. Those that it holds already are used, not drawn again."""

    def __init__(self, drops: list[list[int]]) -> None:
        self.drops = drops

    def begin(self, ensemble: Ensemble) -> float:
        if len(self.drops) == len(ensemble.rounds):
            self.drops.append(choose_hidden(ensemble.shrinkages, ensemble.round_index, ensemble.params))
        hidden = self.drops[len(ensemble.rounds)]
        for i in hidden:
            add_round(ensemble, i, -ensemble.shrinkages[i])
        return new_shrinkage(hidden, ensemble.params)

    def end(self, ensemble: Ensemble) -> dict[int, float]:
        hidden = self.drops[len(ensemble.rounds) - 1]
        before = {i: ensemble.shrinkages[i] for i in hidden}
        grew = any(len(tree.feature) for tree in ensemble.rounds[-1])
        rescale(ensemble.shrinkages, hidden, grew, ensemble.params)
        for i in hidden:
            add_round(ensemble, i, ensemble.shrinkages[i])
        return {i: ensemble.shrinkages[i] - before[i] for i in hidden}


def add_round(ensemble: Ensemble, i: int, shrinkage: float) -> None:
    for scores, tree in zip(ensemble.scores, ensemble.rounds[i]):
        ensemble.engine.add_tree(scores, tree, shrinkage)
