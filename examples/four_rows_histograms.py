"""A sibling's histogram by subtraction, and a threshold lost by merging two bins."""

import numpy as np

import gbdt
from gbdt.binning import Bins, bin_data
from gbdt.histogram import Sums, build_histogram
from gbdt.objectives import SquaredError
from gbdt.split import best_split

X, y = gbdt.datasets.four_rows()
g, h = SquaredError().gradients(np.full(4, y.mean()), y)
params = gbdt.Params(min_data_in_leaf=1, min_data_in_bin=1)
data = bin_data(X, params)

parent = build_histogram(data.codes, g, h, n_bins=4)
left = build_histogram(data.codes[:2], g[:2], h[:2], n_bins=4)
right = parent - left
print(f"H = {parent.H[0]} minus {left.H[0]} is {right.H[0]}")

total = Sums(g.sum(), h.sum(), 4)
for name, bins in ("one bin each", data.bins[0]), ("x = 2 and 3 merged", Bins(np.array([1.5, 3.5]))):
    binned = bin_data(X, bins=[bins])
    histogram = build_histogram(binned.codes, g, h, binned.n_bins)  # its last bin is for NaN, and is empty
    split = best_split(histogram, total, params)
    print(f"{name}: candidates {bins.edges}, best {bins.threshold(split.bin)} with gain {split.gain:.4g}")
