"""Twin of `Objective.gradients` for the two commonest losses. The others use NumPy on both engines."""

from functools import cache
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.fast.runtime.compiler import kernel
from gbdt.fast.runtime.threads import TEAM, in_parts, share
from gbdt.objectives import log_odds_against, logistic_derivatives, probability, squared_error_derivatives


@in_parts
def _exponents(part: int, parts: int, all_scores: Array, steepness: float, with_exp: bool, all_out: Array) -> None:
    start, end = share(len(all_scores), part, parts)
    scores = all_scores[start:end]
    out = all_out[start:end]
    for i in range(len(scores)):
        out[i] = log_odds_against(scores[i], steepness)
    for i in range(len(out) if with_exp else 0):
        out[i] = np.exp(out[i])


@kernel
def exponents(board: Array, parts: int, arguments: Any) -> None:
    _exponents(board, parts, arguments)


@cache
def has_numpys_exp() -> bool:
    """On many processors NumPy calls the C library's exp, as Numba does. Only then may threads share that work.

    Elsewhere NumPy has a quick one of its own, whose last bit differs for some numbers.
    """
    probe = np.linspace(-40, 40, 50_001)
    found = np.empty_like(probe)
    exponents(TEAM.board, 1, (probe, -1.0, True, found))
    return np.array_equal(found, np.exp(probe))


@in_parts
def _derive(part: int, parts: int, given: Array, label: Array, weight: Array, steepness: float, out: Array) -> None:
    """Squared error of the `given` scores if `steepness` is 0, and otherwise the logistic loss at the `given` odds.

    `weight` may be empty.
    """
    start, end = share(len(label), part, parts)
    given = given[start:end]
    label = label[start:end]
    weight = weight[start:end]
    gradients = out[0, start:end]
    hessians = out[1, start:end]
    if steepness:
        for i in range(len(label)):
            gradients[i], hessians[i] = logistic_derivatives(probability(given[i]), label[i], steepness)
    else:
        for i in range(len(label)):
            gradients[i], hessians[i] = squared_error_derivatives(given[i], label[i])
    for i in range(len(weight)):
        gradients[i] *= weight[i]
        hessians[i] *= weight[i]


@kernel
def derive(board: Array, parts: int, arguments: Any) -> None:
    _derive(board, parts, arguments)
