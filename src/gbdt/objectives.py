"""Objectives: what the trees are asked to fix.

The model keeps a raw score F for each row. Each round, a tree sorts the rows into groups, its *leaves*,
and moves the scores in each leaf by about -Σ g / Σ h. An objective says where F starts, and gives
g and h, which are all that a tree ever sees of the labels:

    g = d loss / dF         the gradient: which way is uphill, and how steeply
    h = d² loss / dF²       the Hessian: how fast that slope changes

For some losses a stand-in makes a better h, such as 1 where the second derivative is 0.

All seven files use the same four rows, with x = 1, 2, 3, 4 and these labels:

>>> y = np.array([1.0, 1.0, 3.0, 3.0])
>>> SquaredError().start_score(y)
array([2.])
>>> SquaredError().gradients(np.full(4, 2.0), y)
(array([ 1.,  1., -1., -1.]), array([1., 1., 1., 1.]))

In this file scores are (rows,), or (rows, classes) if there are several classes. Here and in the later files,
whatever comes from `gbdt.fine_print`, or is there for a technique, can wait for a second reading.
"""

from collections.abc import Callable

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.params import DEFAULTS, Params

TINY = 1e-15  # keeps a share away from 0 and 1, where its logarithm is infinite


class Objective:
    """A loss. To add one, subclass this and write `derivatives(self, scores, label)`, which returns g and h.

    - Where h is near 0, the step -g/h is huge and training diverges. If yours can be, return h = 1.
    - If the prediction is not F itself, but e^F for example, also write `transform` and `start_score`.
    """

    name = "custom"  # what params["objective"] calls it
    params = DEFAULTS
    derivatives: Callable[..., tuple[Numbers, Numbers]]

    def __init__(self, params: Params = DEFAULTS) -> None:
        self.params = params

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        """The best constant score, as an array with one for each class. Under squared error, that is the mean."""
        return np.array([np.average(label, weights=weight)])

    def transform(self, scores: Array) -> Array:
        """From raw scores to predictions. This is also called the *link*."""
        return scores

    def gradients(self, scores: Array, label: Array, weight: Array | None = None) -> tuple[Array, Array]:
        """`derivatives`, as two arrays in the shape of the scores, times each row's weight."""
        gradients, hessians = self.derivatives(scores, label)
        if np.isscalar(hessians):
            hessians = np.full(scores.shape, hessians, np.float64)
        return weighted(gradients, weight), weighted(hessians, weight)

    def leaf_values(
        self, values: Array, leaves: list[Array], scores: Array, label: Array, weight: Array | None
    ) -> Array:
        """The last word on a finished tree, whose leaf i has the rows `leaves[i]` and the step `values[i]`."""
        return values


def weighted(values: Array, weight: Array | None) -> Array:
    values = np.asarray(values, np.float64)
    if weight is None:
        return values
    return (values.T * weight).T  # transposed, so that each weight meets its row


def squared_error_derivatives(score: Numbers, label: Numbers) -> tuple[Numbers, Numbers]:
    return score - label, 1.0


class SquaredError(Objective):
    """loss = (F - y)² / 2, so g = F - y and h = 1."""

    name = "regression"

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        return squared_error_derivatives(scores, label)


class LogScale(Objective):
    """A guard for a loss whose raw score is a logarithm or log-odds. The subclass supplies that link.

    Where such a model is confidently wrong, g is large and h is nearly 0, so the step -g/h
    overshoots and the next round is worse still. Each leaf is therefore clipped:

        |learning_rate × value| ≤ max_step, which is 2 by default
    """

    def leaf_values(
        self, values: Array, leaves: list[Array], scores: Array, label: Array, weight: Array | None
    ) -> Array:
        if self.params.max_step == 0:
            return values
        limit = self.params.max_step / self.params.learning_rate
        return values.clip(-limit, limit)


def log_odds_against(score: Numbers, steepness: float) -> Numbers:
    return np.minimum(-steepness * score, 700.0)  # e^710 would overflow


def probability(odds_against: Numbers) -> Numbers:
    return 1 / (1 + odds_against)


def logistic_derivatives(p: Numbers, label: Numbers, steepness: float) -> tuple[Numbers, Numbers]:
    return steepness * (p - label), steepness * steepness * p * (1 - p)


class Logistic(LogScale):
    """Log-loss of p = 1 / (1 + e^-F), so g = p - y and h = p (1 - p).

    `params.sigmoid`, usually 1, multiplies F, and so makes the curve steeper.
    """

    name = "binary"

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        share = np.clip(super().start_score(label, weight), TINY, 1 - TINY)
        return np.log(share / (1 - share)) / self.params.sigmoid

    def transform(self, scores: Array) -> Array:
        return probability(np.exp(log_odds_against(scores, self.params.sigmoid)))

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        return logistic_derivatives(self.transform(scores), label, self.params.sigmoid)


class Softmax(LogScale):
    """Log-loss of p_k = e^F_k / Σ e^F, so g_k = p_k - [y = k] and h_k = K/(K-1) p_k (1 - p_k).

    Each of the K classes gets its own tree. K/(K-1) shortens the steps, since all K scores move at once.
    """

    name = "multiclass"
    stand_in = "h is not the second derivative, p (1 - p), but that times K / (K - 1) for K classes."

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        totals = np.bincount(label.astype(np.intp), weight, self.params.num_class)
        return np.log(np.maximum(totals / totals.sum(), TINY))

    def transform(self, scores: Array) -> Array:
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))  # the shift cancels, and prevents overflow
        total = sum(odds.T)  # class by class, so that a row's last bit cannot depend on the other rows
        return (odds.T / total).T

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        p = self.transform(scores)
        n_classes = scores.shape[1]
        one_hot = np.equal.outer(np.arange(n_classes), label).T.astype(np.float64)  # [y = k]
        return p - one_hot, n_classes / (n_classes - 1) * p * (1 - p)
