"""Twin of `Objective.gradients` for the two commonest losses. The others use NumPy on both engines."""

from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.fast.compiler import kernel
from gbdt.fast.threads import TEAM, in_parts, share
from gbdt.objectives import Logistic, Objective, logistic_derivatives, squared_error_derivatives


@in_parts
def _derive(part: int, parts: int, scores: Array, label: Array, weight: Array, steepness: float, out: Array) -> None:
    """Squared error if `steepness` is 0, and otherwise the logistic loss. `weight` may be empty."""
    start, end = share(len(label), part, parts)
    scores, label, weight = scores[start:end], label[start:end], weight[start:end]
    gradients, hessians = out[0, start:end], out[1, start:end]
    if steepness:
        for i in range(len(label)):
            gradients[i], hessians[i] = logistic_derivatives(scores[i], label[i], steepness)
    else:
        for i in range(len(label)):
            gradients[i], hessians[i] = squared_error_derivatives(scores[i], label[i])
    for i in range(len(weight)):
        gradients[i] *= weight[i]
        hessians[i] *= weight[i]


@kernel
def derive(board: Array, parts: int, arguments: Any) -> None:
    _derive(board, parts, arguments)


class FastObjective(Objective):
    """Its gradients are good until the next call, which writes over them."""

    def __init__(self, inner: Objective, threads: int) -> None:
        self.params, self.threads, self.out = inner.params, threads, np.empty((2, 0))
        self.start_score, self.transform = inner.start_score, inner.transform  # type: ignore[method-assign]
        self.leaf_values = inner.leaf_values  # type: ignore[method-assign]
        self.steepness = float(inner.params.sigmoid) if isinstance(inner, Logistic) else 0.0

    def gradients(self, scores: Array, label: Array, weight: Array | None = None) -> tuple[Array, Array]:
        if self.out.shape[1] != len(label):
            self.out = np.empty((2, len(label)))
        given = scores[0], label, np.empty(0) if weight is None else weight
        derive(TEAM.board, TEAM.parts(len(label), self.threads), (*given, self.steepness, self.out))
        return self.out[:1], self.out[1:]
