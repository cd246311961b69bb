"""From labels to a histogram, and the sums on each side of a threshold."""

import numpy as np

import gbdt
from gbdt.binning import bin_data
from gbdt.histogram import build_histogram, exact_pairs
from gbdt.objectives import SquaredError

X, y = gbdt.datasets.four_rows()
(start,) = SquaredError().start_score(y)
g, h = SquaredError().gradients(np.full(4, start), y)
print(f"start score = {start:g}")
print(f"g = {g}")
print(f"h = {h}")

data = bin_data(X, gbdt.Params(min_data_in_bin=1))
histogram = build_histogram(data, exact_pairs(g, h), rows=np.arange(4))
print("bin   G  H  rows")
for b in range(data.bins[0].size):
    print(f"{b:3} {histogram.G[b]:3g} {histogram.H[b]:2g} {histogram.count[b]:5}")

left, right = histogram[:2], histogram[2:]
print(f"at {data.bins[0].edges[1]}: G_L = {left.G.sum():g}, H_L = {left.H.sum():g}, ", end="")
print(f"G_R = {right.G.sum():g}, H_R = {right.H.sum():g}")
