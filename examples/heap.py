"""The grower splits whichever leaf gains most, wherever it is."""

import numpy as np

import gbdt
from gbdt.binning import bin_data
from gbdt.engine import Engine
from gbdt.grower import Grower

# Three pairs of rows, far apart. Two rows whose gradients differ by d gain d² / 2 when they are split.
g = np.array([0, np.sqrt(2 * 0.8), 20, 20 + np.sqrt(2 * 2.1), 100, 100])
params = gbdt.Params(min_data_in_leaf=1, min_data_in_bin=1)
grower = Grower(Engine(bin_data(np.arange(6.0)[:, None], params)), g, np.ones(6), params)
grower.step()
grower.step()

for leaf in sorted(grower.leaves, key=lambda leaf: leaf.rows[0]):
    print(f"rows {leaf.rows}: gain {f'{leaf.split.gain:.1f}' if leaf.split else 'none'}")
popped = grower.step().parent
print(f"split next: rows {popped.rows}, with gain {popped.split.gain:.1f}")
