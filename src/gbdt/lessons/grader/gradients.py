"""Grading `gradients`, against any objective."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.compat.parameters import canonical
from gbdt.lessons.grader.task import (
    Arguments,
    Entries,
    Function,
    Results,
    Task,
    Trial,
    close,
    entries,
    numbers,
    seeded,
    several,
)
from gbdt.objectives import Logistic, Objective, Softmax
from gbdt.techniques.losses import OBJECTIVES, CrossEntropy, Gamma, LogLink, Poisson

N_CLASSES = 3


class Gradients(Task):
    signature = "(scores, label)"
    returns = "(g, h), two arrays in the shape of the scores"

    def __init__(self, objective: Any = "regression") -> None:
        objective = canonical({"objective": objective})["objective"]
        if isinstance(objective, str) and objective in OBJECTIVES:
            objective = OBJECTIVES[objective]()
        if not isinstance(objective, Objective):
            raise ValueError(f"objective must be an Objective or one of {', '.join(OBJECTIVES)}, not {objective!r}")
        self.objective = objective
        self.classes: tuple[int, ...] = ()
        if isinstance(objective, Softmax) or objective.params.num_class > 1:
            self.classes = (objective.params.num_class if objective.params.num_class > 1 else N_CLASSES,)

    def labels(self, random: np.random.RandomState, n_rows: int) -> Array:
        if self.classes:
            return random.permutation(n_rows) % self.classes[0] * 1.0
        if isinstance(self.objective, CrossEntropy):
            return random.randint(0, 5, n_rows) / 4
        if isinstance(self.objective, Logistic):
            return random.permutation(n_rows) % 2 * 1.0
        lowest = 1 if isinstance(self.objective, Gamma) else 0 if isinstance(self.objective, LogLink) else -3
        return random.randint(lowest, 6, n_rows) * 1.0

    def case(self, n_rows: int, spread: float) -> Arguments:
        """No score equals its label, where a loss may have a kink."""
        random = seeded(n_rows)
        scores = (random.uniform(-spread, spread, (n_rows, *self.classes)) * 2).round() / 2 + 0.25
        return {"scores": scores, "label": self.labels(random, n_rows)}

    def trials(self) -> list[Trial]:
        four = self.case(4, 2)
        if not self.classes and type(self.objective).transform is Objective.transform:
            four = {"scores": np.full(4, 2.0), "label": np.array([1.0, 1.0, 3.0, 3.0])}
        hint = "g is the slope of the loss in the raw score F, and h is the slope of g, or what stands in for it."
        return [
            Trial("four rows", hint, [four, self.case(5, 2)]),
            Trial("scores of both signs", hint, [self.case(n, 3) for n in (4, 12, 40)]),
            Trial("one row", "One row still gives two arrays.", [self.case(1, 2)]),
            Trial("scores far from the labels", hint, [self.case(n, 9) for n in (4, 12)]),
        ]

    def solution(self, scores: Array, label: Array) -> Any:
        return self.objective.gradients(scores, label)

    def textbook(self, scores: Array, label: Array) -> Any:
        """Two of the library's Hessians are the true one times a constant. The true one is right too."""
        g, h = self.solution(scores, label)
        if isinstance(self.objective, Poisson):
            return g, h / np.exp(self.objective.params.poisson_max_delta_step)
        if isinstance(self.objective, Softmax):
            return g, h * (1 - 1 / scores.shape[1])
        return g, h

    def is_right(self, got: Any, arguments: Arguments) -> bool:
        return any(self.matches(got, model, arguments) for model in (self.solution, self.textbook))

    def read(self, result: Any, arguments: Arguments) -> Entries:
        shape = arguments["scores"].shape
        g, h = several(result, ("g", "h"))
        h = np.full(shape, h) if np.isscalar(h) else h
        return entries("g", numbers(g, "g", shape)) | entries("h", numbers(h, "h", shape))

    def mistakes(self) -> Mapping[str, Function]:
        def changed(change: Function) -> Function:
            return lambda F, y: change(*self.textbook(F, y), F)

        def unlinked(F: Array, y: Array) -> Any:
            return (F.T - y).T, F * (1 - F)

        def mirrored(F: Array, y: Array) -> Any:
            return self.textbook(-F, y)

        return {
            "The sign of g is wrong. That is the residual, which points downhill; the gradient points uphill.":
                changed(lambda g, h, F: (-g, h)),
            "g and h are the wrong way round: return (g, h).": changed(lambda g, h, F: (h, g)),
            "Both are twice too large. The loss has a factor of 1/2, which cancels the 2 of the square.":
                changed(lambda g, h, F: (2 * g, 2 * h)),
            "g is twice too large. The loss has a factor of 1/2, which cancels the 2 of the square.":
                changed(lambda g, h, F: (2 * g, h)),
            "g is half its size. The loss's factor of 1/2 cancels when you differentiate.":
                changed(lambda g, h, F: (g / 2, h)),
            "g has lost its sign, which says which way to move.": changed(lambda g, h, F: (abs(g), h)),
            "That is the loss, not its derivative.": changed(lambda g, h, F: (g * g / 2, h)),
            "g is divided by the number of rows. Each row has its own derivatives, not a share of the mean loss's.":
                changed(lambda g, h, F: (g / len(F), h)),
            "Both are divided by the number of rows. Each row has its own derivatives, not a share of the mean "
            "loss's.":
                changed(lambda g, h, F: (g / len(F), h / len(F))),
            "The sign of the Hessian h is wrong: a loss curves upwards.": changed(lambda g, h, F: (g, -h)),
            "g is right, but a Hessian of 1 only counts rows. For this loss it depends on the score.":
                changed(lambda g, h, F: (g, 1.0)),
            "The scores are raw scores. Turn them into probabilities first.": unlinked,
            "The arguments are the wrong way round: the scores come first, and then the labels.":
                lambda F, y: self.textbook(F, y) if self.classes else self.textbook(y, F),
            "The sign in the exponent is wrong: a higher score must give a higher prediction.": mirrored,
        }  # fmt: skip

    def advice(self, results: Results, trial: Trial, everything: Results) -> str:
        advice = super().advice(results, trial, everything)
        if advice != trial.hint:
            return advice
        for got, arguments in results:
            g = entries("g", self.solution(*arguments.values())[0])
            if not close([got[label] for label in g], list(g.values())):
                return f"The gradient g is wrong. {advice}"
        return f"g is right, but the Hessian h is not. {advice}"
