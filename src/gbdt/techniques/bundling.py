"""EFB, exclusive feature bundling: features that are never set in the same row can share a column.

One-hot columns are the model case. A hundred of them hold one number per row: which one is set.
"Set" means outside the feature's default bin, whose sums come back by subtraction (see `gbdt.data.packed`).

LightGBM tolerates a few clashes in a bundle. Here there are none, so bundling never changes a model.

>>> rows_set = {0: np.array([0, 1]), 1: np.array([2]), 2: np.array([1, 3])}
>>> find_bundles(rows_set, widths=[2, 2, 2], n_rows=4, capacity=256)
[[0, 1], [2]]
"""

from collections.abc import Mapping, Sequence

import numpy as np

from gbdt.arrays import Array

OPEN_BUNDLES = 64  # one bit each in a row's mask


def find_bundles(rows_set: Mapping[int, Array], widths: Sequence[int], n_rows: int, capacity: int) -> list[list[int]]:
    """Put each feature in the newest bundle that has room for its codes and none of its rows.

    The newest comes first because a group of one-hot columns is usually side by side.
    """
    bundles: list[list[int]] = []
    room: list[int] = []
    taken = np.zeros(n_rows, np.uint64)  # bit i % 64: does bundle i use this row?
    for feature, rows in rows_set.items():
        clashes = int(np.bitwise_or.reduce(taken[rows]))
        for i in reversed(range(len(bundles))[-OPEN_BUNDLES:]):
            if room[i] >= widths[feature] and not clashes >> i % OPEN_BUNDLES & 1:
                break
        else:
            i = len(bundles)
            bundles.append([])
            room.append(capacity)
            for old in bundles[i - OPEN_BUNDLES] if i >= OPEN_BUNDLES else []:  # hand over the oldest's bit
                taken[rows_set[old]] ^= np.uint64(1 << i % OPEN_BUNDLES)
        bundles[i].append(feature)
        room[i] -= widths[feature]
        taken[rows] |= np.uint64(1 << i % OPEN_BUNDLES)
    return bundles
