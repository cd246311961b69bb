"""Signs that a user's own part is at fault, which the other checks would blame on the data or the parameters."""

from collections.abc import Iterator

import numpy as np

from gbdt.explain.questions.finding import Finding
from gbdt.explain.replay.grown import Grown
from gbdt.explain.replay.listing import true_blocks
from gbdt.explain.words import number
from gbdt.grower import Rules, find_split


def faulty_parts(tree: Grown) -> Iterator[Finding]:
    checks = {"histogram": _histogram, "gain": _gain, "leaf_value": _leaf_value}
    for name, check in checks.items():
        if name in tree.context.own.parts and (evidence := check(tree)):
            advice = f"compare it with the stock {name}, unless that is what you meant."
            yield Finding("faulty_part", f"Your own part {name!r} looks wrong.", evidence, advice, {})


def _histogram(tree: Grown) -> str:
    context = tree.context
    root = context.grower.root
    slack = 1e-6 * np.abs(context.exact.gradients).sum()  # since G may be 0
    for block in true_blocks(context, root):
        for name, bins, total in zip(root.sums._fields, block.histogram, root.sums):
            found = bins.sum(axis=1)
            wrong = (~np.isclose(found, total, rtol=1e-6, atol=slack if name == "G" else 0)).nonzero()[0]
            if len(wrong):
                feature = context.words.names[block.features[wrong[0]]]
                return (
                    f"at the root of {tree.title.lower()}, the bins of {feature} add up to {name} = "
                    f"{number(found[wrong[0]])}, but the rows add up to {number(total)}."
                )
    return ""


def _gain(tree: Grown) -> str:
    context = tree.context
    root = context.grower.root
    if context.grower.steps or root.sums.count < 2:
        return ""
    stock = Rules(context.params, resolution=context.grower.rules.resolution)
    if split := find_split(context.engine, context.full(root), stock):
        return f"it finds no split for {tree.title.lower()}, where the stock gain has one of {number(split.gain)}."
    return ""


def _leaf_value(tree: Grown) -> str:
    grower = tree.context.grower
    if grower.steps and all(leaf.value * leaf.sums.G >= 0 for leaf in grower.leaves):
        return f"no leaf of {tree.title.lower()} steps against its G, so none lowers the loss."
    return ""
