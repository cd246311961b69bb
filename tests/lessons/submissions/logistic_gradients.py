"""Right and wrong solutions for the gradients of log-loss."""

import math

import numpy as np


def sigmoid(scores):
    return 1 / (1 + np.exp(-scores))


def vectorised(scores, y):
    p = sigmoid(scores)
    return p - y, p * (1 - p)


def stable_loop(scores, y):
    g = []
    h = []
    for label, score in zip(y, scores):
        p = 1 / (1 + math.exp(-score)) if score >= 0 else math.exp(score) / (1 + math.exp(score))
        g.append(p - label)
        h.append(p * (1 - p))
    return g, h


def through_tanh(scores, y):
    t = np.tanh(scores / 2)
    return (1 + t) / 2 - y, (1 - t**2) / 4


def by_label(scores, y):
    p = np.exp(-np.logaddexp(0, -scores))
    q = np.exp(-np.logaddexp(0, scores))
    return [np.where(y == 1, -q, p), p * q]


def expanded_hessian(scores, y):
    p = np.array([1 / (1 + math.e**-score) for score in scores])
    return p - y, p - p**2


def skips_the_sigmoid(scores, y):
    """Treats raw scores as probabilities."""
    return scores - y, scores * (1 - scores)


def mirrored_sigmoid(scores, y):
    """Leaves the minus out of the exponent."""
    p = 1 / (1 + np.exp(scores))
    return p - y, p * (1 - p)


def residuals_for_gradients(scores, y):
    """Returns y - p, the negative gradient."""
    p = sigmoid(scores)
    return y - p, p * (1 - p)


def unit_hessian(scores, y):
    """Keeps the Hessian of squared error."""
    return sigmoid(scores) - y, np.ones(len(y))


def hessian_from_gradient(scores, y):
    """Uses g (1 - g) for h, which is right only where y is 0."""
    g = sigmoid(scores) - y
    return g, g * (1 - g)


def missing_brackets(scores, y):
    """Writes 1 / 1 + exp(-F) for the sigmoid."""
    p = 1 / 1 + np.exp(-scores)
    return p - y, p * (1 - p)


def scalar_exp(scores, y):
    """Calls math.exp on an array."""
    p = 1 / (1 + math.exp(-scores))
    return p - y, p * (1 - p)


def overwrites_scores(scores, y):
    """Stores the probabilities in the caller's scores."""
    for row in range(len(scores)):
        scores[row] = sigmoid(scores[row])
    return scores - y, scores * (1 - scores)


RIGHT = [vectorised, stable_loop, through_tanh, by_label, expanded_hessian]
WRONG = [
    skips_the_sigmoid,
    mirrored_sigmoid,
    residuals_for_gradients,
    unit_hessian,
    hessian_from_gradient,
    missing_brackets,
    scalar_exp,
    overwrites_scores,
]
