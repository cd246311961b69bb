"""Why not that split: any threshold, or any set of categories, judged by the node's own rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbdt.explain.candidates import HEADER, CandidateList, SplitView
from gbdt.explain.context import Context
from gbdt.explain.render.document import Block, Note, PictureView, Table, Title
from gbdt.explain.why import TIES, Why
from gbdt.explain.words import listed, number
from gbdt.split import Node, Scans, Split, Sums
from gbdt.techniques.categorical import CategoryBins, CategorySplit
from gbdt.tree import goes_left

REASONS = {
    "min_data_in_leaf": "a side has fewer rows than min_data_in_leaf={0.min_data_in_leaf}",
    "min_sum_hessian_in_leaf": "a side's H is below min_sum_hessian_in_leaf={0.min_sum_hessian_in_leaf:g}",
    "min_data_per_group": "a side, or the step from the last candidate, has fewer rows than "
    "min_data_per_group={0.min_data_per_group}",
    "monotone_constraints": "its two values would be in the wrong order for monotone_constraints",
    "feature_fraction": "feature_fraction={0.feature_fraction:g} hid the feature from this tree",
    "feature_fraction_bynode": "feature_fraction_bynode={0.feature_fraction_bynode:g} hid the feature from this node",
    "mimic_lightgbm": "the feature could not split a node above this one, and LightGBM then stops trying it",
    "min_gain_to_split": "its gain does not exceed min_gain_to_split={0.min_gain_to_split:g}",
    "no_gain": "it gains nothing",
    "empty": "all of the node's rows are on one side of it",
    "binning": "it falls inside a bin, so the search never sees it (see max_bin and min_data_in_bin)",
    "category_order": "the search tries only single categories, or runs from either end of their sorted order",
}


def proposed_split(
    context: Context, node: Node, feature: int, cut: Any, missing_left: bool | None
) -> tuple[Split, str]:
    """The split at any threshold, or on any categories, and "empty" or "binning" if the bins cannot make it."""
    bins, words, finder = context.train.binned.data.bins[feature], context.words, context.finder()
    values, codes = context.values(feature, node.rows), context.codes(feature, node.rows)
    if isinstance(bins, CategoryBins):
        wanted = list(cut) if isinstance(cut, list | tuple | set | np.ndarray) else [cut]
        known = words.category_values(feature, bins.categories)
        if strangers := [each for each in wanted if each not in known]:
            raise ValueError(
                f"{strangers[0]!r} has no bin in {words.names[feature]!r}, whose categories are "
                f"{listed([repr(k) for k in known])}"
            )
        left_bins, categorical = np.array([known.index(each) for each in wanted], np.intp), finder.categorical  # type: ignore[attr-defined]
        criterion = categorical.sorted_criterion if categorical.is_sorted[feature] else categorical.criterion
        options, parent = [(False, np.isin(codes, left_bins))], categorical.criterion.parent_score(node)
    else:
        cut, criterion, parent = words.threshold(feature, cut), finder.criterion, finder.criterion.parent_score(node)
        values = (
            np.nan_to_num(values, nan=0.0, posinf=np.inf, neginf=-np.inf) if bins.missing_type == "None" else values
        )
        sides = [True, False] if missing_left is None else [missing_left]
        options = [
            (side, goes_left(values, cut, np.bool_(side), np.bool_(bins.missing_type == "Zero"))) for side in sides
        ]
    splits, at = list[tuple[Split, str]](), np.zeros(1, np.intp)
    for side, mask in options:
        total, n = complex(context.pairs[node.rows[mask]].sum()), int(mask.sum())
        left, right = Sums(total.real, total.imag, n), Sums(node.G - total.real, node.H - total.imag, node.count - n)
        scans = Scans(at, at, at + feature, swept_left=at == 0)
        with np.errstate(all="ignore"):
            one, other = (Sums(*np.array(each, np.float64)[:, None]) for each in (left, right))
            gain = criterion.children_score(node, one, other, scans, at).item() - parent
        fault = "empty" if n in (0, node.count) else "binning" * bool(np.intersect1d(codes[mask], codes[~mask]).size)
        gain = 0.0 if fault == "empty" else gain
        if isinstance(bins, CategoryBins):
            splits.append((CategorySplit(feature, bins, 0, False, gain, left, right, criterion, left_bins), fault))
        else:
            last = int(codes[mask & (codes != bins.missing)].max(initial=-1))
            last = max(last, int(bins.edges.searchsorted(cut + 1e-9 * abs(cut), "right")) - 1) if not fault else last
            last = (
                min(last, int(codes[~mask & (codes != bins.missing)].min(initial=bins.size)) - 1) if not fault else last
            )
            splits.append((Split(feature, bins, last, side, gain, left, right, criterion), fault))
    return max(
        splits,
        key=lambda each: (
            each[1] != "empty",
            each[0].gain,
            (each[0].left.count >= each[0].right.count) == each[0].missing_left,
        ),
    )


def same_division(context: Context, node: Node, one: Split, other: Split) -> bool:
    codes = context.codes(one.feature, node.rows)
    agree = one.goes_left[codes] == other.goes_left[codes]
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
    ) -> "WhyNot":
        context = candidates.context
        split, fault = proposed_split(context, candidates.node, feature, cut, missing_left)
        is_category = isinstance(split, CategorySplit)
        view = SplitView.of(context, split, verdict=fault or "category_order", rules=(fault or "category_order",))
        for i in () if fault else (candidates.feature == feature).nonzero()[0].tolist():
            other = candidates.split(i)
            if (split.left.G, split.left.count) in [(side.G, side.count) for side in (other.left, other.right)] and (
                same_division(context, candidates.node, split, other)
            ):
                view = candidates[i]
                if view.verdict in ("chosen", "best"):
                    break
        if is_category:
            return cls(Why.of(candidates, feature, remarks), view, None)
        cut = context.words.threshold(feature, cut)
        view = replace(
            view,
            threshold=cut,
            question=context.words.question(feature, cut, None),
            left=split.left,
            right=split.right,
            missing_left=split.missing_left,
        )
        position = split.bins.edges.searchsorted(cut) if fault else split.bin + 0.5
        return cls(Why.of(candidates, feature, remarks), view, float(position))

    gain = property(lambda self: self.split.gain)
    verdict = property(lambda self: self.split.verdict)
    rules = property(lambda self: self.split.rules)
    best = property(lambda self: self.why.best)

    def answer(self) -> str:
        split, best, params = self.split, self.why.best, self.why.candidates.context.params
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
        why, rows = self.why, [self.split.cells()]
        rows += [why.best.cells()] if why.best and self.verdict not in ("chosen", "best") else []
        title = Title(f"{why.candidates.title}: why not {self.split.question}?")
        return [title, *why.remarks, Note(self.answer()), Table.of(HEADER, rows), *why.details(self.position)]
