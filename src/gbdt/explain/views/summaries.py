"""What a `Booster` and a `Dataset` show of themselves, and a finished tree without its data."""

from dataclasses import dataclass

import numpy as np

from gbdt.arrays import Array
from gbdt.compat.dump import importance
from gbdt.data.schema import Schema
from gbdt.data.tables import Matrix, is_sparse
from gbdt.explain.render.document import Block, Table, Title
from gbdt.explain.render.trees import Twig, edge_label
from gbdt.explain.render.view import View
from gbdt.explain.words import Words, count_of, listed, number, settings
from gbdt.fine_print.routing import ZERO
from gbdt.params import DEFAULTS
from gbdt.prediction.model import Model
from gbdt.prediction.nodes import special_sides
from gbdt.tree import Tree


@dataclass(repr=False)
class ModelSummary(View):
    model: Model

    def blocks(self) -> list[Block]:
        model = self.model
        names = self.model.schema.names
        leaves = [len(tree.leaf_value) for tree in model.trees] or [0]
        what = f"{model.objective.split(' ')[0] or 'custom objective'}, {count_of(model.n_rounds, 'round')}"
        text = (
            f"{count_of(len(model.trees), 'tree')} of up to {count_of(max(leaves), 'leaf', 'leaves')}, on "
            f"{count_of(len(names), 'feature')}."
        )
        text += f" Best round: {model.best_iteration}." if model.best_iteration > 0 else ""
        text += "".join(
            f" {name} {metric}: {number(value)}."
            for name, scores in model.best_score.items()
            for metric, value in scores.items()
        )
        blocks: list[Block] = [Title(f"Booster: {what}"), text]
        hidden = ("objective", "bin_edges", "verbosity", "num_iterations")
        if changed := {n: v for n, v in model.params.items() if n not in hidden and v != getattr(DEFAULTS, n, None)}:
            blocks.append(f"Parameters: {settings(changed)}.")
        if replaced := sorted({name for stage in model.stages for name in stage.parts}):
            blocks.append(f"Trained with your own {listed(replaced)}.")
        gains = importance(model, "gain")
        splits = importance(model, "split")
        top = np.argsort(-gains, kind="stable")[: min(8, np.count_nonzero(splits))]
        rows = [[names[f], f"{splits[f]:,}", f"{gains.item(f) / (sum(gains.tolist()) or 1):.1%}"] for f in top]
        if rows:
            return [*blocks, Table.of(["top features", "splits", "share of gain"], rows)]
        return (
            [*blocks, "No tree has a split. For the reason, ask gbdt.replay(model, train_set).diagnose()."]
            if model.trees
            else blocks
        )


@dataclass(repr=False)
class DataSummary(View):
    schema: Schema
    matrix: Matrix
    label: Array | None
    weight: Array | None

    def blocks(self) -> list[Block]:
        n_rows, n_features = self.matrix.shape
        schema = self.schema
        words = Words(schema, ["none"] * n_features, schema.levels)
        facts = [f"Sparse, with {self.matrix.nnz:,} stored values."] if is_sparse(self.matrix) else []
        for name, values in ("Label", self.label), ("Weight", self.weight):
            if values is not None and values.size:
                distinct, counts = np.unique(values, return_counts=True)
                classes = ", ".join(
                    f"{count_of(n, 'row')} of {number(value)}" for value, n in zip(distinct[:6], counts.tolist())
                )
                spread = f"from {number(distinct[0])} to {number(distinct[-1])}, mean {number(values.mean())}"
                facts.append(f"{name}: {classes if len(distinct) <= 6 else spread}.")

        def row(f: int) -> list[str]:
            column = self.matrix[:, [f]].toarray() if is_sparse(self.matrix) else self.matrix[:, f]
            distinct = np.unique(column[~np.isnan(column)]).tolist()
            if f in schema.categorical:
                kind = "categorical"
                values = listed([words.value(f, v) for v in distinct], 4)
            else:
                kind = schema.times.get(f, "ordered" if f in schema.levels else "numeric")
                values = " to ".join(words.value(f, v) for v in distinct[:1] + distinct[1:][-1:])
            return [schema.names[f], kind, f"{len(distinct):,}", f"{np.isnan(column).sum():,}", values]

        title = Title(f"Dataset: {count_of(n_rows, 'row')}, {count_of(n_features, 'feature')}")
        return [
            title,
            " ".join(facts) or "No label.",
            Table(["feature", "kind", "distinct", "missing", "values"], n_features, row, most=12),
        ]


def stored_twigs(tree: Tree, words: Words, show: list[str], precision: int, path: list[int]) -> Twig:
    """A finished tree, for `plot_tree`. `show` has LightGBM's names for the extra lines."""
    total = max(int(tree.node_count[0] if len(tree.feature) else tree.leaf_count[0]), 1)
    nan_left, _ = special_sides(tree.threshold, tree.missing_left, tree.missing_type)

    def twig(k: int, edge: str) -> Twig:
        if k < 0:
            count = tree.leaf_count.item(~k)
            value = tree.leaf_value.item(~k)
            lines = [f"leaf {~k}", number(value, precision + 1)]
            extras = {
                "leaf_count": count_of(count, "row"),
                "leaf_weight": f"H {number(tree.leaf_hessian[~k], precision + 1)}",
            }
        else:
            count = tree.node_count.item(k)
            value = 0.0
            lines = [f"split {k}", words.question(tree.feature.item(k), tree.threshold.item(k), tree.categories.get(k))]
            figures = {
                "split_gain": ("gain", tree.gain),
                "internal_value": ("value", tree.node_value),
                "internal_weight": ("H", tree.node_hessian),
            }
            extras = {key: f"{name} {number(values[k], precision + 1)}" for key, (name, values) in figures.items()}
            extras["internal_count"] = count_of(count, "row")
        extras["data_percentage"] = f"{count / total:.1%} of the rows"
        return Twig(lines + [extras[key] for key in show if key in extras], count, edge, value, k in path)

    root = 0 if len(tree.feature) else ~0
    twigs = {root: twig(root, "")}
    for k in range(len(tree.feature)):
        for child, is_left in (tree.left.item(k), True), (tree.right.item(k), False):
            twigs[child] = twig(
                child, edge_label(is_left, nan_left[k] and k not in tree.categories, tree.missing_type[k] == ZERO)
            )
            twigs[k].children.append(twigs[child])
    return twigs[root]
