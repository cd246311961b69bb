"""Cuts that binning hides: the real search, run with one bin for each distinct value."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbdt.binning import BinnedData, Bins, bin_edges, find_bins
from gbdt.engine import Engine
from gbdt.explain.replay.context import Context
from gbdt.explain.views.candidates import SplitView
from gbdt.grower import Node, find_split
from gbdt.params import MAX_BIN, Params
from gbdt.training.parts import part

MOST_CELLS = 10**7  # features are searched until this many values have been sorted


@dataclass(frozen=True)
class LostCut:
    split: SplitView
    remedy: dict[str, Any]  # parameters under which the cut is a bin edge


def best_lost_cut(context: Context, node: Node, params: Params, features: list[int]) -> LostCut | None:
    """The node's best cut among the raw values of these features, if it falls inside a bin."""
    gradients = context.exact.gradients[node.rows]
    hessians = context.exact.hessians[node.rows]
    numeric = [f for f in features if f not in context.train.schema.categorical]
    best = None
    for f in numeric[: MOST_CELLS // max(node.sums.count, 200) + 1]:
        values = context.values(f, node.rows)
        distinct = np.unique(values[np.isfinite(values)])
        if len(distinct) < 2:
            continue
        bins = Bins(distinct[:-1] / 2 + distinct[1:] / 2, bool(np.isnan(values).any()))
        engine = Engine(BinnedData([bins], bins.encode(values)[:, None]))
        rules = context.rules(replace(params, monotone_constraints=params.monotone_constraints[f : f + 1]))
        alone = Node(engine.all_rows(), node.sums, value=node.value)
        alone.histogram = engine.histogram(alone, gradients, hessians)
        split = find_split(engine, alone, rules)
        if split and (best is None or split.gain > best[0].gain) and split.bin < len(bins.edges):
            best = replace(split, feature=f), bins, distinct[split.bin : split.bin + 2]
    if best is None:
        return None
    split, bins, neighbours = best
    if len(set(context.bins(split.feature).encode(neighbours).tolist())) > 1:
        return None
    view = SplitView.of(context, split, bins, verdict="binning", rules=("binning",))
    return LostCut(view, _remedy(context, split.feature, neighbours, bins.threshold(split.bin)))


def _remedy(context: Context, feature: int, neighbours: Any, threshold: float) -> dict[str, Any]:
    """The first change, mildest first, under which the real binning separates the two values."""
    params = context.params
    column = context.values(feature, context.train.targets.present)
    find_edges = part(context.own.parts, "bin_edges", bin_edges)
    sizes = [size for size in (255, 511, 1023, 2047, 4095, 16383, MAX_BIN) if size > params.max_bin]
    trials: list[dict[str, Any]] = [{"min_data_in_bin": 1}] if params.min_data_in_bin > 1 else []
    trials += [{"max_bin": size, **extra} for size in sizes for extra in [{}, *trials]]
    as_usual = len(column) <= params.bin_construct_sample_cnt and not (
        params.max_bin_by_feature or params.bin_edges or params.zero_as_missing or not params.use_missing
    )
    for trial in trials if as_usual else []:
        bins = find_bins(column, replace(params, **trial), bin_edges=find_edges)
        if len(set(bins.encode(neighbours).tolist())) > 1:
            return trial
    edges = context.bins(feature).edges
    others = {f: e for f, e in (params.bin_edges or {}).items() if context.words.index(f) != feature}
    return {"bin_edges": others | {feature: np.union1d(edges[np.isfinite(edges)], [threshold]).tolist()}}
