"""Unbalanced classes: `scale_pos_weight` and `is_unbalance` give each of two classes a weight of its own.

As in LightGBM, those weights multiply g and h, but the start score ignores them.
"""

from gbdt.arrays import Array
from gbdt.objectives import Objective, weighted
from gbdt.techniques.wrapped import Wrapped


class Balanced(Wrapped):
    def __init__(self, inner: Objective, label: Array) -> None:
        super().__init__(inner)
        positives = label.sum()
        negatives = len(label) - positives
        self.negative = 1.0
        self.positive = self.params.scale_pos_weight
        if self.params.is_unbalance and negatives and positives:
            self.negative = max(positives / negatives, 1)
            self.positive = max(negatives / positives, 1)

    def class_weights(self, label: Array) -> Array:
        return label * self.positive + (1 - label) * self.negative

    def gradients(self, scores: Array, label: Array, weight: Array | None = None) -> tuple[Array, Array]:
        gradients, hessians = self.inner.gradients(scores, label, self.class_weights(label))
        return weighted(gradients, weight), weighted(hessians, weight)
