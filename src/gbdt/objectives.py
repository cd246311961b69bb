"""Objectives: what the trees are asked to fix.

The model keeps a raw score F for each row. An objective says where F starts, and how the loss
would respond if F moved. Those two derivatives are all that a tree ever sees of the labels:

    g = d loss / dF         the gradient: which way is uphill, and how steeply
    h = d² loss / dF²       the Hessian: how fast that slope changes

>>> y = np.array([1.0, 1.0, 3.0, 3.0])
>>> SquaredError().start_score(y)
array([2.])
>>> SquaredError().gradients(np.full(4, 2.0), y)
(array([ 1.,  1., -1., -1.]), array([1., 1., 1., 1.]))
"""

import numpy as np

from gbdt.arrays import Array, Numbers, blocks
from gbdt.exp import exp
from gbdt.grower import Grower
from gbdt.params import DEFAULTS, Params

TINY = 1e-15  # keeps a share away from 0 and 1, where its logarithm is infinite


class Objective:
    """A loss. A new one needs only `derivatives`; the rest has defaults that suit regression."""

    def __init__(self, params: Params = DEFAULTS) -> None:
        self.params = params

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        """g and h for each row, before weights."""
        raise NotImplementedError

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        """The constant score with the lowest loss, one for each class."""
        return np.array([np.average(label, weights=weight)])

    def transform(self, scores: Array) -> Array:
        """Raw scores to predictions."""
        return scores

    def gradients(self, scores: Array, label: Array, weight: Array | None = None) -> tuple[Array, Array]:
        """g and h for each row, times its weight. Scores are (rows,) or (classes, rows)."""
        gradients, hessians = np.empty((2, *scores.shape))
        for rows in blocks(len(label)):
            gradients[..., rows], hessians[..., rows] = self.derivatives(scores[..., rows], label[rows])
        if weight is not None:
            gradients *= weight
            hessians *= weight
        return gradients, hessians

    def leaf_values(self, grower: Grower, scores: Array, label: Array, weight: Array | None) -> list[float]:
        """The last word on a grown tree's leaves. Most keep the values that the grower found."""
        return [leaf.value for leaf in grower.leaves]


def squared_error_derivatives(score: Numbers, label: Numbers) -> tuple[Numbers, Numbers]:
    return score - label, 1.0


class SquaredError(Objective):
    """loss = (F - y)² / 2, so g = F - y and h = 1."""

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        return squared_error_derivatives(scores, label)


class LogScale(Objective):
    """A loss whose raw score is a logarithm or log-odds.

    Where such a model is confidently wrong, G is large and H is nearly 0, so the Newton step -G/H
    overshoots and the next round is worse still. Each leaf is therefore clipped:

        |learning_rate × value| ≤ max_step
    """

    def leaf_values(self, grower: Grower, scores: Array, label: Array, weight: Array | None) -> list[float]:
        limit = (grower.params.max_step or np.inf) / grower.params.learning_rate
        return [min(max(leaf.value, -limit), limit) for leaf in grower.leaves]


def logistic_derivatives(score: Numbers, label: Numbers, steepness: float) -> tuple[Numbers, Numbers]:
    p = 1 / (1 + exp(-steepness * score))
    return steepness * (p - label), steepness * steepness * p * (1 - p)


class Logistic(LogScale):
    """Log-loss of p = 1 / (1 + e^-F), so g = p - y and h = p (1 - p)."""

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        share = np.clip(super().start_score(label, weight), TINY, 1 - TINY)
        return np.log(share / (1 - share)) / self.params.sigmoid

    def transform(self, scores: Array) -> Array:
        return 1 / (1 + np.exp(np.minimum(-self.params.sigmoid * scores, 700.0)))  # e^710 would overflow

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        return logistic_derivatives(scores, label, self.params.sigmoid)


class Softmax(LogScale):
    """Log-loss of p_k = e^F_k / Σ e^F, so g_k = p_k - [y = k] and h_k = K/(K-1) p_k (1 - p_k).

    Each of the K classes gets its own tree. K/(K-1) shortens the steps, since all K scores move at once.
    """

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        totals = np.bincount(label.astype(np.intp), weight, self.params.num_class)
        return np.log(np.maximum(totals / totals.sum(), TINY))

    def transform(self, scores: Array) -> Array:
        odds = np.exp(scores - scores.max(axis=0))
        return odds / sum(odds)  # class by class, so that a row's result cannot depend on its batch

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        p, classes = self.transform(scores), len(scores)
        return p - (label == np.arange(classes)[:, None]), classes / (classes - 1) * p * (1 - p)
