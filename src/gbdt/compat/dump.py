"""A model as plain Python data, laid out as LightGBM's `dump_model` and `trees_to_dataframe` lay it out."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.fine_print.routing import MISSING_TYPES
from gbdt.prediction.model import Model
from gbdt.tree import Tree

type Hook = Callable[[dict[str, Any]], Any]


def importance(model: Model, importance_type: str) -> Array:
    """For each feature, how many splits use it ("split") or what they gain ("gain")."""
    if importance_type not in ("split", "gain"):
        raise ValueError(f"importance_type must be 'split' or 'gain', not {importance_type!r}")
    features = np.concatenate([np.empty(0, np.intp), *(tree.feature for tree in model.trees)])
    if importance_type == "split":
        return np.bincount(features, minlength=len(model.schema.names)).astype(np.int32)
    gains = np.concatenate([np.empty(0), *(tree.gain for tree in model.trees)])
    return np.bincount(features, gains, len(model.schema.names)).astype(np.float64)


def _parts(tree: Tree) -> dict[int, dict[str, Any]]:
    """Every node (k) and leaf (~k), without children."""
    leaves = zip(tree.leaf_value.tolist(), tree.leaf_hessian.tolist(), tree.leaf_count.tolist())
    parts = {
        ~k: {"leaf_index": k, "leaf_value": value, "leaf_weight": weight, "leaf_count": count}
        for k, (value, weight, count) in enumerate(leaves)
    }
    for k, threshold in enumerate(tree.threshold.clip(-1e300, 1e300).tolist()):  # JSON has no infinity
        parts[k] = {
            "split_index": k,
            "split_feature": tree.feature.item(k),
            "split_gain": tree.gain.item(k),
            "threshold": "||".join(map(str, tree.categories[k])) if k in tree.categories else threshold,
            "decision_type": "==" if k in tree.categories else "<=",
            "default_left": tree.missing_left.item(k),
            "missing_type": MISSING_TYPES[tree.missing_type[k]],
            "internal_value": tree.node_value.item(k),
            "internal_weight": tree.node_hessian.item(k),
            "internal_count": tree.node_count.item(k),
        }
    return parts


def _nested(tree: Tree, hook: Hook) -> Any:
    parts = _parts(tree)
    if not len(tree.feature):
        return hook({name: parts[~0][name] for name in ("leaf_value", "leaf_count")})
    for k in reversed(range(len(tree.feature))):  # children come after their parents, so no recursion is needed
        parts[k] |= {"left_child": hook(parts[tree.left[k]]), "right_child": hook(parts[tree.right[k]])}
    return hook(parts[0])


def _feature_info(info: str) -> dict[str, Any]:
    if info.startswith("["):
        low, high = np.clip([float(end) for end in info[1:-1].split(":")], -1e300, 1e300).tolist()
        return {"min_value": low, "max_value": high, "values": []}
    values = [int(code) for code in info.split(":")]
    return {"min_value": min(values), "max_value": max(values), "values": values}


def dump(model: Model, importance_type: str, hook: Hook) -> dict[str, Any]:
    names = model.schema.names
    values = importance(model, importance_type).astype(np.int64).tolist()
    infos = {name: hook(_feature_info(info)) for name, info in zip(names, model.feature_infos) if info != "none"}
    trees = [
        {
            "tree_index": index,
            "num_leaves": len(tree.leaf_value),
            "num_cat": len(tree.categories),
            "shrinkage": tree.shrinkage,
            "tree_structure": _nested(tree, hook),
        }
        for index, tree in enumerate(model.trees)
    ]
    return hook({
        "name": "tree",
        "version": "v4",
        "num_class": model.num_class,
        "num_tree_per_iteration": model.num_class,
        "label_index": 0,
        "max_feature_idx": len(names) - 1,
        **({"objective": model.objective} if model.objective else {}),
        "average_output": model.average_output,
        "feature_names": list(names),
        "monotone_constraints": list(model.params.get("monotone_constraints", ())),
        "feature_infos": hook(infos),
        "tree_info": [hook(tree) for tree in trees],
        "feature_importances": hook({name: value for name, value in zip(names, values) if value}),
        "pandas_categorical": model.schema.frame_levels,
    })  # fmt: skip


def node_rows(model: Model) -> Iterator[dict[str, Any]]:
    """One row for each node and leaf, in pre-order. The root's depth is 1."""
    for index, tree in enumerate(model.trees):
        parts = _parts(tree)
        name = {k: f"{index}-S{k}" if k >= 0 else f"{index}-L{~k}" for k in parts}
        waiting: list[tuple[int, str | None, int]] = [(0 if len(tree.feature) else ~0, None, 1)]
        while waiting:
            k, parent, depth = waiting.pop()
            part = parts[k]
            is_node = k >= 0
            if is_node:
                waiting += [(tree.right.item(k), name[k], depth + 1), (tree.left.item(k), name[k], depth + 1)]
            yield {
                "tree_index": index,
                "node_depth": depth,
                "node_index": name[k],
                "left_child": name[tree.left[k]] if is_node else None,
                "right_child": name[tree.right[k]] if is_node else None,
                "parent_index": parent,
                "split_feature": model.schema.names[part["split_feature"]] if is_node else None,
                **{key: part.get(key) for key in ("split_gain", "threshold", "decision_type")},
                "missing_direction": ("left" if part["default_left"] else "right") if is_node else None,
                "missing_type": part.get("missing_type"),
                **{key: part[f"{'internal' if is_node else 'leaf'}_{key}"] for key in ("value", "weight", "count")},
            }
