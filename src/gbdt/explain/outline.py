"""A grown tree in the words that its pictures and its text show."""

from gbdt.explain.nodes import NodeView
from gbdt.explain.render.trees import Twig, edge_label
from gbdt.explain.replay.grown import Grown
from gbdt.explain.words import count_of, number, signed, tidy
from gbdt.fine_print.routing import MISSING_TYPES, as_read
from gbdt.grower import Node
from gbdt.tree import goes_left


def twigs_of(grown: Grown, n_splits: int, marked: int | None = None) -> Twig:
    """The tree after its first splits, with the node of one step marked."""
    twigs: dict[int, Twig] = {}
    for node in grown.nodes_after(n_splits):
        view = NodeView.of(grown, node)
        step = grown.step_of(node)
        value = view.value if node.parent or tidy(view.G, grown.context.dust) else 0.0
        rows = count_of(view.count, "row")
        if view.estimated_count not in (None, view.count):
            rows += f" (est. {view.estimated_count:,})"
        if step is not None and step < n_splits:
            lines = [f"split {step}", view.split.question, f"gain {number(node.split.gain)}, {rows}"]
        else:
            lines = [f"leaf {node.leaf_index}", f"value {signed(value)}" + (" (clipped)" if view.clipped else ""), rows]
        twig = Twig(lines, view.count, value=value, marked=step is not None and step == marked)
        twigs[node.id] = twig
        if node.parent:
            twig.edge = _edge(grown, node.parent, is_left=node.leaf_index == node.parent.leaf_index)
            twigs[node.parent.id].children.append(twig)
    return twigs[0]


def _edge(grown: Grown, parent: Node, is_left: bool) -> str:
    split = parent.split
    bins = grown.context.bins(split.feature)
    nan = as_read(float("nan"), MISSING_TYPES.index(bins.missing_type))
    nan_left = goes_left(nan, bins.threshold(split.bin), split.missing_left)
    return edge_label(is_left, nan_left, bins.missing_type == "Zero")
