"""One round of boosting: the scores that it began with, their gradients, the rows that it used, and what it changed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gbdt import metrics
from gbdt.arrays import Array
from gbdt.booster import by_row
from gbdt.explain.render.document import Block, Note, Picture, Table, Title
from gbdt.explain.render.scene import BLUE, GREEN, GREY, ORANGE, Dots, Line, Panel, Scene, shortened
from gbdt.explain.render.view import PictureView
from gbdt.explain.replay.context import raw_column
from gbdt.explain.replay.regrow import Replayed
from gbdt.explain.trees import TreeView
from gbdt.explain.words import Words, count_of, listed, number
from gbdt.objectives import Logistic, Softmax
from gbdt.techniques.wrapped import innermost

MOST_DOTS = 400


@dataclass(frozen=True, repr=False)
class RoundView(PictureView):
    """Arrays are (rows,), or (rows, classes).

    `gradients` and `hessians` include the rows' own weights, but not `sample_weights`, which GOSS gives to
    `sample_rows`. Under DART, `scores` are without the `dropped` rounds. If LightGBM's own random draw
    decided the round, `unknown` says so, and the sample is None.
    """

    index: int
    label: Array
    scores: Array
    gradients: Array
    hessians: Array
    new_scores: Array
    sample_rows: Array | None
    sample_weights: Array | None
    dropped: list[int]
    metric: str | None
    loss_before: float | None
    loss_after: float | None
    unknown: str
    _trees: list[TreeView]
    _words: Words
    _replayed: Replayed

    @classmethod
    def of(cls, replayed: Replayed, words: Words) -> RoundView:
        params, train, _, _, unknown = replayed.setting
        label = train.targets.label
        sample = replayed.sample
        rows = None
        weights = None
        if sample is not None:
            rows = np.arange(len(label)) if sample.rows is None else sample.rows
            weights = sample.pick(np.ones(len(label)))
        metric = metrics.own_metric(params.objective)

        def loss(scores: Array) -> float | None:
            if metric == "none":
                return None
            predictions = replayed.objective.transform(by_row(scores)).T
            return metrics.evaluate(metric, predictions, label, train.targets.weight, params)

        return cls(
            replayed.round_index, label, by_row(replayed.before), by_row(replayed.gradients), by_row(replayed.hessians),
            by_row(replayed.after), rows, weights, replayed.dropped, None if metric == "none" else metric,
            loss(replayed.before), loss(replayed.after), unknown, [TreeView(tree) for tree in replayed.trees], words,
            replayed,
        )  # fmt: skip

    @property
    def _weighted(self) -> bool:
        """A function in LightGBM's convention applies any weights itself."""
        setting = self._replayed.setting
        return setting.train.targets.weight is not None and not callable(setting.own.objective)

    @property
    def predictions(self) -> Array:
        """The `scores` after the link: for a classifier, the probabilities p."""
        return self._replayed.objective.transform(self.scores)

    def _key(self) -> str:
        """What the table's letters mean."""
        _, _, own, *_ = self._replayed.setting
        if own.objective is not None or "gradients" in own.parts:
            return "F is the raw score. g and h come from your own function."
        stand_in = getattr(innermost(self._replayed.objective), "stand_in", "h is the second derivative.")
        return f"F is the raw score, and g is the derivative of the loss with respect to F. {stand_in}"

    @property
    def trees(self) -> list[TreeView]:
        """One for each class."""
        if self.unknown:
            raise ValueError(f"the trees of round {self.index} cannot be replayed: {self.unknown}")
        return self._trees

    def fit(self, feature: int | str | None = None, class_index: int = 0) -> Fit:
        """Along one feature, by default the first that was split on: the fit, and the residuals under the new tree."""
        tree = self._trees[class_index] if self._trees else None
        index = (
            self._words.index(feature) if feature is not None else tree.root.split.feature if tree and tree.steps else 0
        )

        def pick(values: Array) -> Array:
            return values.reshape(len(values), -1)[:, class_index]

        replayed = self._replayed
        before = pick(replayed.objective.transform(self.scores))
        after = pick(replayed.objective.transform(self.new_scores))
        g = pick(self.gradients)
        h = pick(self.hessians)
        with np.errstate(all="ignore"):
            residuals = np.where(h > 0, -g / h, np.nan)
        is_class = self.scores.ndim == 2
        title = f"Round {self.index}" + (f", class {class_index}" if is_class else "")
        label = (self.label == class_index).astype(np.float64) if is_class else self.label
        column = raw_column(replayed.setting.train.matrix(), index)
        return Fit(title, index, column, label, before, after, residuals, replayed.added[class_index], self._words)

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [Title(f"Round {self.index}")]
        if self.unknown:
            blocks.append(
                Note(f"Its trees cannot be replayed: {self.unknown}. The numbers below do not depend on that.")
            )
        if self.loss_before is not None and self.loss_after is not None:
            blocks.append(
                f"Training {self.metric}: {number(self.loss_before, 6)} before, {number(self.loss_after, 6)} after."
            )
        if self.dropped:
            blocks.append(
                f"DART dropped {'round' if len(self.dropped) == 1 else 'rounds'} "
                f"{listed([str(i) for i in self.dropped], 20)}. F and the loss before are without those trees."
            )
        n_rows = len(self.label)
        weight = None
        if self.sample_rows is not None and self.sample_weights is not None and len(self.sample_rows) < n_rows:
            weight = np.zeros(n_rows)
            weight[self.sample_rows] = self.sample_weights
            scaled = int((weight > 1).sum())
            extra = (
                f" GOSS drew {scaled:,} of them at random, and multiplies their g and h by {number(weight.max())}."
                if scaled
                else ""
            )
            blocks.append(f"The trees learn from {len(self.sample_rows):,} of the {count_of(n_rows, 'row')}.{extra}")
        has_p = isinstance(innermost(self._replayed.objective), Logistic | Softmax)
        arrays = {
            "F": self.scores,
            **({"p": self.predictions} if has_p else {}),
            "g": self.gradients,
            "h": self.hessians,
        }
        columns = arrays | {"F after": self.new_scores} if self.scores.ndim == 1 else {}
        for k in range(min(self.scores.shape[1], 4)) if self.scores.ndim == 2 else ():
            columns |= {f"{name} [{k}]": values[:, k] for name, values in arrays.items()}

        def row(i: int) -> list[str]:
            used = [] if weight is None else [f"x {number(weight[i])}" if weight[i] else "left out"]
            return [str(i), number(self.label[i]), *(number(values[i]) for values in columns.values()), *used]

        blocks.append(
            self._key()
            + (" p is the probability that F gives." if has_p else "")
            + (" g and h are multiplied by the row's weight." if self._weighted else "")
            + (" [k] is the class; the first four are shown." if self.scores.size > 4 * n_rows else "")
        )
        blocks.append(Table(["row", "y", *columns, *(["sample"] if weight is not None else [])], n_rows, row, most=9))
        return [*blocks, self.fit().picture()]


@dataclass(frozen=True, repr=False)
class Fit(PictureView):
    """By row: the feature `x`, the `label`, the prediction `before` and `after`, -g/h, and the new `tree`'s value."""

    title: str
    feature: int
    x: Array
    label: Array
    before: Array
    after: Array
    residuals: Array
    tree: Array
    words: Words

    def picture(self) -> Picture:
        return Picture(self.draw, f"The fit and the residuals along {self.words.names[self.feature]}")

    def blocks(self) -> list[Block]:
        name = self.words.names[self.feature]
        order = self.x.argsort(kind="stable")
        columns = [self.label, self.before, self.after, self.residuals, self.tree]

        def row(i: int) -> list[str]:
            return [self.words.value(self.feature, self.x[order[i]]), *(number(each[order[i]]) for each in columns)]

        header = [name, "y", "prediction before", "prediction after", "residual -g/h", "new tree"]
        return [Title(f"{self.title}, along {name}"), self.picture(), Table(header, len(order), row, most=9)]

    def draw(self) -> Scene:
        scene = Scene(900, 290)
        rows = np.isfinite(self.x).nonzero()[0]
        rows = rows[self.x[rows].argsort(kind="stable")]
        rows = rows[:: len(rows) // MOST_DOTS + 1]
        x = self.x[rows]
        name = shortened(self.words.names[self.feature], 40)
        span = np.ptp(x) / 20 if len(x) else 0
        xs = [*x[:1] - span, *x[-1:] + span]
        radius = 4 if len(x) < 30 else 2
        series = [
            (
                f"{self.title}: the fit",
                [(self.label, GREY, "label"), (self.before, ORANGE, "before"), (self.after, BLUE, "after")],
            ),
            (
                "What the new tree is fitted to",
                [(self.residuals, GREY, "residual -g/h"), (self.tree, GREEN, "new tree, before shrinkage")],
            ),
        ]
        for i, (title, curves) in enumerate(series):
            panel = Panel(
                scene, (64 + 450 * i, 24, 370, 200), xs, np.concatenate([each[0][rows] for each in curves]), title
            )
            legend = []
            for j, (values, color, text) in enumerate(curves):
                ys = values[rows]
                # A curve is honest only where the feature alone decides the value.
                as_line = j > 0 and len(self.words.names) == 1 and len(x) > 1
                scene.add(
                    _steps(panel, x, ys, color, j == 1 and i == 0)
                    if as_line
                    else Dots(panel.points(x, ys), "#a8a8a8" if j == 0 else color, radius)
                )
                legend.append(
                    (
                        text,
                        "#a8a8a8" if j == 0 else color,
                        ("dash" if j == 1 and i == 0 else "line") if as_line else "dot",
                    )
                )
            named = self.feature in self.words.levels or self.feature in self.words.schema.times
            marks = np.unique(x)[:: len(np.unique(x)) // 30 + 1]
            panel.x_axis(
                name, [(v, shortened(self.words.value(self.feature, v), 16)) for v in marks] if named else None
            )
            scene.legend(panel.left, 276, legend)
        return scene


def _steps(panel: Panel, x: Array, y: Any, color: str, dashed: bool) -> Line:
    edges = np.concatenate([[-np.inf], x[:-1] / 2 + x[1:] / 2, [np.inf]])
    return Line(panel.points(edges.repeat(2)[1:-1], y.repeat(2)), color, 2, dashed)
