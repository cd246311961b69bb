"""Right and wrong solutions for the gradients of squared error."""

import numpy as np


def vectorised(scores, y):
    return scores - y, np.ones(len(y))


def loop_to_lists(scores, y):
    g = []
    h = []
    for label, score in zip(y, scores):
        g.append(float(score - label))
        h.append(1)
    return g, h


def negated_residuals(scores, y):
    residuals = y - scores
    return [-residuals, np.ones(len(y), dtype=int)]


def in_place_on_a_copy(scores, y):
    g = np.array(scores, dtype=float)
    g -= y
    return g, np.full_like(g, 1.0)


def residuals_for_gradients(scores, y):
    """Returns y - F, the negative gradient."""
    return y - scores, np.ones(len(y))


def forgets_the_half(scores, y):
    """Differentiates (F - y)^2 without the half, so both derivatives are doubled."""
    return 2 * (scores - y), np.full(len(y), 2.0)


def scalar_hessian(scores, y):
    return scores - y, 1.0


def mean_loss(scores, y):
    """Differentiates the mean loss, so both derivatives are divided by the number of rows."""
    return (scores - y) / len(y), np.ones(len(y)) / len(y)


def overwrites_scores(scores, y):
    """Subtracts in place, which changes the caller's scores."""
    g = scores
    g -= y
    return g, np.ones(len(y))


def swapped_pair(scores, y):
    """Returns (h, g)."""
    return np.ones(len(y)), scores - y


def absolute_error(scores, y):
    """Drops the sign of the error."""
    return np.abs(scores - y), np.ones(len(y))


def returns_only_g(scores, y):
    """Leaves out the Hessian."""
    return scores - y


RIGHT = [vectorised, loop_to_lists, negated_residuals, in_place_on_a_copy, scalar_hessian]
WRONG = [
    residuals_for_gradients,
    forgets_the_half,
    mean_loss,
    overwrites_scores,
    swapped_pair,
    absolute_error,
    returns_only_g,
]
