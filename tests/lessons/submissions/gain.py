"""Right and wrong solutions for the gains of candidate splits."""

import numpy as np


def threshold(G, params):
    return np.sign(G) * np.maximum(np.abs(G) - params.lambda_l1, 0)


def score(G, H, params):
    return threshold(G, params) ** 2 / (H + params.lambda_l2)


def scalar_score(G, H, params):
    if abs(G) <= params.lambda_l1:
        return 0.0
    return (abs(G) - params.lambda_l1) ** 2 / (H + params.lambda_l2)


def combine(scorer, left, right, params):
    parent = scorer(left.G + right.G, left.H + right.H, params)
    return scorer(left.G, left.H, params) + scorer(right.G, right.H, params) - parent


def vectorised(left, right, params):
    return combine(score, left, right, params)


def loop_to_list(left, right, params):
    gains = []
    for GL, HL, GR, HR in zip(left.G, left.H, right.G, right.H):
        change = -scalar_score(GL + GR, HL + HR, params)
        change += scalar_score(GR, HR, params)
        change += scalar_score(GL, HL, params)
        gains.append(change)
    return gains


def stacked(left, right, params):
    G = np.stack([left.G, right.G, left.G + right.G])
    H = np.stack([left.H, right.H, left.H + right.H])
    scores = np.square(G - np.clip(G, -params.lambda_l1, params.lambda_l1)) / (H + params.lambda_l2)
    return scores[:2].sum(axis=0) - scores[2]


def from_the_objective(left, right, params):
    def loss(G, H):
        value = -threshold(G, params) / (H + params.lambda_l2)
        return G * value + (H + params.lambda_l2) * value**2 / 2 + params.lambda_l1 * np.abs(value)

    return 2 * (loss(left.G + right.G, left.H + right.H) - loss(left.G, left.H) - loss(right.G, right.H))


def halved(left, right, params):
    """Uses XGBoost's factor of a half."""
    return vectorised(left, right, params) / 2


def forgets_the_parent(left, right, params):
    """Does not subtract the parent's score."""
    return score(left.G, left.H, params) + score(right.G, right.H, params)


def backwards(left, right, params):
    """Takes the children's scores from the parent's."""
    return -vectorised(left, right, params)


def counts_for_hessians(left, right, params):
    """Divides by the counts, not by H."""
    parent = score(left.G + right.G, left.count + right.count, params)
    return score(left.G, left.count, params) + score(right.G, right.count, params) - parent


def l2_twice_in_parent(left, right, params):
    """Adds the children's denominators, so the parent gets lambda_l2 twice."""
    parent = score(left.G + right.G, left.H + right.H + params.lambda_l2, params)
    return score(left.G, left.H, params) + score(right.G, right.H, params) - parent


def thresholds_before_adding(left, right, params):
    """Uses T(left) + T(right) for the parent's T(left + right)."""
    parent = (threshold(left.G, params) + threshold(right.G, params)) ** 2 / (left.H + right.H + params.lambda_l2)
    return score(left.G, left.H, params) + score(right.G, right.H, params) - parent


def ignores_l1(left, right, params):
    """Leaves out lambda_l1."""
    return combine(lambda G, H, params: G**2 / (H + params.lambda_l2), left, right, params)


def shrinks_past_zero(left, right, params):
    """Leaves out the max, so a G smaller than lambda_l1 still scores."""

    def unclipped(G, H, params):
        return (np.abs(G) - params.lambda_l1) ** 2 / (H + params.lambda_l2)

    return combine(unclipped, left, right, params)


def clips_negative_gains(left, right, params):
    """Assumes that a gain cannot be negative, which fails with regularisation."""
    return np.maximum(vectorised(left, right, params), 0)


def scalars_only(left, right, params):
    """Uses an if on whole arrays."""
    return combine(scalar_score, left, right, params)


def best_gain_only(left, right, params):
    """Returns the highest gain, not one for each candidate."""
    return vectorised(left, right, params).max()


RIGHT = [vectorised, loop_to_list, stacked, from_the_objective]
WRONG = [
    halved,
    forgets_the_parent,
    backwards,
    counts_for_hessians,
    l2_twice_in_parent,
    thresholds_before_adding,
    ignores_l1,
    shrinks_past_zero,
    clips_negative_gains,
    scalars_only,
    best_gain_only,
]
