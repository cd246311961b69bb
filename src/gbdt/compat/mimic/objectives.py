"""Objectives as LightGBM computes them."""

import copy
from dataclasses import replace

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.objectives import Objective
from gbdt.techniques.losses import Huber
from gbdt.techniques.wrapped import Wrapped, renews_leaves


def float32(values: Array) -> Array:
    with np.errstate(over="ignore"):  # the infinity is refused by name a moment later
        return values.astype(np.float32).astype(np.float64)


class UnrenewedHuber(Objective):
    """Starts from the mean, and moves by at most alpha in a round."""

    name = Huber.name
    stand_in = "The second derivative is 0 past alpha, so h = 1 stands in for it."

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        return Huber(self.params).derivatives(scores, label)


def with_float32_alpha(objective: Objective) -> Objective:
    if renews_leaves(objective):
        objective = copy.copy(objective)
        objective.params = replace(objective.params, alpha=float(np.float32(objective.params.alpha)))
    return objective


class Float32Objective(Wrapped):
    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        start = self.inner.start_score(label, weight)
        return float32(start) if renews_leaves(self) else start

    def gradients(self, scores: Array, label: Array, weight: Array | None = None) -> tuple[Array, Array]:
        gradients, hessians = self.inner.gradients(scores, label, weight)
        return float32(gradients), float32(hessians)
