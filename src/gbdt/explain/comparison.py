"""Two trees, or two runs, side by side, and the first decision at which they part."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbdt.explain.outline import twigs_of
from gbdt.explain.render.document import Block, Note, Picture, Table, Title
from gbdt.explain.render.scene import Label, Scene
from gbdt.explain.render.trees import tree_lines, tree_scene
from gbdt.explain.render.view import PictureView
from gbdt.explain.replay.matching import TOLERANCE, signature
from gbdt.explain.run import Run
from gbdt.explain.trees import TreeView
from gbdt.explain.words import number
from gbdt.tree import Tree

UNIMPORTANT = ("engine", "num_threads", "verbosity", "metric")


@dataclass(frozen=True, repr=False)
class Comparison(PictureView):
    """`a` and `b` are the trees in which they part, at `step`; that is None if they make the same splits.

    `tree_index` says which trees those are, if runs were compared. `params` has the values that differ.
    """

    a: TreeView
    b: TreeView
    same: bool
    step: int | None
    reason: str
    params: dict[str, tuple[Any, Any]]
    tree_index: int | None = None
    losses: tuple[str, str] | None = None

    def blocks(self) -> list[Block]:
        where = ([f"in tree {self.tree_index}"] if self.tree_index is not None else []) + (
            [f"at step {self.step}"] if self.step is not None else []
        )
        title = "A and B are the same" if self.same else f"A and B part {' '.join(where)}".rstrip()
        both = self.a, self.b
        rows = [[name, repr(one), repr(other)] for name, (one, other) in self.params.items()]
        rows += [
            ["leaves", *(str(len(tree.leaves)) for tree in both)],
            ["depth", *(str(max(leaf.depth for leaf in tree.leaves)) for tree in both)],
            ["total gain", *(number(sum(step.gain for step in tree.steps), 6) for tree in both)],
            *([["final training loss", *self.losses]] if self.losses else []),
        ]

        def step_row(k: int) -> list[str]:
            cells = [
                [f"leaf {t.steps[k].node._node.leaf_index}: {t.steps[k].split.question}", number(t.steps[k].gain)]
                if k < len(t.steps)
                else ["", ""]
                for t in both
            ]
            return [str(k), *cells[0], *cells[1]]

        def lines() -> list[str]:
            return [
                line
                for name, t in zip("AB", both)
                for line in [f"{name}:", *tree_lines(twigs_of(t._grown, len(t.steps), self.step))]
            ]

        return [
            Title(title),
            *(remark for tree in both for remark in tree._grown.remarks()),
            Note(self.reason),
            Table.of(["", "A", "B"], rows),
            Picture(self.draw, "The two trees, with the step at which they part marked", lines),
            Table(
                ["step", "A splits", "gain", "B splits", "gain"],
                max(len(tree.steps) for tree in both),
                step_row,
                self.step,
                12,
            ),
        ]

    def draw(self) -> Scene:
        scene = Scene(0, 0)
        for name, tree in ("A", self.a), ("B", self.b):
            left = scene.width + 24 if name == "B" else 0
            scene.add(Label(left + 8, 12, name, bold=True))
            scene.place(tree_scene(twigs_of(tree._grown, len(tree.steps), self.step), 540), left, 22)
        return scene


def compare_trees(a: TreeView, b: TreeView, **extra: Any) -> Comparison:
    if a._context.train.binned.data.n_rows != b._context.train.binned.data.n_rows:
        raise ValueError("the two must have been trained on the same rows, but their numbers of rows differ")
    labels = a._context.train.targets.label, b._context.train.targets.label
    if not np.allclose(labels[0], labels[1], rtol=1e-6, atol=0) and np.array_equal(
        np.sort(labels[0]), np.sort(labels[1])
    ):
        raise ValueError("the two must have been trained on the same rows, but their rows are in another order")
    one = vars(a._context.params)
    other = vars(b._context.params)
    params = {
        name: (value, other[name]) for name, value in one.items() if value != other[name] and name not in UNIMPORTANT
    }
    owns = a._context.own, b._context.own
    for name in sorted({*owns[0].names, *owns[1].names}):
        if len({id(own.parts.get(name, own.objective if name == "objective" else None)) for own in owns}) > 1:
            in_a, in_b = ("your own" if name in own.names else "stock" for own in owns)
            params[f"part {name}"] = in_a, in_b
    for k in range(max(len(a.steps), len(b.steps))):
        if reason := _parting(a, b, k):
            return Comparison(a, b, False, k, reason, params, **extra)
    scale = max(abs(leaf.output - a.start) for leaf in a.leaves)
    outputs = {signature(leaf._node.rows): leaf.output for leaf in b.leaves}
    for leaf in a.leaves:
        output = outputs.get(signature(leaf._node.rows), b.leaves[0].output)
        if not np.isclose(leaf.output, output, rtol=TOLERANCE, atol=TOLERANCE * scale):
            reason = (
                f"They make the same splits, but {leaf.name} adds {number(leaf.output, 8)} in A "
                f"and {number(output, 8)} in B."
            )
            return Comparison(a, b, False, None, reason, params, **extra)
    return Comparison(
        a, b, True, None, "They divide the rows in the same way, and add the same values.", params, **extra
    )


def _parting(a: TreeView, b: TreeView, k: int) -> str:
    """Why step k differs; empty if it does not."""
    for (name, tree), (other_name, other) in [(("A", a), ("B", b)), (("B", b), ("A", a))]:
        if k >= len(tree.steps):
            step = other.steps[k]
            twin = next((leaf for leaf in tree.leaves if np.array_equal(leaf.rows, step.node.rows)), None)
            cause = f" In {name} that leaf is blocked by {twin.blocked_by}." if twin and twin.blocked_by else ""
            return (
                f"{name} stops, while {other_name} goes on to split {step.split.question}, for a gain "
                f"of {number(step.gain)}.{cause}"
            )
    one = a.steps[k]
    other_step = b.steps[k]
    sides = [{signature(side._node.rows) for side in (step.left, step.right)} for step in (one, other_step)]
    if sides[0] == sides[1]:
        return ""
    texts = [f"{step.split.question} (gain {number(step.gain)})" for step in (one, other_step)]
    if np.array_equal(one.node.rows, other_step.node.rows):
        split = other_step.split
        cut = split.threshold if split.categories is None else split.categories
        try:
            verdict = f" A's view of B's split: {one.node.why_not(split.name, cut, split.missing_left).answer()}"
        except ValueError:  # the two read that feature differently
            verdict = ""
        return f"Both split the same rows, A at {texts[0]} and B at {texts[1]}.{verdict}"
    if k == 0:
        return f"They learn from different samples of the rows. A splits at {texts[0]}, and B at {texts[1]}."
    rules = [tree._context.order_in_words for tree in (a, b)]
    return " ".join(
        f"{name} takes {rule}: leaf {step.node._node.leaf_index}, at depth {step.node.depth}, split at {text}."
        for name, rule, step, text in zip("AB", rules, (one, other_step), texts)
    )


def compare_runs(a: Run, b: Run) -> Comparison:
    last = a.round(-1), b.round(-1)
    losses = tuple(
        "unknown" if each.loss_after is None else f"{number(each.loss_after, 6)} ({each.metric})" for each in last
    )
    shared = min(a.n_trees, b.n_trees)
    for index in range(shared):
        if index == shared - 1 or not _identical(a._model.trees[index], b._model.trees[index]):
            found = compare_trees(a.tree(index), b.tree(index), tree_index=index, losses=losses)
            if not found.same:
                return found
    if a.n_trees == b.n_trees:
        reason = f"All {shared:,} trees divide the rows in the same way, and add the same values. The last are shown."
        return replace(found, tree_index=None, reason=reason)
    reason = f"Their first {shared:,} trees are the same. Then A ends with {a.n_trees:,}, and B with {b.n_trees:,}."
    return replace(found, same=False, tree_index=shared, reason=reason)


def _identical(one: Tree, other: Tree) -> bool:
    """If so, there is no need to grow them again."""
    return all(
        np.array_equal(getattr(one, name), getattr(other, name))
        for name in ("feature", "threshold", "leaf_count", "leaf_value")
    )
