"""The six topics, and `worksheet`."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from gbdt.alerts import unknown
from gbdt.explain.render.document import Block, Table
from gbdt.explain.views.candidates import below_zero
from gbdt.explain.views.histograms import HistogramView
from gbdt.lessons.worksheets.sheet import Problem, Worksheet
from gbdt.lessons.worksheets.working import (
    GAIN_RULE,
    PLAIN_RULE,
    Unsuitable,
    across,
    candidate_table,
    fraction,
    fractions,
    gain_working,
    joined,
    on_gradients,
    only_best,
    require,
    stump_answer,
    trained,
    value_working,
)

type Random = np.random.RandomState  # whose draws NumPy never changes, so that a seed always gives the same sheet
THRESHOLDS = "Try a threshold midway between each two neighbouring values of x."
MAX_SEED = 2**32 - 1


def one_round(random: Random) -> Problem:
    x = np.arange(1, random.randint(5, 7))
    y = random.randint(0, 10, len(x))
    require(y.sum() % len(y) == 0)
    rate = fraction(random.choice([0.5, 0.25]))
    seen = trained({"x": x}, y, learning_rate=float(rate)).round(0)
    root = seen.trees[0].root
    columns = {"x": fractions(x), "y": fractions(y)}
    answer: dict[str, Any] = stump_answer(root) | {
        "start": fraction(seen.scores[0]),
        "gradients": fractions(seen.gradients),
        "predictions": fractions(seen.new_scores),
    }
    return Problem(
        columns | {"learning_rate": rate},
        answer,
        [
            f"Boost for one round, with a tree of two leaves and a learning rate of {rate}. The loss is "
            "(F - y)^2 / 2, where F is a row's prediction.",
            across(columns),
            f"{PLAIN_RULE} A leaf's value is -G / H. {THRESHOLDS}",
        ],
        [
            "Find the prediction that every row starts from, and each row's g and h.",
            "Find the best split and its gain.",
            "Find the two leaf values.",
            "Find each row's prediction after the round.",
        ],
        [
            [
                f"It is the mean of y, {answer['start']}. Then g = F - y, and h = 1.",
                across({"x": x, "g": answer["gradients"], "h": fractions(seen.hessians)}),
            ],
            ["The candidates are these.", *gain_working(root)],
            [f"They are {joined(answer['leaf_values'])}.", *value_working(root)],
            [
                f"Each is the start plus {rate} times its leaf's value.",
                across({"x": x, "prediction": answer["predictions"]}),
            ],
        ],
    )


def regularised_gain(random: Random) -> Problem:
    x = np.arange(1, 5)
    g = random.randint(-6, 7, 4)
    h = random.randint(1, 3, 4)
    penalties = {"lambda_l1": random.randint(1, 3), "lambda_l2": random.randint(1, 3)}
    root = on_gradients({"x": x}, g, h, **penalties).tree(0).root
    columns = {"x": fractions(x), "g": fractions(g), "h": fractions(h)}
    answer = stump_answer(root) | {"gains": fractions(root.candidates().gain)}
    return Problem(
        columns | {name: fraction(value) for name, value in penalties.items()},
        answer,
        [
            f"A leaf has these rows, with {' and '.join(f'{name} = {value}' for name, value in penalties.items())}.",
            across(columns),
            "G and H are the sums of g and h over some rows, and T(G) is G moved towards 0 by lambda_l1, but not past "
            f"it. The rows' value is -T(G) / (H + lambda_l2), and their score is T(G)^2 / (H + lambda_l2). {GAIN_RULE}",
        ],
        ["Find the gain of a split at x = 1.5, at 2.5 and at 3.5. Which is the best?", "Find its two leaf values."],
        [
            [
                f"The gains are {joined(answer['gains'])}.",
                *gain_working(root),
                *below_zero(root._context, answer["gains"]),
            ],
            [f"They are {joined(answer['leaf_values'])}.", *value_working(root)],
        ],
    )


def logistic(random: Random) -> Problem:
    n_rows = random.choice([4, 5, 6, 6, 8])
    x = np.sort(random.permutation(9)[:n_rows]) + 1
    y = random.randint(0, 2, n_rows)
    require(0 < y.sum() < n_rows)
    lambda_l2 = random.randint(0, 2)
    seen = trained({"x": x}, y, objective="binary", lambda_l2=lambda_l2).round(0)
    root = seen.trees[0].root
    columns = {"x": fractions(x), "y": fractions(y)}
    p = fraction(seen.predictions[0])
    answer = stump_answer(root)
    answer |= {"p": p, "gradients": fractions(seen.gradients), "hessians": fractions(seen.hessians)}
    return Problem(
        columns | {"lambda_l2": fraction(lambda_l2)},
        answer,
        [
            f"Grow a classifier's first tree, with two leaves and lambda_l2 = {lambda_l2}. The loss is the log-loss of "
            "p = 1 / (1 + e^-F), and every row starts at the raw score F whose p is the share of rows with y = 1.",
            across(columns),
            "G and H are the sums of g and h over some rows. Their value is -G / (H + lambda_l2), and their score is "
            f"G^2 / (H + lambda_l2). {GAIN_RULE} {THRESHOLDS}",
        ],
        [
            "Find p at the start, and each row's g and h.",
            "Find the best split and its gain.",
            "Find the two leaf values, before any learning rate. Are they steps in p, or in F?",
        ],
        [
            [
                f"It is {p}. Then g = p - y, and h = p (1 - p).",
                across({"x": x, "g": answer["gradients"], "h": answer["hessians"]}),
            ],
            ["The candidates are these.", *gain_working(root)],
            [f"They are {joined(answer['leaf_values'])}: steps in F, the log-odds.", *value_working(root)],
        ],
    )


def histograms(random: Random) -> Problem:
    n_rows = 8
    features = {"a": random.randint(0, 2, n_rows), "b": random.randint(0, 3, n_rows)}
    g = random.randint(-4, 5, n_rows)
    h = random.randint(1, 3, n_rows)
    require(features["a"].sum() in (2, 3, 5, 6) and len(set(features["b"])) == 3)
    step = on_gradients(features, g, h).by_hand().force("a", 0.5).step
    three = step.subtraction("b")
    columns = {name: fractions(values) for name, values in (features | {"g": g, "h": h}).items()}
    side = "left" if step.built is step.left else "right"

    def sums(histogram: HistogramView) -> dict[str, Any]:
        return {"G": fractions(histogram.G), "H": fractions(histogram.H), "count": fractions(histogram.count)}

    def shown(histogram: HistogramView) -> Table:
        return across({"b": range(3)} | sums(histogram))

    return Problem(
        columns,
        {"parent": sums(three.parent), "smaller": side, "built": sums(three.built), "sibling": sums(three.sibling)},
        [
            "A leaf has these rows. The features a and b are binned already, so their values are bin numbers.",
            across({"row": range(1, n_rows + 1)} | columns),
            "For each bin a histogram has G, the sum of g; H, the sum of h; and the count of rows.",
        ],
        [
            "Build the leaf's histogram of b.",
            "The leaf is split, and the rows with a = 0 go left. Which child is smaller? Build its histogram of b.",
            "Find the other child's histogram of b, without looking at its rows.",
        ],
        [
            ["Add each row to its bin.", shown(three.parent)],
            [f"The {side} one, with the rows {joined(step.built.rows + 1)}.", shown(three.built)],
            ["It is the parent minus the smaller child, bin by bin.", shown(three.sibling)],
        ],
    )


def missing_values(random: Random) -> Problem:
    x = np.array([1, 2, 3, 4, np.nan, np.nan])[random.permutation(6)]
    g = random.randint(-4, 5, 6)
    root = on_gradients({"x": x}, g, np.ones(6)).tree(0).root
    best = only_best(root)
    require(np.isfinite(best.threshold))
    columns = {"x": fractions(x), "g": fractions(g)}
    side = "left" if best.missing_left else "right"
    answer = stump_answer(root) | {"missing": side}
    value = fraction(getattr(root, side).value)
    return Problem(
        columns,
        answer,
        [
            "A leaf has these rows, each with h = 1. Two of them lack x.",
            across(columns),
            f"{PLAIN_RULE} A leaf's value is -G / H. {THRESHOLDS} Try each with the missing rows on the left, and "
            "with them on the right. One more candidate parts the missing rows from all the others.",
        ],
        [
            "Find the best split, the side that the missing rows take, and the gain.",
            "Find the two leaf values. Which does a new row get, if it lacks x?",
        ],
        [
            ["The candidates are these.", *gain_working(root)],
            [f"They are {joined(answer['leaf_values'])}. It goes {side}, and gets {value}.", *value_working(root)],
        ],
    )


def heap_order(random: Random) -> Problem:
    x = np.arange(1, 7)
    g = random.randint(-6, 7, 6)
    steps = on_gradients({"x": x}, g, np.ones(6), num_leaves=4).tree(0).steps
    require(len(steps) == 3)
    heaps = [step.heap for step in steps]
    require(len(heaps[1]) > 1 and len(heaps[2]) > 1)  # or there would be no choice to make
    working: list[list[Block]] = []
    met = set()
    for step, heap in zip(steps, heaps):
        gains = fractions(each.gain for each in heap)
        require(gains.count(gains[0]) == 1)
        blocks: list[Block] = [f"The split is {step.split.question}, and gains {gains[0]}."]
        rows = []
        for each, gain in zip(heap, gains):
            leaf = f"x = {joined(x[each.node.rows])}"
            rows.append([leaf, only_best(each.node).question, str(gain)])
            if leaf not in met:
                blocks += [f"The candidates of the leaf with {leaf}:", candidate_table(each.node)]
                met.add(leaf)
        if len(heap) > 1:
            blocks += ["So the heap holds:", Table.of(["leaf", "best split", "gain"], rows, marked=0)]
        working.append(blocks)
    columns = {"x": fractions(x), "g": fractions(g)}
    return Problem(
        columns,
        {
            "thresholds": fractions(step.split.threshold for step in steps),
            "gains": fractions(step.gain for step in steps),
        },
        [
            "Grow a tree of four leaves on these rows, each with h = 1. Every leaf waits in a heap with its best "
            "split, and the one that gains most is split next.",
            across(columns),
            f"{PLAIN_RULE} {THRESHOLDS}",
        ],
        [f"Find the {nth} split and its gain." for nth in ("first", "second", "third")],
        working,
    )


TOPICS: dict[str, tuple[str, Callable[[Random], Problem]]] = {
    "round": ("A round of boosting", one_round),
    "gain": ("Gain with regularisation", regularised_gain),
    "logistic": ("The logistic loss", logistic),
    "histograms": ("Histograms and subtraction", histograms),
    "missing": ("Missing values", missing_values),
    "heap": ("The order of the heap", heap_order),
}


def worksheet(topic: str, seed: int | None = None) -> Worksheet:
    """A pen-and-paper problem with its worked solution. The same seed gives the same sheet, and None a new one.

    `topic` is "round", "gain", "logistic", "histograms", "missing" or "heap".
    """
    if topic not in TOPICS:
        raise ValueError(f"{unknown('topic', topic, TOPICS)} The topics are {', '.join(TOPICS)}")
    if seed is None:
        seed = secrets.randbelow(10**6)
    if not isinstance(seed, int | np.integer) or not 0 <= seed <= MAX_SEED:
        raise ValueError(f"seed must be a whole number from 0 to {MAX_SEED:,}, not {seed!r}")
    title, draw = TOPICS[topic]
    random = np.random.RandomState(seed)
    while True:
        with suppress(Unsuitable):
            return Worksheet(topic, int(seed), title, draw(random))
