"""The three ways to bring a loss of your own: the `gradients` part, an `Objective`, and LightGBM's function."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.objectives import Objective, weighted
from gbdt.params import Params
from gbdt.techniques.wrapped import Wrapped
from gbdt.training.parts import OwnGradients


class WithOwnGradients(Wrapped):
    """The start score, the link and the last word on leaves stay the inner objective's."""

    def __init__(self, inner: Objective, part: OwnGradients) -> None:
        super().__init__(inner)
        self.part = part

    def gradients(self, scores: Array, label: Array, weight: Array | None = None) -> tuple[Array, Array]:
        gradients, hessians = self.part(scores, label)
        check_curvature(scores, gradients, hessians, f"the part {self.part.name!r}")
        return weighted(gradients, weight), weighted(hessians, weight)


class CheckedObjective(WithOwnGradients):
    """A user's subclass of `Objective`, whose methods get copies, and whose results are checked."""

    def __init__(self, inner: Objective) -> None:
        super().__init__(inner, OwnGradients("objective", inner.gradients))

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        start = self.part.numbers(self.inner.start_score(*copies(label, weight)), "the start score", None)
        return self.part.numbers(start.ravel(), "one start score for each class", (self.params.num_class,))

    def transform(self, scores: Array) -> Array:
        return self.inner.transform(scores.copy())

    def leaf_values(
        self, values: Array, leaves: list[Array], scores: Array, label: Array, weight: Array | None
    ) -> Array:
        result = self.inner.leaf_values(values.copy(), copies(*leaves), *copies(scores, label, weight))
        return self.part.numbers(result, "the leaf values", values.shape)


def copies(*arrays: Array | None) -> list[Any]:
    return [None if each is None else each.copy() for each in arrays]


class Custom(Objective):
    """A function of the scores alone, bound to its Dataset. It starts from 0, and applies any weights itself."""

    def __init__(self, params: Params, function: Callable[[Array], Any] | None) -> None:
        super().__init__(params)
        self.function = function

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        return np.zeros(self.params.num_class)

    def gradients(self, scores: Array, label: Array, weight: Array | None = None) -> tuple[Array, Array]:
        assert self.function is not None
        gradients, hessians = read_derivatives(self.function(scores.copy()), scores.shape)
        if not self.params.mimic_losses:
            check_curvature(scores, gradients, hessians, "the objective function")
        return gradients, hessians


def check_curvature(scores: Array, gradients: Array, hessians: Array, source: str) -> None:
    is_solved = scores.any() and not gradients.any()  # a hinge is flat once every row is past it
    if (hessians <= 0).all() and not is_solved:
        raise ValueError(
            f"{source} returned no Hessian above 0, so no leaf has a value -G / H. "
            "If the loss has no curvature, return Hessians of 1"
        )


def read_derivatives(result: Any, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """What an objective in LightGBM's convention returned for scores of this shape, as two new arrays of that shape."""
    if not hasattr(result, "__len__") or len(result) != 2:
        raise ValueError("the objective function must return two arrays: gradients and Hessians")
    n_rows = shape[0]
    size = math.prod(shape)
    arrays = []
    for each in result:
        values = np.asarray(each, np.float64)
        if values.shape not in ((n_rows, size // n_rows), (size,)):  # flat means class by class
            raise ValueError(
                f"the objective function returned gradients or Hessians of shape {values.shape}, "
                f"but the scores have shape {shape}"
            )
        arrays.append(np.array(values.T.reshape(shape[::-1]), order="C").T)
    return arrays[0], arrays[1]
