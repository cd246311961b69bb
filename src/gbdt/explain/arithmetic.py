"""A node's arithmetic, written out: the formula, the numbers put in, and the result that the real functions gave."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gbdt.explain.context import Context, OwnGain
from gbdt.explain.render.document import Block, Lines, Picture, PictureView, Title
from gbdt.explain.render.scene import BLUE, GREEN, RED, Dots, Line, Panel, Scene
from gbdt.explain.words import count_of, exact
from gbdt.params import Params
from gbdt.split import Node, Sums, leaf_score, leaf_value, soft_threshold
from gbdt.techniques.constraints import Constrained, capped_value, score_at, smoothed_value


def term(value: float) -> str:
    """A number that can stand inside a formula."""
    text = exact(value)
    return f"({text})" if value < 0 or "/" in text else text


def equation(name: str, *sides: str) -> list[str]:
    sides = tuple(dict.fromkeys(sides))
    if len(line := " = ".join([name, *sides])) <= 96:
        return [line]
    return [f"{name if i == 0 else ' ' * len(name)} = {side}" for i, side in enumerate(sides)]


@dataclass(frozen=True, repr=False)
class Arithmetic(PictureView):
    """`value` is before shrinkage and `output` after it. `gain` is on LightGBM's scale, twice the textbook's."""

    title: str
    context: Context
    node: Node
    children: tuple[Node, Node] | None
    value: float
    output: float
    shrinkage: float
    start: float
    remarks: list[Block]
    final_weight: float | None = None  # under DART, after later rounds have reweighted the tree

    @property
    def gain(self) -> float | None:
        return self.node.split.gain if self.children else None

    @property
    def textbook_gain(self) -> float | None:
        return None if self.gain is None else self.gain / 2

    @property
    def is_clipped(self) -> bool:
        return self.context.is_clipped(self.node, self.value)

    @property
    def params(self) -> Params:
        """A child of a sorted categorical split has `cat_l2` in its λ2."""
        return self.node.parent.split.criterion.params if self.node.parent else self.context.params

    def blocks(self) -> list[Block]:
        node = self.node
        blocks: list[Block] = [
            Title(f"{self.title}: the arithmetic"),
            *self.remarks,
            f"Summed over its {count_of(node.count, 'row')}, the gradients give G = {exact(node.G)} and "
            f"the Hessians H = {exact(node.H)}.",
            Lines(self.value_lines()),
            Picture(self.draw, "The change in loss for each value of the leaf: a parabola, lowest at w*"),
        ]
        if self.children:
            question = self.context.words.question(node.split.feature, node.split.threshold, node.split.categories)
            return [*blocks, f"Its split, {question}:", Lines(self.gain_lines(*self.children))]
        if node.parent is None:
            return [
                *blocks,
                f"A tree without a split adds nothing but the start score, so its output is {exact(self.output)}.",
            ]
        return [*blocks, *self.output_blocks()]

    def value_lines(self) -> list[str]:
        node, params = self.node, self.params
        if not node.H + params.lambda_l2 > 0:
            return ["H + lambda_l2 is not positive, so the parabola has no lowest point, and w = 0"]
        T, G, lines = soft_threshold(node.G, params.lambda_l1), "T(G)" if params.lambda_l1 else "G", []
        if params.lambda_l1:
            lines += equation(
                G,
                "sign(G) * max(|G| - lambda_l1, 0)",
                f"{int(np.sign(node.G))} * max({exact(abs(node.G))} - {term(params.lambda_l1)}, 0)",
                exact(T),
            )
        l2 = "lambda_l2" if params.lambda_l2 == self.context.params.lambda_l2 else "lambda_l2 + cat_l2"
        w = leaf_value(node.G, node.H, params)
        lines += equation(
            "w*", f"-{G} / (H + {l2})", f"-{term(T)} / ({exact(node.H)} + {exact(params.lambda_l2)})", exact(w)
        )
        if params.max_delta_step > 0:
            w, before = capped_value(node.G, node.H, params), w
            lines += equation(
                "w ", "clip(w*, +-max_delta_step)", f"clip({exact(before)}, +-{exact(params.max_delta_step)})", exact(w)
            )
        if params.path_smooth > 0 and node.parent:
            count, before = (node.parent.split.left if node.id % 2 else node.parent.split.right).count, w
            k, w = count / params.path_smooth, smoothed_value(node.G, node.H, count, node.parent.value, params)
            lines += equation("k ", "rows / path_smooth", f"{count} / {term(params.path_smooth)}", exact(k))
            lines += equation(
                "w ",
                "(k * w + parent's w) / (k + 1)",
                f"({term(k)} * {term(before)} + {term(node.parent.value)}) / ({term(k)} + 1)",
                exact(w),
            )
        if node.parent and np.isfinite(bounds := node.parent.bounds).any():
            lines += equation(
                "w ",
                "clip(w, monotone bounds)",
                f"clip({exact(w)}, {exact(bounds[0])}, {exact(bounds[1])})",
                exact(node.value),
            )
        return lines if self.value == node.value else [*lines, *self.last_word()]

    def last_word(self) -> list[str]:
        """What the objective did to the value that the grower found."""
        params = self.context.params
        if self.is_clipped:
            return equation(
                "w ",
                "clip(w, +-max_step / learning_rate)",
                f"clip({exact(self.node.value)}, +-{exact(params.max_step)} / {term(params.learning_rate)})",
                f"{exact(self.value)}, clipped",
            )
        if params.objective == "huber":
            return [
                f"w  = {exact(self.value)}, renewed: the median of its residuals y - F,",
                "     plus the mean of their distances from it, each limited to +-alpha",
            ]
        return [f"w  = {exact(self.value)}, renewed: this loss sets a leaf to a quantile of its residuals y - F"]

    def gain_lines(self, left: Node, right: Node) -> list[str]:
        node, split, own = self.node, self.node.split, self.context.params
        if isinstance(split.criterion, OwnGain):
            return [f"gain = {exact(split.gain)}, by your own function"]
        params, constrained = split.criterion.params, isinstance(split.criterion, Constrained)
        G = "T(G)" if params.lambda_l1 else "G"
        lines = [
            f"score = -(2 * {G} * w + (H + lambda_l2) * w^2)" if constrained else f"score = {G}^2 / (H + lambda_l2)"
        ]
        if params.lambda_l2 != own.lambda_l2:
            lines[0] += f", with cat_l2 = {exact(own.cat_l2)} added for the children"
        finder: Any = self.context.finder()
        parent = (finder.criterion if split.categories is None else finder.categorical.criterion).parent_score(node)
        scores = []
        for name, sums, w, rules in (
            ("left  ", split.left, left.value, params),
            ("right ", split.right, right.value, params),
            ("parent", Sums(node.G, node.H, node.count), None, own),
        ):
            T, divisor = soft_threshold(sums.G, rules.lambda_l1), f"({exact(sums.H)} + {exact(rules.lambda_l2)})"
            if constrained and w is None:
                scores.append(parent)
                lines.append(f"parent = {exact(parent)}, the same at the parent's own w")
            elif constrained:
                scores.append(score_at(sums.G, sums.H, w, rules))
                lines += equation(name, f"-(2 * {term(T)} * {term(w)} + {divisor} * {term(w)}^2)", exact(scores[-1]))  # type: ignore[arg-type]
            else:
                scores.append(leaf_score(sums.G, sums.H, rules))
                lines += equation(name, f"{term(T)}^2 / {divisor}", exact(scores[-1]))
        a, b, c = (f"({exact(s)})" if s < 0 else exact(s) for s in scores)
        lines += equation("gain  ", "left + right - parent", f"{a} + {b} - {c}", exact(split.gain))
        return [
            *lines,
            "",
            f"LightGBM reports this gain, {exact(split.gain)}. The textbook formula has a factor 1/2, "
            f"and gives {exact(split.gain / 2)}.",
        ]

    def output_blocks(self) -> list[Block]:
        name = "DART's weight" if self.context.params.boosting == "dart" else "learning_rate"
        sides = [f"{name} * w", f"{term(self.shrinkage)} * {term(self.value)}"]
        if self.start:
            sides = [f"start score + {sides[0]}", f"{exact(self.start)} + {sides[1]}"]
        blocks: list[Block] = [Lines(equation("output", *sides, exact(self.output)))]
        if self.start:
            blocks.append(
                "The first tree carries the start score, which is not shrunk. That is why its leaves in a "
                "dump seem to ignore the learning rate."
            )
        if self.final_weight is not None and not np.isclose(self.final_weight, self.shrinkage, rtol=1e-12, atol=0):
            blocks.append(f"Later DART rounds have since lowered this tree's weight to {exact(self.final_weight)}.")
        return blocks

    def draw(self) -> Scene:
        node, params, scene = self.node, self.params, Scene(520, 222)
        best = leaf_value(node.G, node.H, params) if node.H + params.lambda_l2 > 0 else 0.0
        used, how = (self.value, "clipped") if self.is_clipped else (node.value, "constrained")
        reach = 1.5 * max(abs(best), abs(used - best)) or 1.0

        def change(w: Any) -> Any:
            return node.G * w + (node.H + params.lambda_l2) * w * w / 2 + params.lambda_l1 * abs(w)

        ws = np.linspace(best - reach, best + reach, 121)
        title = "G w + (H + lambda_l2) w^2 / 2" + " + lambda_l1 |w|" * bool(params.lambda_l1)
        panel = Panel(scene, (70, 24, 420, 132), ws, change(ws), f"change in loss: {title}")
        scene.add(Line(panel.points(ws, change(ws)), BLUE, 2), Dots(panel.points([best], [change(best)]), GREEN, 5))
        panel.x_axis("leaf value w")
        legend = [(f"w* = {exact(best)}, where the loss falls by {exact(-change(best))}", GREEN, "dot")]
        if used != best:
            scene.add(Dots(panel.points([used], [change(used)]), RED, 5, True))
            legend.append((f"w = {exact(used)}, {how}", RED, "cross"))
        scene.legend(70, 208, legend)
        return scene
