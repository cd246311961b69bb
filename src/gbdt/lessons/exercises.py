"""Checks the answers to the exercises in `examples/lessons`, and recognises the usual mistakes.

>>> check("1a", 5)
Right.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True, repr=False)
class Feedback:
    is_right: bool
    text: str

    def __bool__(self) -> bool:
        return self.is_right

    def __repr__(self) -> str:
        return self.text


class Exercise(NamedTuple):
    """If the answer is a function, it is judged by its results on `arguments`."""

    solution: Any
    hint: str
    mistakes: Sequence[tuple[Any, str]]
    arguments: Sequence[tuple[float, ...]] = ()
    has_order: bool = True


# fmt: off
EXERCISES = {
    "1a": Exercise(5, "Which constant has the least squared error?", [
        (3, "That is the median, which suits absolute error. Squared error wants the mean.")]),
    "1b": Exercise([1.25, 1.25, 2.75, 2.75], "After round 1 the residuals are -0.5 and 0.5. Add half of those.", [
        ([1, 1, 3, 3], "The second tree fits the residuals that are left, and is shrunk as well."),
        ([1.5, 1.5, 2.5, 2.5], "That is after one round. Do another.")]),
    "1c": Exercise(44, "Each round leaves 0.9 of the residual. When is 0.9 ** n below 0.01?", [
        (10, "Ten steps of 0.1 do not finish the job: each takes a tenth of what is left."),
        (43, "Close: 0.9 ** 43 is still just above 0.01.")]),
    "2a": Exercise(
        lambda GL, HL, GR, HR, l2: GL**2 / (HL + l2) + GR**2 / (HR + l2) - (GL + GR) ** 2 / (HL + HR + l2),
        "Each of the three scores is G ** 2 / (H + l2), and the parent's G and H are the children's sums.", [
        (lambda GL, HL, GR, HR, l2: (GL**2 / (HL + l2) + GR**2 / (HR + l2) - (GL + GR) ** 2 / (HL + HR + l2)) / 2,
         "That is the textbook's gain. LightGBM's has no 1/2."),
        (lambda GL, HL, GR, HR, l2: GL**2 / (HL + l2) + GR**2 / (HR + l2),
         "Subtract the parent's score. It is 0 for the four rows only because their G is 0.")],
        [(2, 2, -2, 2, 1), (5, 3, 1, 4, 0), (-3, 0.5, 7, 2, 2)]),
    "2b": Exercise(1, "Move G towards 0 by lambda_l1, then take -G / (H + lambda_l2).", [
        (-1, "A leaf steps against its gradient, so there is a minus sign."),
        (1.5, "lambda_l1 comes off the size of G first."), (2, "lambda_l1 moves G towards 0, not away.")]),
    "2c": Exercise(1, "Each row has g = 0.5 - y and h = 0.25. Sum each, then take -G / H.", [
        (0.25, "That divides by the number of rows. Divide by H."),
        (0.75, "That is the share of positives. A leaf holds a step in the raw score.")]),
    "3a": Exercise([0, 1, 3, 1], "Count the edges that are strictly below each value.", [
        ([0, 2, 3, 1], "A value that equals an edge belongs to the bin on its left.")]),
    "3b": Exercise([2, -1, 0], "Subtract the built child from the parent, bin by bin.", [
        ([-2, 1, 0], "The other way round: parent minus child."), ([4, -1, 8], "Subtract, rather than add.")]),
    "3c": Exercise(1400, "The root needs all its rows. After that, each split needs only its smaller child.", [
        (2700, "That builds both children from rows."), (400, "The root has to be built too.")]),
    "4a": Exercise("c", "After the first step, the popped leaf's two children join the others in the heap.", [
        ("a", "The new leaves compete too, and a child can gain more than its parent did."),
        ("b", "That one goes first. Which goes second?")]),
    "4b": Exercise([3, 7], "The most balanced tree doubles its leaves at each level. The least adds one.", [
        ([3, 8], "A chain of d splits has d + 1 leaves."), ([4, 7], "The root is at depth 0.")]),
    "5a": Exercise("right", "Add the missing rows to each side in turn, and compare the two gains.", [
        ("left", "The left side is larger, but that decides only when there are no missing rows to learn from.")]),
    "5b": Exercise(["b", "c", "a"], "Work out G / (H + cat_smooth) for each, and put the lowest first.", [
        (["c", "b", "a"], "That is by G / H. cat_smooth pulls the rare category towards 0."),
        (["a", "c", "b"], "Lowest first.")]),
    "5c": Exercise(511, (
        "Each category goes left or right. Neither side may be empty, and "
        "mirror images are the same."
    ), [
        (1022, "Swapping left and right gives the same split."), (9, "That is what is left once they are sorted.")]),
    "6a": Exercise(3, "Walk along, and stop after two rounds without a new lowest loss. Which round was the lowest?", [
        (6, "Training stops after round 5, so it never sees round 6."),
        (5, "That is where it stops. The model is cut back to its best round."), (2, "Rounds count from 1 here.")]),
    "6b": Exercise(12, "Three parameters each cap the leaves. Which cap is the lowest?", [
        (16, "max_depth allows 16, but are there enough rows for them?"),
        (100, "num_leaves is only one of the caps.")]),
    "6c": Exercise(0.2 / 3, "Each of the k hidden trees has its weight multiplied by k / (k + 1).", [
        (0.1 / 3, "That is the new tree's weight.")]),
    "7a": Exercise(4.5, "The drawn rows must stand for all the rows outside the top.", [
        (5, "They stand only for the rows outside the top, which are 90%, not 100%.")]),
    "7b": Exercise(["a", "c"], "Two features can share a column only if no row sets both.", [
        (["a", "b"], "Both are set in row 0."), (["b", "c"], "Both are set in row 3.")], has_order=False),
    "8a": Exercise(30, "The estimate is H of the side, times the node's rows, over H of the node.", [
        (8, "That is the true count. LightGBM's search never sees it.")]),
    "8b": Exercise("min_sum_hessian_in_leaf", "Replay the model, and look at the root's blocked_by.", [
        ("min_data_in_leaf", "There are plenty of rows. Look at how small the weights make H.")]),
}
# fmt: on


def check(name: str, answer: Any) -> Feedback:
    """Say whether the answer to an exercise is right, and give a hint if not."""
    if name not in EXERCISES:
        raise ValueError(f"there is no exercise {name!r}: they are {', '.join(EXERCISES)}")
    exercise = EXERCISES[name]

    def result(value: Any) -> Any:
        return [value(*each) for each in exercise.arguments] if callable(value) else value

    try:
        given = flat(result(answer))
    except Exception as error:
        return Feedback(False, f"Not yet. Your function raised {type(error).__name__}: {error}")
    if any(each is ... for each in given):
        return Feedback(False, "Replace ... with your answer.")
    if isinstance(answer, set | frozenset) and len(answer) > 1 and exercise.has_order:
        return Feedback(False, "Not yet. A set has no order: write a list.")
    if _equal(given, flat(result(exercise.solution)), exercise):
        return Feedback(True, "Right.")
    hints = (hint for mistake, hint in exercise.mistakes if _equal(given, flat(result(mistake)), exercise))
    return Feedback(False, f"Not yet. {next(hints, exercise.hint)}")


def flat(value: Any) -> list[Any]:
    """The numbers or words in an answer, whatever holds them."""
    if isinstance(value, np.ndarray):
        return value.ravel().tolist()
    if isinstance(value, str):
        return value.replace(",", " ").lower().split()
    return [each for item in value for each in flat(item)] if isinstance(value, Iterable) else [value]


def _equal(given: list[Any], expected: list[Any], exercise: Exercise) -> bool:
    """Words and whole numbers must match exactly, and other numbers to three digits."""
    kind = np.asarray(expected).dtype.kind
    if kind == "U":
        return given == expected if exercise.has_order else sorted(map(str, given)) == sorted(expected)
    try:
        values = np.array(given, np.float64)
    except TypeError, ValueError:
        return False
    return len(given) == len(expected) and np.allclose(values, expected, rtol=5e-3 if kind == "f" else 0, atol=1e-9)
