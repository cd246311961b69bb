import numpy as np


def gradients(scores, label):
    return scores - label, np.ones(len(label))


def logistic_gradients(scores, label):
    p = 1 / (1 + np.exp(-scores))
    return p - label, p * (1 - p)
