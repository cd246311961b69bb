"""Why not that split: any threshold, or any set of categories, judged by the node's own rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.explain.questions.why import TIES, Why
from gbdt.explain.render.document import Block, Note, Table, Title
from gbdt.explain.render.view import PictureView
from gbdt.explain.replay.context import Context
from gbdt.explain.replay.listing import mixed_search
from gbdt.explain.views.candidates import HEADER, CandidateList, SplitView, dividing_by_zero
from gbdt.explain.words import listed, number
from gbdt.fine_print.routing import is_by_category
from gbdt.grower import Node
from gbdt.histogram import Sums
from gbdt.split import Split, left_is_smaller
from gbdt.techniques.candidates import Candidates, scores
from gbdt.techniques.categorical import CategoryBins, sorted_params
from gbdt.training.dialect import FLAG
from gbdt.tree import goes_left

REASONS = {
    "min_data_in_leaf": "a side has fewer rows than min_data_in_leaf={0.min_data_in_leaf}",
    "min_sum_hessian_in_leaf": "a side's H is below min_sum_hessian_in_leaf={0.min_sum_hessian_in_leaf:g}",
    "min_data_per_group": "a side, or the step from the last candidate, has fewer rows than "
    "min_data_per_group={0.min_data_per_group}",
    "monotone_constraints": "its two values would be in the wrong order for monotone_constraints",
    "feature_fraction": "feature_fraction={0.feature_fraction:g} hid the feature from this tree",
    "feature_fraction_bynode": "feature_fraction_bynode={0.feature_fraction_bynode:g} hid the feature from this node",
    FLAG: "LightGBM drops a feature once it has failed to split the whole table or a node above",
    "min_gain_to_split": "its gain does not exceed min_gain_to_split={0.min_gain_to_split:g}",
    "no_gain": "it gains nothing",
    "empty": "all of the node's rows are on one side of it",
    "one_bin": "the node's rows all share one of its bins, so it has no split to offer",
    "binning": "it falls inside a bin, so the search never sees it (run.bins shows what chose the edges)",
    "category_order": "the search tries only single categories, or runs from either end of their sorted order",
}


def proposed_split(
    context: Context, node: Node, feature: int, cut: Any, missing_left: bool | None
) -> tuple[Split, str]:
    """The split at any threshold, or on any categories, and "empty" or "binning" if the bins cannot make it."""
    bins = context.train.binned.data.bins[feature]
    codes = context.codes(feature, node.rows)
    if isinstance(bins, CategoryBins):
        if missing_left:
            raise ValueError("at a categorical split, missing values always go right")
        return _category_split(context, node, feature, bins, cut, codes)
    cut = context.words.threshold(feature, cut)
    values = context.values(feature, node.rows)
    options = []
    present = codes != bins.missing
    for side in [True, False] if missing_left is None else [missing_left]:
        mask = goes_left(values, cut, side)
        last = int(bins.edges.searchsorted(cut + 1e-9 * abs(cut), "right")) - 1  # the nearest edge at or below the cut
        last = min(max(last, codes[mask & present].max(initial=-1)), codes[~mask & present].min(initial=bins.size) - 1)
        if last < 0 and mask.any() and not (mask & present).any():  # only missing rows are left: a tree has those right
            mask = ~mask
            side = False
            last = len(bins.edges)
        split, fault = _judged(context, node, feature, mask, codes, "numeric")
        options.append((replace(split, bin=max(int(last), 0), missing_left=side), fault))

    def merit(option: tuple[Split, str]) -> tuple[Any, ...]:
        split, fault = option
        return fault != "empty", split.gain, left_is_smaller(split) != split.missing_left

    return max(options, key=merit)


def _category_split(
    context: Context, node: Node, feature: int, bins: CategoryBins, cut: Any, codes: Array
) -> tuple[Split, str]:
    wanted = list(cut) if isinstance(cut, list | tuple | set | np.ndarray) else [cut]
    wanted = [context.words.known(feature, each) for each in wanted]
    known = context.words.category_values(feature, bins.categories)
    if strangers := [each for each in wanted if each not in known]:
        name = context.words.names[feature]
        raise ValueError(f"{strangers[0]!r} has no bin in {name!r}, which has {listed([repr(k) for k in known])}")
    left_bins = np.unique([known.index(each) for each in wanted]).astype(np.intp)
    kind = "sorted" if mixed_search(context).is_sorted[feature] else "alone"
    split, fault = _judged(context, node, feature, np.isin(codes, left_bins), codes, kind)
    return replace(split, bin=left_bins), fault


def _judged(context: Context, node: Node, feature: int, mask: Array, codes: Array, kind: str) -> tuple[Split, str]:
    """The gain and the two sides, but no bin yet, when the rows in `mask` go left."""
    rows = node.rows[mask]
    left = Sums(float(context.exact.gradients[rows].sum()), float(context.exact.hessians[rows].sum()), len(rows))
    params = sorted_params(context.params) if kind == "sorted" else context.params
    split = Split(feature, 0, False, 0.0, left, node.sums - left, params)
    if len(rows) in (0, node.sums.count):
        return split, "empty"
    one = Sums(*(np.array([value]) for value in left))
    yes = np.ones(1, np.bool_)
    candidate = Candidates(kind, params, np.array([feature]), np.zeros(1), yes, one, node.sums - one, yes)
    with np.errstate(all="ignore"):
        children, parent = scores(context.searcher().rules, dividing_by_zero(node), candidate)
    split.gain = children.item() - parent
    shares_a_bin = len(np.intersect1d(codes[mask], codes[~mask])) > 0
    return split, "binning" if shares_a_bin else ""


def same_division(context: Context, node: Node, one: Split, other: Split) -> bool:
    codes = context.codes(one.feature, node.rows)
    agree = context.goes_left(one)[codes] == context.goes_left(other)[codes]
    return bool(agree.all() or not agree.any())


@dataclass(frozen=True, repr=False)
class WhyNot(PictureView):
    """`split` is the one asked about, with its `gain`, `verdict` and `rules`. `best` is the node's own."""

    why: Why
    split: SplitView
    position: float | None

    @classmethod
    def of(
        cls, candidates: CandidateList, feature: int, cut: Any, missing_left: bool | None, remarks: list[Block]
    ) -> WhyNot:
        context = candidates.context
        split, fault = proposed_split(context, candidates.node, feature, cut, missing_left)
        view = SplitView.of(context, split, verdict=fault or "category_order", rules=(fault or "category_order",))
        for i in () if fault else (candidates.feature == feature).nonzero()[0].tolist():
            other = candidates.split(i)
            if (split.left.G, split.left.count) in [(side.G, side.count) for side in (other.left, other.right)] and (
                same_division(context, candidates.node, split, other)
            ):
                view = candidates[i]
                if view.verdict in ("chosen", "best"):
                    break
        if is_by_category(split):
            return cls(Why.of(candidates, feature, remarks), view, None)
        bins = context.bins(feature)
        cut = context.words.threshold(feature, cut) if fault or bins.threshold(split.bin) < np.inf else np.inf
        view = replace(
            view,
            threshold=cut,
            question=context.words.question(feature, cut, None),
            left=split.left,
            right=split.right,
            missing_left=split.missing_left,
            has_missing=bins.has_missing and cut < np.inf,
        )
        position = bins.edges.searchsorted(cut) if fault else split.bin + 0.5
        return cls(Why.of(candidates, feature, remarks), view, float(position))

    @classmethod
    def of_feature(cls, candidates: CandidateList, feature: int, remarks: list[Block]) -> WhyNot:
        """For the feature's best split."""
        why = Why.of(candidates, feature, remarks)
        index = candidates.best_of(feature)
        if index is not None:
            split = candidates[index]
            return cls(why, split, None if split.categories is not None else candidates.position.item(index))
        context = candidates.context
        nothing = Split(feature, 0, False, 0.0, candidates.node.sums, Sums(0.0, 0.0, 0), context.params)
        split = SplitView.of(context, nothing, verdict="one_bin", rules=("one_bin",))
        return cls(why, replace(split, threshold=None, question=split.name, has_missing=False), None)

    gain = property(lambda self: self.split.gain)
    verdict = property(lambda self: self.split.verdict)
    rules = property(lambda self: self.split.rules)
    best = property(lambda self: self.why.best)

    def answer(self) -> str:
        split = self.split
        best = self.why.best
        params = self.why.candidates.context.params
        if split.rules or best is None:
            reasons = "; ".join(REASONS[rule].format(params) for rule in split.rules)
            return (
                f"It would gain {number(split.gain)}, but {reasons}."
                if 0 < split.gain < np.inf
                else f"Because {reasons}."
            )
        if split.verdict in ("chosen", "best"):
            return f"It divides the rows just as the node's {split.verdict} split does, {best.in_full}."
        if split.verdict == "tie":
            return f"It ties with {best.in_full}, at a gain of {number(best.gain)}. {TIES}"
        return (
            f"It is allowed, but gains {number(split.gain)}, which is "
            f"{number(best.gain - split.gain)} less than {best.question}."
        )

    def blocks(self) -> Sequence[Block]:
        why = self.why
        rows = [self.split.cells()]
        rows += [why.best.cells()] if why.best and self.verdict not in ("chosen", "best") else []
        title = Title(f"{why.candidates.title}: why not {self.split.question}?")
        return [
            title,
            *why.remarks,
            Note(self.answer()),
            Table.of(HEADER, rows),
            *why.details(self.position, [self.gain]),
        ]
