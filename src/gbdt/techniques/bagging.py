"""Bagging: each round learns from a random share of the rows, so the trees make different mistakes.

The rows left out still get the new tree's values.
"""

from gbdt.arrays import Array
from gbdt.booster import RowSampler
from gbdt.engine import Sample


class Bagging(RowSampler):
    def __call__(self, round_index: int, gradients: Array, hessians: Array) -> Sample:
        params = self.params
        draw = round_index // max(params.bagging_freq, 1)  # rounds that share a draw share their rows
        n_rows = gradients.shape[1] if self.present is None else len(self.present)
        chances = params.random(params.bagging_seed, draw).random(n_rows, "float32")
        kept = (chances < params.bagging_fraction).nonzero()[0]
        return Sample(kept if self.present is None else self.present[kept])
