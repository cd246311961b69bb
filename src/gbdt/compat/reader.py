"""Reads a model file of ours or of LightGBM's. Nothing in it is run, and nothing in it is trusted.

Every size is checked against the text that must back it, so time and memory follow the file's length.
"""

import json
import os
import re
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.compat.links import link
from gbdt.compat.migration import from_version_1
from gbdt.compat.parameters import FIELDS, OFF, canonical, is_off, without_unused_balance
from gbdt.compat.writer import FORMAT_VERSION
from gbdt.data.schema import Schema
from gbdt.limits import MAX_CATEGORY_CODE
from gbdt.params import MAX_CLASSES
from gbdt.prediction.model import Model, Stage
from gbdt.tree import Tree

NUMBER = r"-?(?:inf|[0-9]++(?:\.[0-9]*+)?(?:e[-+]?[0-9]++)?)"
FEATURE_INFO = re.compile(rf"none|\[{NUMBER}:{NUMBER}\]|-?[0-9]{{1,10}}(?::-?[0-9]{{1,10}})*+")


class UnsupportedModel(ValueError):
    """A sound file that holds something this library cannot evaluate."""


def read_model(path: str | os.PathLike[str]) -> Model:
    try:
        with open(os.fspath(path), encoding="utf-8") as file:
            start = file.read(64)  # so that a huge file of another kind is refused unread
            return model_from_text(start + (file.read() if _begins_well(start) else ""))
    except UnicodeDecodeError:
        raise ValueError(f"{os.fspath(path)!r} is not a valid model file: it is not UTF-8 text") from None


def model_from_text(text: str) -> Model:
    try:
        _check(_begins_well(text[:64]), 'it does not begin with the line "tree"')
        return _model(text.replace("\r\n", "\n"))
    except UnsupportedModel:
        raise
    except KeyError as error:
        raise ValueError(f"the model file is damaged: it lacks {error}") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"the model file is damaged or in another format: {str(error)[:200]}") from None


def _begins_well(start: str) -> bool:
    return start.lstrip("\ufeff").split()[:1] == ["tree"]


def _check(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _fields(block: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in block.split("\n"))


def _model(text: str) -> Model:
    body, ended, tail = text.partition("\nend of trees")
    if not ended:
        body, tail = _divided_by_sizes(text)
    head, *blocks = body.split("\nTree=")
    header = _fields(head)
    names = header["feature_names"].split(" ")
    infos = header["feature_infos"].split(" ")
    num_class = int(header.get("num_tree_per_iteration", header["num_class"]))
    _check(len(names) == len(infos) == int(header["max_feature_idx"]) + 1, "its counts of features disagree")
    _check(all(map(FEATURE_INFO.fullmatch, infos)), "its feature_infos are invalid")
    _check(0 < num_class == int(header["num_class"]) <= MAX_CLASSES, "its number of classes is invalid")
    _check(len(blocks) % num_class == 0, "its last round lacks some trees")
    _check("tree_sizes" not in header or len(header["tree_sizes"].split()) == len(blocks), "trees are missing")
    try:
        link(objective := header.get("objective", ""))
    except ValueError as error:
        raise UnsupportedModel(f"cannot load this model: {error}") from None
    trees = [_tree(block, index, len(names)) for index, block in enumerate(blocks)]

    _, has_levels, last_line = tail.rpartition("\npandas_categorical:")
    is_old = tail.lstrip().startswith("feature importances:") and "\nparameters:" not in tail  # nothing follows these
    may_end_here = is_old or not tail.strip() or tail.rstrip().endswith("end of parameters")
    _check(has_levels or ("gbdt" not in header and may_end_here), "it is truncated")
    levels = json.loads(last_line) if has_levels else None
    if "gbdt" in header:
        rest = _record(json.loads(header["gbdt"]))
    else:
        rest = _lightgbm_record(tail, names, infos, levels or [], trees)
        rest["params"] = {"objective": objective.partition(" ")[0] or "custom", "num_class": num_class} | rest["params"]
    _check_schema(rest["schema"], len(names))
    return Model(trees, num_class, objective, feature_infos=infos, average_output="average_output" in header, **rest)


def _divided_by_sizes(text: str) -> tuple[str, str]:
    """Older LightGBM files lack "end of trees". Their `tree_sizes` says where the trees end, and proves them whole."""
    head = text.partition("\nTree=")[0]
    sizes = _fields(head).get("tree_sizes", "").split()
    end = len(head) + 1
    _check(sizes, 'it is truncated before "end of trees"')
    for index, size in enumerate(sizes):
        start = end
        end = end + int(size)
        is_whole = start < end <= len(text) and text.startswith("Tree=", start) and text.endswith("\n\n", start, end)
        _check(is_whole, f'it has no "end of trees", and tree {index} is truncated or does not fit tree_sizes')
    return text[:end], "\n" + text[end:]


def _record(record: dict[str, Any]) -> dict[str, Any]:
    if record["version"] == 1:
        record = from_version_1(record)
    if record["version"] != FORMAT_VERSION:
        raise UnsupportedModel(f"the model file has format version {record['version']!r:.20}: upgrade gbdt to read it")
    schema = record["schema"]
    for name in "levels", "times", "codes":
        schema[name] = {int(feature): value for feature, value in schema[name].items()}
    stages = [Stage(**stage | {"params": _params(stage["params"]), "grown": []}) for stage in record["stages"]]
    for stage in stages:
        stage.changes = [(int(start), canonical(change)) for start, change in stage.changes]
        _check(type(stage.parts) is list and all(type(name) is str for name in stage.parts), "its parts are invalid")
        _check(type(stage.first_round) is int and stage.first_round >= 0, "a stage has no first round")
    _check(type(record["best_iteration"]) is int, "best_iteration is not a whole number")
    return {
        "schema": Schema(**schema),
        "params": _params(record["params"]),
        "stages": stages,
        "best_iteration": record["best_iteration"],
        "best_score": {name: dict(scores) for name, scores in record["best_score"].items()},
    }


def _params(saved: dict[str, Any]) -> dict[str, Any]:
    params = saved | {"bin_edges": dict(saved["bin_edges"])} if "bin_edges" in saved else saved
    if "monotone_constraints" in params:
        params |= canonical({"monotone_constraints": params["monotone_constraints"]})
    return params


def _lightgbm_record(tail: str, names: list[str], infos: list[str], levels: Any, trees: list[Tree]) -> dict[str, Any]:
    """Keeps the parameters that we know, and those that we lack if they were in use."""
    lines = tail.partition("\nparameters:\n")[2].partition("end of parameters")[0].split("\n")
    written = dict(line[1:-1].partition(": ")[::2] for line in lines if line)
    params: dict[str, Any] = {}
    for name, value in written.items():
        if name in FIELDS and value:
            try:
                params |= canonical({name: value})
            except ValueError:  # such as objective=lambdarank, which we can predict with but not train
                params[name] = value
        elif name in OFF and not is_off(name, value):
            params[name] = value
    params.pop("seed", None)  # LightGBM writes 0 for "none", and writes the seeds derived from it anyway
    categorical = {f for f, info in enumerate(infos) if info != "none" and not info.startswith("[")}
    categorical |= {int(tree.feature[node]) for tree in trees for node in tree.categories}
    categorical |= {f for f in params.pop("categorical_feature", None) or () if isinstance(f, int) and f < len(names)}
    by_position = all(name in (f"Column_{f}", str(f)) for f, name in enumerate(names))
    schema = Schema(names, None if by_position else names, sorted(categorical), lightgbm_levels=levels)
    return {"schema": schema, "params": _params(without_unused_balance(params))}


def _check_schema(schema: Schema, n_features: int) -> None:
    for names in schema.names, schema.names if schema.columns is None else schema.columns:
        sound = isinstance(names, list) and len(names) == n_features and all(type(name) is str for name in names)
        _check(sound, "its feature names are invalid")
    features = [*schema.categorical, *schema.levels, *schema.times, *schema.codes]
    _check(all(type(f) is int and 0 <= f < n_features for f in features), "a feature index is out of range")
    _check(all(kind in ("date", "time", "duration") for kind in schema.times.values()), "a column's kind is invalid")
    for levels in [*schema.levels.values(), *(schema.lightgbm_levels or [])]:
        sound = isinstance(levels, list) and all(isinstance(level, str | int | float) for level in levels)
        _check(sound, "a list of categories is invalid")
    for f, codes in schema.codes.items():
        end = len(schema.levels[f]) if f in schema.levels else MAX_CATEGORY_CODE + 1
        _check(all(type(code) is int and 0 <= code < end for code in codes), "a category code is invalid")


def _tree(block: str, index: int, n_features: int) -> Tree:
    fields = _fields(block)
    if fields.get("is_linear", "0") != "0":
        raise UnsupportedModel("cannot load this model: linear leaves (linear_tree=True) are not supported")

    def read(name: str, kind: type, length: int, required: bool = True) -> Array:
        words = fields[name].split() if required and length else fields.get(name, "").split()
        if not words and not required:
            return np.zeros(length, kind)
        _check(len(words) == length, f"tree {index} has {len(words)} entries in {name}, where it needs {length}")
        return np.array(words, kind)

    _check(block.partition("\n")[0] == str(index), f"tree {index} is missing")
    n_leaves = int(fields["num_leaves"])
    _check(n_leaves > 0, f"tree {index} has no leaves")
    leaf_value = read("leaf_value", np.float64, n_leaves)
    n = n_leaves - 1  # n is now backed by the text
    feature = read("split_feature", np.intp, n)
    threshold = read("threshold", np.float64, n)
    left = read("left_child", np.intp, n)
    right = read("right_child", np.intp, n)
    kind = read("decision_type", np.intp, n, False)
    # Each node and leaf but the root is a child exactly once, and comes after its parent: so this is a tree.
    children = np.concatenate([left, right])
    expected = np.delete(np.arange(-n_leaves, n), n_leaves if n else 0)
    _check(np.array_equal(np.sort(children), expected), f"tree {index} has a child that is out of range or repeated")
    _check(((children < 0) | (children > np.tile(np.arange(n), 2))).all(), f"tree {index} has a cycle")
    _check(((feature >= 0) & (feature < n_features)).all(), f"tree {index} splits on a feature out of range")
    _check(((kind >= 0) & (kind < 12)).all(), f"tree {index} has an invalid decision_type")
    _check(np.isfinite(leaf_value).all() and not np.isnan(threshold).any(), f"tree {index} has an invalid number")

    categories = {}
    nodes = (kind & 1).nonzero()[0]
    _check(int(fields["num_cat"]) == len(nodes), f"tree {index} has a wrong num_cat")
    if len(nodes):
        bounds = read("cat_boundaries", np.int64, len(nodes) + 1)
        words = read("cat_threshold", np.uint32, int(bounds[-1]))
        sound = bounds[0] == 0 and (bounds[1:] > bounds[:-1]).all()
        _check(sound and sorted(threshold[nodes]) == list(range(len(nodes))), f"tree {index} has invalid categories")
        for node in nodes.tolist():
            own = words[bounds[int(threshold[node])] : bounds[int(threshold[node]) + 1]]
            categories[node] = np.unpackbits(own.astype("<u4").view(np.uint8), bitorder="little").nonzero()[0]
        threshold[nodes] = 0
    counts = read("leaf_count", np.int64, n_leaves, False), read("internal_count", np.int64, n, False)
    _check(all((each >= 0).all() for each in counts), f"tree {index} has a negative count")
    return Tree(
        feature, threshold, (kind & 2) > 0, left, right,
        missing_type=kind >> 2,
        gain=read("split_gain", np.float64, n, False),
        node_value=read("internal_value", np.float64, n, False),
        node_hessian=read("internal_weight", np.float64, n, False),
        node_count=counts[1],
        leaf_value=leaf_value,
        leaf_hessian=read("leaf_weight", np.float64, n_leaves, False),
        leaf_count=counts[0],
        categories=categories,
        shrinkage=float(fields.get("shrinkage", 1)),
    )  # fmt: skip
