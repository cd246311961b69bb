"""A node's arithmetic, written out: the formula, the numbers put in, and the result that the real functions gave."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gbdt.compat.mimic.search import estimated_sides
from gbdt.explain.render.document import Block, Lines, Picture, Title
from gbdt.explain.render.scene import BLUE, GREEN, RED, Dots, Line, Panel, Scene
from gbdt.explain.render.view import PictureView
from gbdt.explain.replay.context import Context
from gbdt.explain.replay.grown import Grown
from gbdt.explain.views.candidates import below_zero
from gbdt.explain.words import count_of, exact
from gbdt.fine_print.routing import is_by_category
from gbdt.grower import Node
from gbdt.histogram import Sums
from gbdt.params import Params
from gbdt.split import has_value, leaf_score, leaf_value, soft_threshold
from gbdt.techniques.constraints import Constrained, capped_value, score_at, smoothed_value
from gbdt.techniques.losses import Huber, Quantile


def searched_sums(node: Node) -> Sums:
    """A node's sums, with the count that the search of its parent saw."""
    if node.parent is None:
        return node.sums
    left, right = estimated_sides(node.parent.split)
    return left if node.leaf_index == node.parent.leaf_index else right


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
    grown: Grown
    node: Node
    children: tuple[Node, Node] | None
    value: float
    output: float

    @property
    def context(self) -> Context:
        return self.grown.context

    @property
    def shrinkage(self) -> float:
        return self.grown.shrinkage

    @property
    def start(self) -> float:
        return self.grown.start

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
        return self.node.parent.split.params if self.node.parent else self.context.params

    def blocks(self) -> list[Block]:
        node = self.node
        blocks: list[Block] = [
            Title(f"{self.title}: the arithmetic"),
            *self.grown.remarks(),
            f"Summed over its {count_of(node.sums.count, 'row')}, the gradients give G = {exact(node.sums.G)} and "
            f"the Hessians H = {exact(node.sums.H)}.",
            Lines(self.value_lines()),
            Picture(self.draw, "The change in loss for each value of the leaf: a parabola, lowest at w*"),
        ]
        if self.children:
            question = self.context.question(node.split)
            return [
                *blocks,
                f"Its split, {question}:",
                Lines(self.gain_lines(*self.children)),
                *below_zero(self.context, [self.gain]),
            ]
        if node.parent is None:
            return [
                *blocks,
                f"A tree without a split adds nothing but the start score, so its output is {exact(self.output)}.",
            ]
        return [*blocks, *self.output_blocks()]

    def value_lines(self) -> list[str]:
        node = self.node
        params = self.params
        if not has_value(node.sums.H, params):
            return ["H + lambda_l2 is not positive, so the parabola has no lowest point, and w = 0"]
        T = soft_threshold(node.sums.G, params.lambda_l1)
        G = "T(G)" if params.lambda_l1 else "G"
        lines = []
        if params.lambda_l1:
            lines += equation(
                G,
                "sign(G) * max(|G| - lambda_l1, 0)",
                f"{int(np.sign(node.sums.G))} * max({exact(abs(node.sums.G))} - {term(params.lambda_l1)}, 0)",
                exact(T),
            )
        l2 = "lambda_l2" if params.lambda_l2 == self.context.params.lambda_l2 else "lambda_l2 + cat_l2"
        w = leaf_value(node.sums.G, node.sums.H, params)
        lines += equation(
            "w*", f"-{G} / (H + {l2})", f"-{term(T)} / ({exact(node.sums.H)} + {exact(params.lambda_l2)})", exact(w)
        )
        if "leaf_value" in self.context.own.parts:
            lines.append(f"w  = {exact(node.value)}, by your own function")
        if params.max_delta_step > 0:
            before = w
            w = capped_value(node.sums, params)
            lines += equation(
                "w ", "clip(w*, +-max_delta_step)", f"clip({exact(before)}, +-{exact(params.max_delta_step)})", exact(w)
            )
        if params.path_smooth > 0 and node.parent:
            sums = searched_sums(node)
            count = sums.count
            k = count / params.path_smooth
            before = w
            w = smoothed_value(sums, node.parent.value, params)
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
        last_word = type(self.context.objective).leaf_values
        if last_word is not Quantile.leaf_values:
            return [f"w  = {exact(self.value)}, by the leaf_values of your own objective"]
        if isinstance(self.context.objective, Huber):
            return [
                f"w  = {exact(self.value)}, renewed: the median of its residuals y - F,",
                "     plus the mean of their distances from it, each limited to +-alpha",
            ]
        return [f"w  = {exact(self.value)}, renewed: this loss sets a leaf to a quantile of its residuals y - F"]

    def gain_lines(self, left: Node, right: Node) -> list[str]:
        node = self.node
        split = self.node.split
        own = self.context.params
        if "gain" in self.context.own.parts:
            return [f"gain = {exact(split.gain)}, by your own function"]
        params = split.params
        constrained = isinstance(self.context.grower.rules, Constrained)
        G = "T(G)" if params.lambda_l1 else "G"
        lines = [
            f"score = -(2 * {G} * w + (H + lambda_l2) * w^2)" if constrained else f"score = {G}^2 / (H + lambda_l2)"
        ]
        if params.lambda_l2 != own.lambda_l2:
            lines[0] += f", with cat_l2 = {exact(own.cat_l2)} added for the children"
        parent = self.context.grower.rules.parent_score(node, is_by_category(split))
        scores = []
        for name, sums, w, rules in (
            ("left  ", split.left, left.value, params),
            ("right ", split.right, right.value, params),
            ("parent", node.sums, None, own),
        ):
            T = soft_threshold(sums.G, rules.lambda_l1)
            divisor = f"({exact(sums.H)} + {exact(rules.lambda_l2)})"
            if constrained and w is None:
                scores.append(parent)
                lines.append(f"parent = {exact(parent)}, the same at the parent's own w")
            elif constrained:
                scores.append(score_at(sums, w, rules))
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
        name = "DART's weight" if self.grown.is_rescaled else "learning_rate"
        sides = [f"{name} * w", f"{term(self.shrinkage)} * {term(self.value)}"]
        if self.start:
            sides = [f"start score + {sides[0]}", f"{exact(self.start)} + {sides[1]}"]
        blocks: list[Block] = [Lines(equation("output", *sides, exact(self.output)))]
        if self.start:
            blocks.append(
                "The first tree carries the start score, which is not shrunk. That is why its leaves in a "
                "dump seem to ignore the learning rate."
            )
        final = self.grown.final_shrinkage
        if final is not None and not np.isclose(final, self.shrinkage, rtol=1e-12, atol=0):
            blocks.append(f"Later DART rounds have since lowered this tree's weight to {exact(final)}.")
        return blocks

    def draw(self) -> Scene:
        node = self.node
        params = self.params
        scene = Scene(520, 222)
        best = leaf_value(node.sums.G, node.sums.H, params) if has_value(node.sums.H, params) else 0.0
        moved_by = "by your own function" if "leaf_value" in self.context.own.parts else "constrained"
        used = self.value if self.is_clipped else node.value
        how = "clipped" if self.is_clipped else moved_by
        reach = 1.5 * max(abs(best), abs(used - best)) or 1.0

        def change(w: Any) -> Any:
            return node.sums.G * w + (node.sums.H + params.lambda_l2) * w * w / 2 + params.lambda_l1 * abs(w)

        ws = np.linspace(best - reach, best + reach, 121)
        title = "G w + (H + lambda_l2) w^2 / 2" + (" + lambda_l1 |w|" if params.lambda_l1 else "")
        panel = Panel(scene, (70, 24, 420, 132), ws, change(ws), f"change in loss: {title}")
        scene.add(Line(panel.points(ws, change(ws)), BLUE, 2), Dots(panel.points([best], [change(best)]), GREEN, 5))
        panel.x_axis("leaf value w")
        legend = [(f"w* = {exact(best)}, where the loss falls by {exact(-change(best))}", GREEN, "dot")]
        if used != best:
            scene.add(Dots(panel.points([used], [change(used)]), RED, 5, True))
            legend.append((f"w = {exact(used)}, {how}", RED, "cross"))
        scene.legend(70, 208, legend)
        return scene
