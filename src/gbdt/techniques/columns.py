"""Feature sampling: hide some features from a tree, or from a node, so that others get their turn."""

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import BinnedData
from gbdt.grower import Features
from gbdt.params import Params


class FeatureFractions:
    def __init__(self, params: Params, data: BinnedData) -> None:
        self.params = params
        self.usable = np.array([bins.size > 1 for bins in data.bins])  # a constant feature wastes a place

    def __call__(self, round_index: int, class_index: int) -> Features:
        key = (round_index, class_index)
        offered = self.draw(self.usable, self.params.feature_fraction, *key, 0)
        return lambda node: self.draw(offered, self.params.feature_fraction_bynode, *key, 1 + node.id)

    def draw(self, pool: Array, fraction: float, *key: int) -> Array:
        """A mask with the given share of the pool's features, and at least one."""
        if fraction == 1:
            return pool
        members = pool.nonzero()[0]
        self.params.random(self.params.feature_fraction_seed, *key).shuffle(members)
        mask = np.zeros(len(pool), np.bool_)
        mask[members[: max(1, int(len(members) * fraction + 0.5))]] = True
        return mask
