"""A sibling's histogram by subtraction, and a threshold lost by merging two bins."""

import numpy as np

import gbdt
from gbdt.binning import Bins, bin_data
from gbdt.engine import Engine
from gbdt.grower import Grower
from gbdt.histogram import build_histogram, exact_pairs
from gbdt.objectives import SquaredError

X, y = gbdt.datasets.four_rows()
g, h = SquaredError().gradients(np.full(4, y.mean()), y)
params = gbdt.Params(min_data_in_leaf=1, min_data_in_bin=1)
data, pairs = bin_data(X, params), exact_pairs(g, h)

parent, left = build_histogram(data, pairs, np.arange(4)), build_histogram(data, pairs, np.arange(2))
print(f"H = {parent.H} minus {left.H} is {(parent - left).H}")

for name, bins in ("one bin each", data.bins), ("x = 2 and 3 merged", [Bins(np.array([1.5, 3.5]))]):
    split = Grower(Engine(bin_data(X, bins=bins)), g, h, params).root.split
    print(f"{name}: candidates {bins[0].edges}, best {split.threshold} with gain {split.gain:.4g}")
