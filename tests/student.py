"""Each part as a student would write it, with loops; and one of each that does something else."""

import numpy as np


def gradients(scores, targets):
    g = []
    h = []
    for score, target in zip(scores, targets):
        g.append(score - target)
        h.append(1.0)
    return g, h


def histogram(codes, gradients, hessians, n_bins):
    G, H, count = np.zeros((3, codes.shape[1], n_bins))
    for row, row_codes in enumerate(codes.tolist()):
        for feature, code in enumerate(row_codes):
            G[feature, code] += gradients[row]
            H[feature, code] += hessians[row]
            count[feature, code] += 1
    return G, H, count


def gain(left, right, params):
    def score(G, H):
        return G * G / (H + params.lambda_l2)

    gains = []
    for GL, HL, GR, HR in zip(left.G.tolist(), left.H.tolist(), right.G.tolist(), right.H.tolist()):
        gains.append(score(GL, HL) + score(GR, HR) - score(GL + GR, HL + HR))
    return gains


def leaf_value(G, H, params):
    return -G / (H + params.lambda_l2)


def priority(leaf):
    return leaf.split.gain


def blind_histogram(codes, gradients, hessians, n_bins):
    """It sees nothing of the first feature's gradients."""
    G, H, count = histogram(codes, gradients, hessians, n_bins)
    G[0] = gradients.sum() * count[0] / len(codes)
    return G, H, count


SAME = {"gradients": gradients, "histogram": histogram, "gain": gain, "leaf_value": leaf_value, "priority": priority}
DIFFERENT = {
    "gradients": lambda scores, label: (np.tanh(scores - label), 1.0),
    "bin_edges": lambda values, params: np.linspace(values.min(), values.max(), 6)[1:-1],
    "histogram": blind_histogram,
    "gain": lambda left, right, params: abs(left.G / left.H - right.G / right.H),
    "leaf_value": lambda G, H, params: -np.sign(G),
    "priority": lambda leaf: leaf.depth,
}
