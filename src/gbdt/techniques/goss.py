"""GOSS, gradient-based one-side sampling: spend the time on the rows that the model still gets wrong.

Keep the `top_rate` share of rows with the largest |g h|, as LightGBM does (the paper ranks by |g|), and
draw `other_rate` from the rest. Each drawn row then stands for several, so its g and h are multiplied by

    (rows not in the top) / (rows drawn)

which keeps every G and H right on average. The first 1 / learning_rate rounds use all rows.
"""

import numpy as np

from gbdt.arrays import Array
from gbdt.booster import RowSampler
from gbdt.engine import Sample
from gbdt.params import Params


def is_warming_up(round_index: int, params: Params) -> bool:
    return round_index < int(1 / params.learning_rate)


class Goss(RowSampler):
    def __call__(self, round_index: int, gradients: Array, hessians: Array) -> Sample:
        params = self.params
        if is_warming_up(round_index, params):
            return Sample(self.present)
        size = np.abs(gradients[0] * hessians[0])
        for g, h in zip(gradients[1:], hessians[1:]):
            size += np.abs(g * h)
        size = Sample(self.present).pick(size)
        random = params.random(params.bagging_seed, round_index)
        n_rows = len(size)
        n_top = max(1, int(n_rows * params.top_rate))
        n_other = min(max(1, int(n_rows * params.other_rate)), n_rows - n_top)
        if not n_other or not np.isfinite(size.max()):  # nothing to sample, or an error for the grower
            return Sample(self.present)

        cutoff = np.partition(size, -n_top)[-n_top]
        top = size > cutoff
        tied = (size == cutoff).nonzero()[0]
        # Under an L1 loss every row ties. A random choice keeps the share exact and favours no row order.
        top[random.choice(tied, n_top - np.count_nonzero(top), replace=False, shuffle=False)] = True
        kept = top.copy()
        kept[random.choice((~top).nonzero()[0], n_other, replace=False, shuffle=False)] = True

        rows = kept.nonzero()[0]
        weights = np.where(top.take(rows), 1.0, (n_rows - n_top) / n_other)
        return Sample(rows if self.present is None else self.present[rows], weights)
