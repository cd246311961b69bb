"""Why a leaf is a leaf. LightGBM has one message for all of these causes.

Nothing is inferred from the rules. Each parameter that could matter is relaxed in turn, the real
search is asked again, and a remedy is offered only once the search has split the leaf under it.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from gbdt.compat.mimic.search import estimated_sides
from gbdt.explain.questions.lost_cuts import best_lost_cut
from gbdt.explain.questions.pairs import Pair, hidden_pair
from gbdt.explain.render.document import Block, Table, Title
from gbdt.explain.render.view import View
from gbdt.explain.replay.context import Context
from gbdt.explain.replay.listing import mixed_search
from gbdt.explain.views.candidates import SplitView
from gbdt.explain.words import count_of, number, settings
from gbdt.fine_print.routing import is_by_category
from gbdt.grower import Node, Rules, Step, find_split, is_too_deep
from gbdt.histogram import Sums
from gbdt.params import MAX_LEAVES
from gbdt.split import Split, has_value
from gbdt.techniques.categorical import sorted_params
from gbdt.techniques.constraints import Constrained
from gbdt.training.dialect import FLAG

# Each parameter's loosest value. When several would do, the first is named as the main one.
LOOSEST: dict[str, Any] = {
    "min_gain_to_split": 0.0, "min_data_in_leaf": 1, "min_sum_hessian_in_leaf": 0.0, "lambda_l1": 0.0,
    "monotone_constraints": (), "feature_fraction": 1.0, "feature_fraction_bynode": 1.0,
    "min_data_per_group": 1, "max_delta_step": 0.0, "path_smooth": 0.0, "lambda_l2": 0.0,
    "cat_smooth": 0.0, "cat_l2": 0.0, "max_cat_threshold": 65_535, FLAG: False,
}  # fmt: skip
FOR_CATEGORIES = ("min_data_per_group", "cat_smooth", "cat_l2", "max_cat_threshold")
WAITING = "waiting in the heap"
NO_GAIN = "no feature tells the rows' gradients apart, so no split would gain anything, whatever the limits"
NO_OWN_GAIN = "your own gain is above 0 for no split of these rows, under any parameters"
HALVED = ("lambda_l1", "lambda_l2", "path_smooth", "cat_l2", "cat_smooth")


@dataclass(frozen=True, repr=False)
class Blocked(View):
    """Why one leaf did not split.

    `remedy` has a value for every parameter that must change before it can make `split`, its best
    forbidden split. `rules` adds those that would free it instead. `blocked_by` is the main one.
    """

    title: str
    count: int
    blocked_by: str
    rules: tuple[str, ...]
    split: SplitView | None
    remedy: dict[str, Any]
    no_gain_means: str = NO_GAIN
    pair: Pair | None = None  # two splits that gain together, though no single one does

    @property
    def causes(self) -> str:
        instead = ", ".join(rule for rule in self.rules if rule not in self.remedy)
        return " and ".join(self.remedy) + (f" (or {instead})" if instead else "")

    def cells(self) -> list[str]:
        best = [self.split.in_full, number(self.split.gain)] if self.split else ["none", ""]
        remedy = {name: ... if name == "bin_edges" else value for name, value in self.remedy.items()}
        return [self.title, f"{self.count:,}", self.causes or self.blocked_by or WAITING, *best, settings(remedy)]

    def sentence(self) -> str:
        if self.split is None:
            return f"It has no_gain: {self.no_gain_means}."
        if not self.remedy:
            return f"It is {WAITING}, to split at {self.split.in_full} for a gain of {number(self.split.gain)}."
        return (
            f"It is blocked by {self.causes}. With {self.cells()[-1]} it could split at "
            f"{self.split.in_full}, for a gain of {number(self.split.gain)}."
        )

    def blocks(self) -> list[Block]:
        return [Title(f"Why {self.title} did not split"), self.sentence()]


@dataclass(frozen=True, repr=False)
class Stopped(View, Sequence[Blocked]):
    """One `Blocked` for each leaf, in the order of `tree.leaves`."""

    title: str
    leaves: list[Blocked]
    remarks: list[Block]

    def __len__(self) -> int:
        return len(self.leaves)

    def __getitem__(self, index: Any) -> Any:
        return self.leaves[index]

    def blocks(self) -> list[Block]:
        causes = Counter(leaf.blocked_by or WAITING for leaf in self.leaves).most_common()
        idle = [leaf for leaf in self.leaves if leaf.blocked_by == "no_gain"]
        means = next((leaf.no_gain_means for leaf in idle if not leaf.pair), "")
        pairs = [f"In {leaf.title}, {leaf.no_gain_means}." for leaf in idle if leaf.pair]
        header = ["leaf", "rows", "blocked by", "best forbidden split", "gain", "would be allowed by"]
        return [
            Title(f"Why {self.title} stopped at {count_of(len(self), 'leaf', 'leaves')}"),
            *self.remarks,
            "Main causes: " + ", ".join(f"{name} ({count_of(n, 'leaf', 'leaves')})" for name, n in causes) + "."
            + (f" no_gain means that {means}." if means else ""),
            Table(header, len(self), lambda i: self.leaves[i].cells(), most=32),
            *pairs[:3],
        ]  # fmt: skip


def try_split(context: Context, node: Node, changes: dict[str, Any]) -> Split | None:
    """The real search's answer for this leaf under changed parameters."""
    engine, rules = context.searcher(**changes)
    full = context.full(node)
    if node.sums.count < 2 or not has_value(node.sums.H, rules.params):
        return None
    features = full.features
    if "feature_fraction" in changes or "feature_fraction_bynode" in changes:
        features = context.offered(node, **changes)
    like = revalued(context, node, rules) if changes else node
    return find_split(engine, replace(full, features=features, value=like.value, bounds=like.bounds), rules)


def revalued(context: Context, node: Node, rules: Rules) -> Node:
    """The node with the value and the bounds that other rules would hand down to it, along the same splits."""
    path = [node]
    while (above := path[-1].parent) and isinstance(rules, Constrained):  # no other rules read them
        path.append(above)
    current = Node(node.rows, path[-1].sums, value=rules.root_value(path[-1]))
    for parent, child in pairwise(reversed(path)):
        split = parent.split
        is_sorted = is_by_category(split) and mixed_search(context).is_sorted[split.feature]
        current.split = replace(split, params=sorted_params(rules.params) if is_sorted else rules.params)
        step = Step(current, Node(node.rows, split.left), Node(node.rows, split.right))
        rules.set_values(step)
        current = step.left if child.leaf_index == parent.leaf_index else step.right
    return current


def blocked(context: Context, node: Node, title: str, n_leaves: int) -> Blocked:
    params = context.params
    levers = {
        name: value
        for name, value in LOOSEST.items()
        if getattr(params, name) != value and (name not in FOR_CATEGORIES or context.train.schema.categorical)
    }
    needed = dict[str, Any]()
    instead = list[str]()
    split = try_split(context, node, {})
    if split is None:
        singles = [name for name, value in levers.items() if try_split(context, node, {name: value})]
        needed = {name: levers[name] for name in singles[:1] or levers}
        instead = singles[1:]
        for name in reversed(list(needed)) if not singles and try_split(context, node, levers) else ():
            fewer = {other: value for other, value in needed.items() if other != name}
            needed = fewer if try_split(context, node, fewer) else needed
        split = try_split(context, node, needed)
    if split is not None:
        remedy = _tightened(context, node, split, needed)
        view = SplitView.of(context, try_split(context, node, remedy) or split)  # with the gain that the remedy gives
    else:
        loosest = replace(params, **levers)
        lost = best_lost_cut(context, node, loosest, list(range(len(context.words.names)))) if node.sums.H > 0 else None
        if lost is None:
            pair = hidden_pair(context, node, levers)
            means = NO_OWN_GAIN if "gain" in context.own.parts else NO_GAIN
            return Blocked(title, node.sums.count, "no_gain", (), None, {}, pair.sentence() if pair else means, pair)
        view = lost.split
        remedy = lost.remedy | _for_lost_cut(context, lost.split, levers)
    if is_too_deep(node, params):
        remedy = {"max_depth": node.depth + 1} | remedy
    if n_leaves >= params.num_leaves:
        remedy["num_leaves"] = n_leaves + 1
    rules = (*remedy, *instead)
    return Blocked(
        title,
        node.sums.count,
        rules[0] if rules else "",
        rules,
        replace(view, verdict="forbidden", rules=rules),
        remedy,
    )


def _limits(left: Sums, right: Sums, gain: float) -> dict[str, Any]:
    """The strictest limits that this split passes."""
    rows = max(1, min(left.count, right.count))
    return {
        "min_data_in_leaf": rows,
        "min_data_per_group": rows,
        "min_sum_hessian_in_leaf": _just_below(min(left.H, right.H)),
        "min_gain_to_split": _just_below(gain),
    }


def _tightened(context: Context, node: Node, split: Split, needed: dict[str, Any]) -> dict[str, Any]:
    """Move each relaxed parameter back towards its value, for as long as the leaf still splits."""
    remedy = dict(needed)
    limits = _limits(*estimated_sides(split), split.gain)
    goes_left = context.goes_left(split)
    for name in needed:
        now = getattr(context.params, name)
        halves = [float(f"{now / 2**k:.2g}") for k in range(1, 8)] if name in HALVED else []
        steps = [limits[name]] if name in limits else halves
        for value in steps:
            found = try_split(context, node, remedy | {name: value})
            if found and found.feature == split.feature and np.array_equal(context.goes_left(found), goes_left):
                remedy[name] = value
                break
    return remedy


def _for_lost_cut(context: Context, split: SplitView, levers: dict[str, Any]) -> dict[str, Any]:
    """What else must give for a cut that was found with every rule relaxed."""
    limits = _limits(split.left, split.right, split.gain)
    params = context.params
    others = {name: value for name, value in levers.items() if name not in (*limits, *FOR_CATEGORIES, FLAG)}
    return {n: v for n, v in limits.items() if n not in FOR_CATEGORIES and v < getattr(params, n)} | others


def _just_below(value: float) -> float:
    """Two significant digits."""
    if not 1e-300 < value < math.inf:
        return 0.0
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{(math.ceil(value / unit * (1 - 1e-9)) - 1) * unit:.2g}")


def leaves_needed(context: Context, waiting: set[int]) -> dict[int, int]:
    """Grow on past `num_leaves`, and note the size at which each of these nodes (by id) gets its turn."""
    sizes: dict[int, int] = {}
    n_bins = sum(bins.size for bins in context.train.binned.data.bins)
    affordable = len(context.grower.leaves) + min(600, 2**23 // n_bins)
    grower = context.regrow(num_leaves=min(affordable, MAX_LEAVES))
    while len(sizes) < len(waiting) and (step := grower.step()):
        if step.parent.id in waiting:
            sizes[step.parent.id] = len(grower.leaves)
    enough = min(grower.root.sums.count // max(context.params.min_data_in_leaf, 1) + 1, MAX_LEAVES)
    return dict.fromkeys(waiting, enough) | sizes
