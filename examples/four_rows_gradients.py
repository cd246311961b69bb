"""From labels to a histogram, and from its running totals to every candidate's gain."""

import numpy as np

import gbdt
from gbdt.binning import bin_data
from gbdt.histogram import Sums, build_histogram
from gbdt.objectives import SquaredError
from gbdt.split import gain

X, y = gbdt.datasets.four_rows()
(start,) = SquaredError().start_score(y)
g, h = SquaredError().gradients(np.full(4, start), y)
print(f"start score = {start:g}")
print(f"g = {g}")
print(f"h = {h}")

data = bin_data(X, gbdt.Params(min_data_in_bin=1))
histogram = build_histogram(data.codes, g, h, n_bins=4)  # three arrays of (features, bins)
print("bin   G  H  rows")
for bin in range(4):
    G, H, count = histogram.item(0, bin)
    print(f"{bin:3} {G:3g} {H:2g} {count:5}")

total = Sums(g.sum(), h.sum(), 4)
for bin, edge in enumerate(data.bins[0].edges):
    left = histogram.cumsum().item(0, bin)
    right = total - left
    print(f"at {edge}: G_L = {left.G:g}, H_L = {left.H:g}, G_R = {right.G:g}, H_R = {right.H:g}", end="")
    print(f", gain {gain(left, right):.4g}")
