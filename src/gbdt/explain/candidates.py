"""Every split that a node could have made, with its sums, its gain and its verdict.

The numbers come from the finder's own sweep, and each rule is named by asking the rule itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array
from gbdt.compat.mimic import MimicFinder
from gbdt.explain.context import Context
from gbdt.explain.render.document import Block, Table, Title, View
from gbdt.explain.words import count_of, number, tidy
from gbdt.split import Candidates, Criterion, Node, Split, Sums, is_legal, running_totals
from gbdt.techniques.categorical import MixedFinder, swept_slots

RULES = (
    "min_data_in_leaf", "min_sum_hessian_in_leaf", "min_data_per_group", "monotone_constraints",
    "feature_fraction", "feature_fraction_bynode", "mimic_lightgbm", "min_gain_to_split", "no_gain",
)  # fmt: skip
HEADER = ("split", "G left", "H left", "rows left", "G right", "H right", "rows right", "gain", "verdict")


@dataclass(frozen=True, repr=False)
class SplitView(View):
    """A question, and the sums on its two sides. `categories` are those that go left, or None for a threshold."""

    feature: int
    name: str
    threshold: float | None
    categories: list[Any] | None
    missing_left: bool
    gain: float
    left: Sums
    right: Sums
    question: str
    has_missing: bool  # do missing values have a bin in this feature?
    dust: float
    verdict: str = "chosen"  # or "best", "tie", "lower gain", or the first of `rules`
    rules: tuple[str, ...] = ()  # the parameters that forbid it, and "no_gain"

    @classmethod
    def of(cls, context: Context, split: Split, **fields: Any) -> SplitView:
        f, codes, words = split.feature, split.categories, context.words
        return cls(
            f, words.names[f], split.threshold if codes is None else None,
            None if codes is None else words.category_values(f, codes), bool(split.missing_left), split.gain,
            split.left, split.right, words.question(f, split.threshold, codes),
            split.bins.has_missing and codes is None and split.threshold < np.inf, context.dust, **fields,
        )  # fmt: skip

    @property
    def in_full(self) -> str:
        return self.question + (f", missing {'left' if self.missing_left else 'right'}" * self.has_missing)

    def cells(self) -> list[str]:
        sums = [
            text
            for side in (self.left, self.right)
            for text in (number(tidy(side.G, self.dust)), number(side.H), f"{side.count:,}")
        ]
        return [self.in_full, *sums, number(self.gain), ", ".join(self.rules) or self.verdict]

    def blocks(self) -> list[Block]:
        return [Table.of(HEADER, [self.cells()])]


class Search(NamedTuple):
    """One sweep's candidates, and how to make a `Split` of one."""

    found: Candidates
    criterion: Criterion
    kind: str  # "numeric", "alone" or "sorted"


def searches(context: Context, node: Node, **changes: Any) -> tuple[Node, list[Search]]:
    """The node as the finder sees it, and its candidates on all features, offered or not."""
    finder, full = context.finder(**changes), context.full(node)
    seen = finder.as_seen(full) if isinstance(finder, MimicFinder) else full
    every = replace(seen, features=None)
    if not isinstance(finder, MixedFinder):
        return seen, [Search(finder.candidates(every), finder.criterion, "numeric")]
    categorical = finder.categorical
    return seen, [
        Search(finder.numeric.candidates(every), finder.criterion, "numeric"),
        Search(categorical.alone.candidates(every), categorical.criterion, "alone"),
        Search(categorical.sorted_candidates(every), categorical.criterion, "sorted"),
    ]


def judge(context: Context, node: Node, seen: Node, search: Search, free: Search) -> tuple[Array, Array]:
    """Each candidate's gain, and a bit for each of RULES that it breaks. `free` ignores the monotone order."""
    (found, criterion, kind), params = search, context.params
    H, count = np.minimum(found.swept.H, found.rest.H), np.minimum(found.swept.count, found.rest.count)
    feature, parent = found.scans.feature[found.at], criterion.parent_score(seen)
    gain, nowhere = free.found.score - parent, np.zeros(len(feature), np.bool_)
    too_few, too_light = ~is_legal(np.inf, count, params) & ~found.legal, ~is_legal(H, np.inf, params)
    offered = context.grower.features(node)
    unseen = nowhere if offered is None else ~context.offered(node, feature_fraction_bynode=1)[feature]
    broken = [
        too_few,
        too_light,
        ~found.legal & ~too_few & ~too_light if kind == "sorted" else nowhere,
        found.score != free.found.score,
        unseen,
        nowhere if offered is None else ~offered[feature] & ~unseen,
        ~seen.features[feature] if params.mimic_lightgbm and seen.features is not None else nowhere,
        (gain <= params.min_gain_to_split) & (gain > criterion.noise(seen, parent)),
        ~(gain > criterion.noise(seen, parent)),
    ]
    broken[3] &= np.isfinite(free.found.score)
    return gain, sum((mask.astype(np.int64) << bit for bit, mask in enumerate(broken)), np.zeros(len(gain), np.int64))


class CandidateList(View, Sequence[SplitView]):
    """One candidate for each way in which the search can divide the node's rows, by feature and threshold.

    `feature`, `gain`, `legal` and `position` are arrays with one entry for each.
    """

    def __init__(self, context: Context, node: Node, title: str, was_split: bool, feature: int | None = None) -> None:
        self.context, self.node, self.title, data = context, node, title, context.train.binned.data
        self.seen, self.searches = searches(context, node)
        unordered = self.searches
        if any(context.params.monotone_constraints):  # a limit that never binds keeps the node's bounds in force
            limit = context.params.max_delta_step if context.params.max_delta_step > 0 else 1e300
            unordered = searches(context, node, monotone_constraints=(), max_delta_step=limit)[1]
        true_count, parts = context.full(node).histogram.count, []
        for which, (search, free) in enumerate(zip(self.searches, unordered)):
            scans, at = search.found.scans, search.found.at
            gain, broken = judge(context, node, self.seen, search, free)
            slot, features, upward = scans.slot[at], scans.feature[at], scans.swept_left[at]
            swept = running_totals(true_count[scans.slot], scans.is_first.nonzero()[0])[at]
            keep = (swept > 0) & (swept < node.count) & ((true_count[slot] > 0) | (search.kind == "sorted"))
            position = slot - data.starts[features] + np.where(upward, 0.5, -0.5)
            if search.kind == "numeric":  # without missing rows, the upward scan only repeats the downward one
                missing = np.array([bins.missing if bins.has_missing else 0 for bins in data.bins])
                keep &= ~upward | (true_count[data.starts + missing] > 0)[features] | context.params.mimic_lightgbm
            index = keep.nonzero()[0]
            parts.append([column[index] for column in (features, position, gain, broken, swept)])
            parts[-1] += [np.full(len(index), which), index]
        columns = [np.concatenate(column) for column in zip(*parts)]
        features, position, gain, broken, _, source, _ = columns
        best_gain = gain[broken == 0].max(initial=-np.inf)
        ties = ((gain == best_gain) & (broken == 0)).nonzero()[0]
        winner = ties[features[ties].argmin()] if len(ties) else -1  # the first, in the order of the scans
        order = np.lexsort((np.where(source == 0, position, 0), features))
        order = order if feature is None else order[features[order] == feature]
        self.feature, self.position, self.gain, self._broken, self._swept, self._which, self._index = (
            column[order] for column in columns
        )
        self.legal, self.best_gain, self.was_split = self._broken == 0, float(best_gain), was_split
        self.best = int((order == winner).argmax()) if winner in order else None

    def __len__(self) -> int:
        return len(self.gain)

    def __iter__(self) -> Iterator[SplitView]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, i: Any) -> Any:
        if isinstance(i, slice):
            return [self[j] for j in range(len(self))[i]]
        i, rules = range(len(self))[i], self.rules(i)
        if rules or i == self.best:
            verdict = rules[0] if rules else "chosen" if self.was_split else "best"
        else:
            verdict = "tie" if self.gain[i] >= self.best_gain * (1 - 1e-12) else "lower gain"
        return SplitView.of(self.context, self.split(i), verdict=verdict, rules=rules)

    def rules(self, i: int) -> tuple[str, ...]:
        return tuple(rule for bit, rule in enumerate(RULES) if self._broken[i] >> bit & 1)

    def direction(self, i: int) -> bool:
        """Is the candidate from the upward scan, or from the low end of the sorted categories?"""
        found, _, kind = self.searches[self._which[i]]
        at = found.at[self._index[i]]
        return bool(found.scans.scan[at] % 2 == 0 if kind == "sorted" else found.scans.swept_left[at])

    def split(self, i: int, estimated: bool = False) -> Split:
        """The finder's own `Split`, with true row counts unless LightGBM's estimates are asked for."""
        (found, _, kind), j, gain = self.searches[self._which[i]], self._index[i], self.gain.item(i)
        finder: Any = self.context.finder()
        G, H, count = (column.item(j) for column in found.swept)
        sums, at = Sums(G, H, count if estimated else self._swept.item(i)), found.at.item(j)
        if kind == "numeric":
            return getattr(finder, "numeric", finder).split_at(self.seen, gain, at, *sums)
        return finder.categorical.split_at(self.seen, gain, self.feature.item(i), swept_slots(found.scans, at), sums)

    def blocks(self) -> list[Block]:
        return [
            Title(f"{self.title}: {count_of(len(self), 'candidate split')}, {self.legal.sum():,} allowed"),
            Table(HEADER, len(self), lambda i: self[i].cells(), self.best, 24),
        ]
