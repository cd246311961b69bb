"""One prediction, from the start score through each tree to the answer."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gbdt.arrays import Array
from gbdt.booster import by_row
from gbdt.compat.links import link
from gbdt.explain.render.document import Block, Picture, Table, Title
from gbdt.explain.render.scene import BLUE, GREEN, GREY, INK, ORANGE, Dots, Line, Panel, Scene
from gbdt.explain.render.view import PictureView
from gbdt.explain.words import Words, count_of, number, signed
from gbdt.objectives import Logistic, Objective, Softmax
from gbdt.prediction.model import Model
from gbdt.techniques.losses import OBJECTIVES, LogLink
from gbdt.tree import Tree

LINKS = {
    Logistic: "the probability 1 / (1 + e^-F)",
    Softmax: "by softmax over all classes the probability",
    LogLink: "e^F",
}


@dataclass(frozen=True, repr=False)
class Waterfall(PictureView):
    """`start + contributions.sum()` is `raw_score`, and the link function makes that the `prediction`.

    With several classes these are for `class_index`, and `predictions` has every class.
    """

    title: str
    start: float
    contributions: Array
    raw_score: float
    prediction: float
    predictions: Array
    class_index: int
    leaves: list[int]
    remarks: list[Block]
    _row: Array
    _trees: list[Tree]
    _words: Words
    _link: str

    @classmethod
    def of(
        cls,
        model: Model,
        words: Words,
        row: Array,
        title: str,
        starts: Array,
        class_index: int | None,
        remarks: list[Block],
    ) -> Waterfall:
        trees = model.sliced(model.rounds()).trees
        size = model.num_class
        leaves = [~tree.path(row)[-1] for tree in trees]
        values = np.array([tree.leaf_value[leaf] for tree, leaf in zip(trees, leaves)]).reshape(-1, size)
        raw = values.cumsum(axis=0)[-1] if trees else np.zeros(size)
        predictions = link(model.objective)(by_row(model.averaged(raw[:, None], len(values)))).ravel()
        k = int(predictions.argmax()) if class_index is None else range(size)[class_index]
        values[:1] -= starts
        return cls(
            title, float(starts[k]), values[:, k], float(raw[k]), float(predictions[k]), predictions, k,
            leaves[k::size], remarks, row, trees[k::size], words, _link_in_words(model, len(values)),
        )  # fmt: skip

    def path(self, round_index: int) -> list[str]:
        """Each question that the row met in one tree, as it was answered."""
        tree = self._trees[round_index]
        words = self._words
        steps = []
        nodes = tree.path(self._row)
        for k, following in pairwise(nodes):
            f = int(tree.feature[k])
            left = following == tree.left[k]
            question = words.question(f, tree.threshold[k], tree.categories.get(k))
            steps.append(f"{question}? {'yes' if left else 'no'} ({words.value(f, self._row[f])})")
        return steps

    @property
    def paths(self) -> list[list[str]]:
        return [self.path(i) for i in range(len(self._trees))]

    def blocks(self) -> list[Block]:
        running = self.start + self.contributions.cumsum()
        several = len(self.predictions) > 1
        text = (
            f"The start score {number(self.start, 6)}, plus {number(self.raw_score - self.start, 6)} from "
            f"{count_of(len(running), 'tree')}, is the raw score F = {number(self.raw_score, 6)}"
        )
        if self.prediction != self.raw_score:
            text += f", which gives {self._link} = {number(self.prediction, 6)}"
        if several:
            text += f". All classes: {', '.join(number(each, 4) for each in self.predictions[:12])}"

        title = f"{self.title}, class {self.class_index}" if several else self.title

        def row(i: int) -> list[str]:
            return [
                str(i),
                str(self.leaves[i]),
                signed(self.contributions[i]),
                number(running[i], 6),
                "; ".join(self.path(i)),
            ]

        return [
            Title(f"{title}: prediction {number(self.prediction, 6)}"),
            *self.remarks,
            text + ".",
            Picture(self.draw, "A waterfall of the raw score, tree by tree"),
            Table(
                ["round", "leaf", "adds", "F", "path, with the row's values in brackets"], len(running), row, most=12
            ),
        ]

    def draw(self) -> Scene:
        scene = Scene(720, 270)
        n = len(self.contributions)
        running = np.append(self.start, self.start + self.contributions.cumsum())
        panel = Panel(scene, (70, 24, 630, 180), [-1.6, n + 0.6], running, "raw score F")
        xs = np.arange(n + 1) - 1.0
        scene.add(Line(panel.points(np.column_stack([xs, xs + 1]).ravel(), running.repeat(2)), GREY))
        for mask, color in (self.contributions > 0, ORANGE), (self.contributions < 0, BLUE):
            if n <= 1000:
                panel.bars(np.arange(n)[mask], running[1:][mask], color, running[:-1][mask])
        scene.add(Dots(panel.points([-1], running[:1]), INK, 4.5), Dots(panel.points([n], running[-1:]), GREEN, 4.5))
        panel.x_axis(
            "round",
            [(i, str(i)) for i in range(0, n, 1 if n <= 20 else 10 ** len(str(n // 21)) // (2 if n <= 100 else 1))],
        )
        ends = [(f"start {number(self.start)}", INK, "dot"), (f"end {number(self.raw_score)}", GREEN, "dot")]
        scene.legend(70, 256, [ends[0], ("tree raises F", ORANGE, "box"), ("tree lowers F", BLUE, "box"), ends[1]])
        return scene


def _link_in_words(model: Model, n_rounds: int) -> str:
    name, *options = model.objective.split(" ")
    score = f"(F / {n_rounds})" if model.average_output else "F"  # a random forest takes the mean of its trees
    steepness = next((option[8:] for option in options if option.startswith("sigmoid:")), "1")
    score = score if steepness == "1" else f"({steepness} * {score})"
    kind = OBJECTIVES.get(name, Objective)
    otherwise = "the prediction" if options or score == "F" else "F"
    return next((text for base, text in LINKS.items() if issubclass(kind, base)), otherwise).replace("F", score)
