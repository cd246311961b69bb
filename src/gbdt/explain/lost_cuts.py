"""Cuts that binning hides: the real search, run with one bin for each distinct value."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbdt.binning import BinnedData, Bins, find_bins
from gbdt.explain.candidates import SplitView
from gbdt.explain.context import Context
from gbdt.histogram import build_histogram
from gbdt.params import MAX_BIN, Params
from gbdt.split import Criterion, Node, SplitFinder

MOST_CELLS = 10**7  # features are searched until this many values have been sorted


@dataclass(frozen=True)
class LostCut:
    split: SplitView
    remedy: dict[str, Any]  # parameters under which the cut is a bin edge


def best_lost_cut(context: Context, node: Node, params: Params, features: list[int]) -> LostCut | None:
    """The node's best cut among the raw values of these features, if it falls inside a bin."""
    data, best = context.train.binned.data, None
    pairs, everyone = context.pairs[node.rows], np.arange(node.count)
    for f in [f for f in features if f not in context.train.schema.categorical][
        : MOST_CELLS // max(node.count, 200) + 1
    ]:
        if data.bins[f].missing_type != "NaN" and not params.mimic_lightgbm:
            values = data.bins[f].read(context.values(f, node.rows))  # type: ignore[attr-defined]
        else:
            values = context.values(f, node.rows)
        distinct = np.unique(values[np.isfinite(values)])
        if len(distinct) < 2:
            continue
        bins = Bins(distinct[:-1] / 2 + distinct[1:] / 2, bool(np.isnan(values).any()))
        exact = BinnedData([bins], bins.encode(values)[None])
        alone = replace(node, features=None, histogram=build_histogram(exact, pairs, everyone))
        split = SplitFinder(exact, Criterion(params, context.resolution)).best_split(alone)
        if split and (best is None or split.gain > best[0].gain) and split.bin < len(bins.edges):
            best = replace(split, feature=f), distinct[split.bin : split.bin + 2]
    if best is None:
        return None
    split, neighbours = best
    if len(set(data.bins[split.feature].encode(neighbours).tolist())) > 1:
        return None
    view = SplitView.of(context, split, verdict="binning", rules=("binning",))
    return LostCut(view, _remedy(context, split.feature, neighbours, split.threshold))


def _remedy(context: Context, feature: int, neighbours: Any, threshold: float) -> dict[str, Any]:
    """The first change, mildest first, under which the real binning separates the two values."""
    params, present = context.params, context.train.targets.present
    column = context.values(feature, np.arange(context.train.binned.data.n_rows) if present is None else present)
    sizes = [size for size in (255, 511, 1023, 2047, 4095, 16383, MAX_BIN) if size > params.max_bin]
    trials: list[dict[str, Any]] = [{"min_data_in_bin": 1}] * (params.min_data_in_bin > 1)
    trials += [{"max_bin": size, **extra} for size in sizes for extra in [{}, *trials]]
    as_usual = len(column) <= params.bin_construct_sample_cnt and not (
        params.max_bin_by_feature or params.bin_edges or params.zero_as_missing or not params.use_missing
    )
    for trial in trials if as_usual else []:
        if len(set(find_bins(column, replace(params, **trial)).encode(neighbours).tolist())) > 1:
            return trial
    edges = context.train.binned.data.bins[feature].edges
    others = {f: e for f, e in (params.bin_edges or {}).items() if context.words.index(f) != feature}
    return {"bin_edges": others | {feature: np.union1d(edges[np.isfinite(edges)], [threshold]).tolist()}}
