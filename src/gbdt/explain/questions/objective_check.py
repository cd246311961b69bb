"""`check_objective`: are a gradient and a Hessian really the derivatives of their loss?"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.explain.render.document import Block, Note, Table, Title
from gbdt.explain.render.view import View
from gbdt.explain.words import number

STEP = 1e-5
TOLERANCE = 1e-4
LABEL_NAMES = ("y", "y_true", "label", "labels")


@dataclass(frozen=True, repr=False)
class ObjectiveCheck(View):
    """True if every check passed. `problems` says in words what did not."""

    problems: list[str]
    columns: dict[str, Array]
    worst_row: int
    loss_checked: bool

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok

    def blocks(self) -> list[Block]:
        passed = "g is the slope of the loss, and h is the slope of g."
        if not self.loss_checked:
            passed = "h is the slope of g. Pass loss= to check that g is the slope of your loss, too."
        values = list(self.columns.values())
        return [
            Title(f"Objective check: {'passed' if self.ok else 'failed'}"),
            *(map(Note, self.problems) if self.problems else [passed]),
            Table(
                list(self.columns),
                len(values[0]),
                lambda i: [number(each[i]) for each in values],
                None if self.ok else self.worst_row,
                6,
            ),
        ]


def check_objective(
    objective: Callable[..., Any],
    loss: Callable[..., Any] | None,
    label: Any,
    scores: Any,
    dataset: Callable[[Array], Any],
) -> ObjectiveCheck:
    """See `gbdt.check_objective`. `dataset` wraps the labels for a function that needs a Dataset."""
    random = np.random.default_rng(0)
    label = np.arange(40.0) % 2 if label is None else np.asarray(label, np.float64)
    scores = random.uniform(-2, 2, len(label)) if scores is None else np.asarray(scores, np.float64)
    if len(scores) != len(label):
        raise ValueError(f"there are {len(label)} labels but {len(scores)} scores")

    def results(at: Array) -> list[Any]:
        """g, h, and the loss if there is one."""
        found = list(_call(objective, at, label, dataset))
        if loss:
            found.append(_call(loss, at, label, dataset))
        if len(found) > 1 and np.isscalar(found[1]):
            found[1] = np.full(at.shape, found[1])
        if len(found) not in (2, 3) or any(np.shape(each) != scores.shape for each in found[:2]):
            raise ValueError(f"the objective must return gradients and Hessians, each of shape {scores.shape}")
        return [np.asarray(each, np.float64) for each in found]

    g, h, *has_loss = results(scores)
    slope_of_g = np.empty_like(scores)
    slope_of_loss = np.empty_like(scores)
    one_by_one = bool(has_loss) and has_loss[0].ndim == 0  # a total, so each row must move alone
    for where in np.ndindex(scores.shape) if one_by_one else [(slice(None), *k) for k in np.ndindex(scores.shape[1:])]:
        move = np.zeros_like(scores)
        move[where] = STEP * np.maximum(1, np.abs(scores[where]))
        up = results(scores + move)
        down = results(scores - move)
        slope_of_g[where] = (up[0] - down[0])[where] / (2 * move[where])
        if has_loss:
            slope_of_loss[where] = (up[2] - down[2]) / (2 * move[where])

    checks = ([("gradient g", g, "the loss", slope_of_loss)] if has_loss else []) + [("Hessian h", h, "g", slope_of_g)]
    problems = list[str]()
    worst = 0
    for name, given, source, expected in reversed(checks):
        error = np.nan_to_num(
            np.abs(given - expected) / (np.abs(expected) + np.abs(expected).mean() + 1e-6), nan=np.inf
        ).ravel()
        if error.max() > TOLERANCE:
            worst = int(error.argmax())
            problems.insert(
                0, f"The {name} is not the slope of {source}: {_hint(given.ravel(), expected.ravel(), worst)}"
            )
    if (h < -1e-12).any():
        problems.append(
            "Some Hessians are negative. A leaf whose H is negative would step uphill, so such splits are refused."
        )
    columns = {"y": label.repeat(scores[0].size), "F": scores, "g": g} | (
        {"slope of loss": slope_of_loss} if has_loss else {}
    )
    columns |= {"h": h, "slope of g": slope_of_g}
    return ObjectiveCheck(problems, {name: values.ravel() for name, values in columns.items()}, worst, bool(has_loss))


def _call(function: Callable[..., Any], scores: Array, label: Array, dataset: Callable[[Array], Any]) -> Any:
    """As the `gradients` part is called, unless the function turns out to follow LightGBM or the estimators."""
    first, second = [*inspect.signature(function).parameters, "", ""][:2]
    labels = label.copy()
    if first in LABEL_NAMES and second not in LABEL_NAMES:
        return function(labels, scores.copy())
    try:
        return function(scores.copy(), labels)
    except AttributeError as error:
        if error.obj is not labels:
            raise
    return function(scores.copy(), dataset(label))


def _hint(given: Array, expected: Array, worst: int) -> str:
    if np.allclose(expected, 0, atol=1e-7):
        return "that slope is 0 everywhere. A constant stand-in is usual for such a loss, and acts as a step size."
    factor = float(given @ expected / (expected @ expected))
    if np.allclose(given, factor * expected, rtol=1e-3, atol=1e-7):
        return (
            "its sign is the wrong way round."
            if abs(factor + 1) < 1e-3
            else f"it is {number(factor, 3)} times that in every row."
        )
    return f"in the marked row it is {number(given[worst])}, and finite differences give {number(expected[worst])}."
