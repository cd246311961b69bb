"""Right and wrong solutions for the value of a leaf."""

import math

import numpy as np


def threshold(G, params):
    return np.sign(G) * max(abs(G) - params.lambda_l1, 0)


def as_written(G, H, params):
    return -threshold(G, params) / (H + params.lambda_l2)


def three_cases(G, H, params):
    if G > params.lambda_l1:
        return (params.lambda_l1 - G) / (H + params.lambda_l2)
    if G < -params.lambda_l1:
        return -(G + params.lambda_l1) / (H + params.lambda_l2)
    return 0


def with_copysign(G, H, params):
    size = max(math.fabs(G) - params.lambda_l1, 0.0) / (H + params.lambda_l2)
    return math.copysign(size, -G)


def with_clip(G, H, params):
    return (np.clip(G, -params.lambda_l1, params.lambda_l1) - G) * (H + params.lambda_l2) ** -1.0


def with_where(G, H, params):
    step = -(G - np.sign(G) * params.lambda_l1) / (H + params.lambda_l2)
    return np.where(abs(G) > params.lambda_l1, step, 0.0)


def forgets_the_minus(G, H, params):
    """Steps up the gradient."""
    return threshold(G, params) / (H + params.lambda_l2)


def applies_learning_rate(G, H, params):
    """Multiplies by the learning rate."""
    return params.learning_rate * as_written(G, H, params)


def ignores_l1(G, H, params):
    """Leaves out lambda_l1."""
    return -G / (H + params.lambda_l2)


def ignores_l2(G, H, params):
    """Leaves out lambda_l2."""
    return -threshold(G, params) / H


def missing_brackets(G, H, params):
    """Adds lambda_l2 after dividing."""
    return -threshold(G, params) / H + params.lambda_l2


def shrinks_past_zero(G, H, params):
    """Leaves out the max, so a small G changes sign."""
    return -np.sign(G) * (abs(G) - params.lambda_l1) / (H + params.lambda_l2)


def loses_the_sign(G, H, params):
    """Leaves out sign(G), so no value is positive."""
    return -max(abs(G) - params.lambda_l1, 0) / (H + params.lambda_l2)


def np_max_for_maximum(G, H, params):
    """Calls np.max(x, 0), where the 0 is an axis and not a floor."""
    return -np.sign(G) * np.max(abs(G) - params.lambda_l1, 0) / (H + params.lambda_l2)


def swapped_lambdas(G, H, params):
    """Uses each lambda in the other's place."""
    return -np.sign(G) * max(abs(G) - params.lambda_l2, 0) / (H + params.lambda_l1)


RIGHT = [as_written, three_cases, with_copysign, with_clip, with_where]
WRONG = [
    forgets_the_minus,
    applies_learning_rate,
    ignores_l1,
    ignores_l2,
    missing_brackets,
    shrinks_past_zero,
    loses_the_sign,
    np_max_for_maximum,
    swapped_lambdas,
]
