"""Leaf values, gain and shrinkage, without and with L2 regularisation."""

from fractions import Fraction

import numpy as np

import gbdt
from gbdt.binning import bin_data
from gbdt.booster import Ensemble
from gbdt.engine import Engine
from gbdt.objectives import SquaredError


def show(*values):
    return ", ".join(str(Fraction(value).limit_denominator(100)) for value in values)


X, y = gbdt.datasets.four_rows()
for lambda_l2, learning_rate in (0, 1), (1, 0.5):
    params = gbdt.Params(lambda_l2=lambda_l2, learning_rate=learning_rate, min_data_in_leaf=1, min_data_in_bin=1)
    ensemble = Ensemble(Engine(bin_data(X, params)), y, SquaredError(), params)
    before = ensemble.predict(X)
    (grower,) = ensemble.boost().growers
    after = ensemble.predict(X)
    gain = grower.root.split.gain

    print(f"lambda = {lambda_l2}, learning rate {learning_rate}")
    print(f"  leaves {show(*(leaf.value for leaf in grower.leaves))}")
    print(f"  gain {show(gain)} (textbook, with the 1/2: {show(gain / 2)})")
    print(f"  leaves with a further positive gain: {len(grower.heap)}")
    print(f"  predictions {show(*after)}")
    print(f"  fall in squared error {show(np.sum((before - y) ** 2) - np.sum((after - y) ** 2))}")
    print(f"  MSE {show(np.mean((after - y) ** 2))}")
