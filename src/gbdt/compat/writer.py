"""Writes LightGBM's text format, with one more header line, `gbdt=<JSON>`, for what that cannot hold."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.compat.dump import importance
from gbdt.prediction.model import Model, Stage
from gbdt.tree import Tree

FORMAT_VERSION = 2
NOT_LIGHTGBMS = ("grow_policy", "bin_edges", "engine", "max_step", "mimic_lightgbm", "mimic_losses")


def model_to_text(model: Model, importance_type: str = "split") -> str:
    schema = model.schema
    names = plain_names(model.schema.names)
    record = {
        "version": FORMAT_VERSION,
        "schema": {name: getattr(schema, name) for name in schema.__dataclass_fields__},
        "params": _pairs(model.params),
        "stages": [_stage_record(stage) for stage in model.stages],
        "best_iteration": model.best_iteration,
        "best_score": model.best_score,
    }
    trees = [f"Tree={index}\n{_tree_text(tree)}\n\n\n" for index, tree in enumerate(model.trees)]
    monotone = model.params.get("monotone_constraints")
    header = [
        "tree",
        "version=v4",
        f"num_class={model.num_class}",
        f"num_tree_per_iteration={model.num_class}",
        "label_index=0",
        f"max_feature_idx={len(names) - 1}",
        model.objective and f"objective={model.objective}",
        model.average_output and "average_output",
        f"feature_names={' '.join(names)}",
        monotone and f"monotone_constraints={_join(np.array(monotone))}",
        f"feature_infos={' '.join(model.feature_infos)}",
        "gbdt=" + _json(record).replace("=", "\\u003d"),  # LightGBM skips the line only if it has one "="
        f"tree_sizes={' '.join(str(len(text)) for text in trees)}",
    ]
    values = importance(model, importance_type).astype(np.int64)
    ranking = "".join(f"{names[f]}={values[f]}\n" for f in np.argsort(-values, kind="stable") if values[f])
    return (
        "\n".join(filter(None, header))  # type: ignore[arg-type]
        + f"\n\n{''.join(trees)}end of trees\n\nfeature_importances:\n{ranking}\n"
        + f"parameters:\n{''.join(_parameter_lines(model))}\nend of parameters\n\n"
        + f"pandas_categorical:{_json(schema.frame_levels)}\n"
    )


def _stage_record(stage: Stage) -> dict[str, Any]:
    return {name: value for name, value in vars(stage).items() if name != "grown"} | {"params": _pairs(stage.params)}


def _parameter_lines(model: Model) -> Iterator[str]:
    """For LightGBM, whose `refit` takes its objective from here. We read the JSON instead."""
    params = {"objective": model.objective.split(" ")[0] or "custom"} | model.params
    for name, value in (params | {"categorical_feature": model.schema.categorical}).items():
        items = value if isinstance(value, list | tuple) else [value]
        line = f"{name}: {','.join(str(int(item) if isinstance(item, bool) else item) for item in items)}"
        if name not in NOT_LIGHTGBMS and re.fullmatch(r"\w+: [\w.,+-]+", line):
            yield f"[{line}]\n"


def plain_names(names: list[str]) -> list[str]:
    """Unique names that LightGBM can read: no spaces, JSON punctuation or control characters."""
    result: dict[str, None] = {}
    for index, name in enumerate(names):
        plain = re.sub(r'[\s",:=\[\]{}\x00-\x1f\ud800-\udfff]', "_", name) or "_"
        while plain in result:
            plain += f"_{index}"
        result[plain] = None
    return list(result)


def _pairs(params: dict[str, Any]) -> dict[str, Any]:
    """JSON keys are always text, so a feature's index and a name like "0" would become the same."""
    return params | {"bin_edges": list(params["bin_edges"].items())} if "bin_edges" in params else params


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=lambda item: item.tolist())


def _join(values: Array) -> str:
    return " ".join(map(repr, values.tolist()))


def _tree_text(tree: Tree) -> str:
    threshold = tree.threshold.astype(object)
    kind = np.where(tree.missing_left, 2, 0) + 4 * tree.missing_type  # LightGBM's bits; 1 marks a categorical node
    words = []
    for index, (node, codes) in enumerate(sorted(tree.categories.items())):
        threshold[node] = index
        kind[node] = kind[node] + 1
        words.append(np.zeros(codes.max(initial=0) // 32 + 1, np.int64))
        np.bitwise_or.at(words[-1], codes // 32, np.int64(1) << codes % 32)
    arrays = {
        "split_feature": tree.feature,
        "split_gain": tree.gain,
        "threshold": threshold,
        "decision_type": kind,
        "left_child": tree.left,
        "right_child": tree.right,
        "leaf_value": tree.leaf_value,
        "leaf_weight": tree.leaf_hessian,
        "leaf_count": tree.leaf_count,
        "internal_value": tree.node_value,
        "internal_weight": tree.node_hessian,
        "internal_count": tree.node_count,
    }
    if words:
        arrays |= {"cat_boundaries": np.cumsum([0, *map(len, words)]), "cat_threshold": np.concatenate(words)}
    lines = [f"num_leaves={len(tree.leaf_value)}", f"num_cat={len(words)}"]
    lines += [f"{name}={_join(values)}" for name, values in arrays.items()]
    return "\n".join([*lines, "is_linear=0", f"shrinkage={float(tree.shrinkage)!r}"])


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    """The path holds the old content or the new, never a part, whatever happens to the process.

    A pipe or a device has no content to keep, and must not be replaced, so it is simply written to.
    """
    is_descriptor = re.match(r"/dev/(std|fd/)|/proc/\w+/fd/", os.fspath(path))  # even one that leads to a file
    if is_descriptor or (os.path.exists(path) and not os.path.isfile(path)):
        with open(path, "a", encoding="utf-8", newline="\n") as stream:
            stream.write(text)
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".gbdt-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "x", encoding="utf-8", newline="\n") as file:
            if os.path.exists(target):
                os.chmod(draft, os.stat(target).st_mode)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None  # not the draft's name
    finally:
        if os.path.exists(draft):
            os.remove(draft)
