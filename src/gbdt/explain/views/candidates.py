"""Every split that a node could have made, with its sums, its gain and its verdict.

The numbers come from the search's own functions, and each rule is named by asking the rule itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import Bins
from gbdt.explain.render.document import Block, Table, Title
from gbdt.explain.render.view import View
from gbdt.explain.replay.context import Context, cut_of
from gbdt.explain.replay.listing import listings
from gbdt.explain.words import count_of, number, tidy
from gbdt.grower import Node, Rules
from gbdt.histogram import Sums
from gbdt.split import Split, is_legal
from gbdt.techniques.candidates import Candidates, scores
from gbdt.training.dialect import FLAG
from gbdt.training.settings import constraints_in

RULES = (
    "min_data_in_leaf", "min_sum_hessian_in_leaf", "min_data_per_group", "monotone_constraints",
    "feature_fraction", "feature_fraction_bynode", FLAG, "min_gain_to_split", "no_gain",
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
    def of(cls, context: Context, split: Split, bins: Bins | None = None, **fields: Any) -> SplitView:
        """Pass `bins` if the split was not found on the feature's own."""
        f = split.feature
        words = context.words
        bins = bins or context.bins(f)
        threshold, codes = cut_of(split, bins)
        return cls(
            f, words.names[f], threshold if codes is None else None,
            None if codes is None else words.category_values(f, codes), bool(split.missing_left), split.gain,
            split.left, split.right, words.question(f, threshold, codes),
            bins.has_missing and codes is None and threshold < np.inf, context.dust, **fields,
        )  # fmt: skip

    @property
    def in_full(self) -> str:
        return self.question + (f", missing {'left' if self.missing_left else 'right'}" if self.has_missing else "")

    def cells(self) -> list[str]:
        sums = [
            text
            for side in (self.left, self.right)
            for text in (number(tidy(side.G, self.dust)), number(side.H), f"{side.count:,}")
        ]
        return [self.in_full, *sums, number(self.gain), ", ".join(self.rules) or self.verdict]

    def blocks(self) -> list[Block]:
        return [Table.of(HEADER, [self.cells()])]


def below_zero(context: Context, gains: Any) -> list[Block]:
    """Why a gain that is about to be shown is negative, if one is."""
    params = context.params
    if not (np.asarray(gains) < 0).any():
        return []
    if "gain" in context.own.parts:
        return ["A negative gain is what your own function returned."]
    causes = []
    if penalties := [name for name in ("lambda_l1", "lambda_l2") if getattr(params, name)]:
        causes.append(
            f"each leaf pays the penalty of {' and '.join(penalties)}, so two children pay twice, their parent once"
        )
    if context.train.schema.categorical and params.cat_l2:
        causes.append("the children of a sorted categorical split pay cat_l2, and their parent does not")
    if constraints := constraints_in(params):
        causes.append(f"{' and '.join(constraints)} can keep a child from the value that would suit it best")
    if not causes:
        return ["A negative gain here is a rounding error: without a penalty, no split can raise the loss."]
    return [f"A gain is negative where the split costs more than it saves: {'; '.join(causes)}."]


def dividing_by_zero(node: Node) -> Node:
    """The node with NumPy's floats, whose score is infinite where H + λ2 is 0. Python's would raise an error."""
    G, H, count = node.sums
    return replace(node, sums=Sums(np.float64(G), np.float64(H), count))


def judge(context: Context, node: Node, seen: Node, found: Candidates) -> tuple[Array, Array]:
    """Each candidate's gain, whatever its monotone order, and a bit for each of RULES that it breaks."""
    params = context.params
    rules = context.searcher().rules
    node = dividing_by_zero(node)
    seen = dividing_by_zero(seen)
    unordered = replace(rules, params=replace(params, monotone_constraints=()))
    with np.errstate(all="ignore"):
        children, parent = scores(unordered, seen, found)
        gain = children - parent
        stock_gain = gain
        if "gain" in context.own.parts:
            stock_gain = np.subtract(*scores(Rules(params), seen, found))
        out_of_order = np.isfinite(children) & (scores(rules, seen, found)[0] != children)
        noise = rules.noise(node, by_category=found.kind != "numeric")
    is_real = (gain > 0) & (np.fmax(gain, stock_gain) > noise)
    too_few = ~is_legal(Sums(0.0, np.inf, np.minimum(found.left.count, found.right.count)), params) & ~found.legal
    too_light = ~is_legal(Sums(0.0, np.minimum(found.left.H, found.right.H), np.inf), params)
    broken = {
        "min_data_in_leaf": too_few,
        "min_sum_hessian_in_leaf": too_light,
        "monotone_constraints": out_of_order,
        "min_gain_to_split": (gain <= params.min_gain_to_split) & is_real,
        "no_gain": ~is_real,
    }
    if found.kind == "sorted":
        broken["min_data_per_group"] = ~found.legal & ~too_few & ~too_light
    if (offered := context.grower.features(node)) is not None:
        in_tree = context.offered(node, feature_fraction_bynode=1)[found.feature]
        broken["feature_fraction"] = ~in_tree
        broken["feature_fraction_bynode"] = in_tree & ~offered[found.feature]
    if context.dialect.drops_features and seen.features is not None:
        broken[FLAG] = ~seen.features[found.feature]
    bits = np.zeros(len(gain), np.int64)
    for rule, mask in broken.items():
        bits[mask] |= 1 << RULES.index(rule)
    return gain, bits


COLUMNS = np.dtype(
    [("feature", np.intp), ("position", float), ("gain", float), ("broken", np.int64), ("upward", bool),
     ("is_numeric", bool), ("listing", np.intp), ("index", np.intp)]
)  # fmt: skip


class CandidateList(View, Sequence[SplitView]):
    """One candidate for each way in which the search can divide the node's rows, by feature and threshold.

    `feature`, `gain`, `legal` and `position` are arrays with one entry for each. So is `upward`: is NaN on the
    right, or, for sorted categories, did the left side grow from the low end?
    """

    def __init__(self, context: Context, node: Node, title: str, was_split: bool, feature: int | None = None) -> None:
        self.context = context
        self.node = node
        self.title = title
        self.was_split = was_split
        seen, self._listings = listings(context, node)
        table = np.concatenate([np.empty(0, COLUMNS), *(self._rows(seen, i) for i in range(len(self._listings)))])
        allowed = table["broken"] == 0
        self.best_gain = float(table["gain"][allowed].max(initial=-np.inf))
        ties = (allowed & (table["gain"] == self.best_gain)).nonzero()[0]
        winner = ties[table["feature"][ties].argmin()] if len(ties) else -1  # the first, in the search's order
        order = np.lexsort((np.where(table["is_numeric"], table["position"], 0), table["feature"]))
        if feature is not None:
            order = order[table["feature"][order] == feature]
        self.best = int((order == winner).argmax()) if winner in order else None
        self._table = table[order]
        self.feature = self._table["feature"]
        self.position = self._table["position"]
        self.gain = self._table["gain"]
        self.upward = self._table["upward"]
        self.legal = allowed[order]

    def _rows(self, seen: Node, listing: int) -> Array:
        found = self._listings[listing].found
        rows = np.empty(len(found.feature), COLUMNS)
        rows["feature"] = found.feature
        rows["position"] = found.bin + 0.5
        rows["gain"], rows["broken"] = judge(self.context, self.node, seen, found)
        rows["upward"] = found.upward
        rows["is_numeric"] = found.kind == "numeric"
        rows["listing"] = listing
        rows["index"] = np.arange(len(rows))
        return rows[self._listings[listing].is_new]

    def __len__(self) -> int:
        return len(self.gain)

    def __iter__(self) -> Iterator[SplitView]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, i: Any) -> Any:
        if isinstance(i, slice):
            return [self[j] for j in range(len(self))[i]]
        i = range(len(self))[i]
        rules = self.rules(i)
        if rules or i == self.best:
            verdict = rules[0] if rules else "chosen" if self.was_split else "best"
        else:
            verdict = "tie" if self.gain[i] >= self.best_gain * (1 - 1e-12) else "lower gain"
        return SplitView.of(self.context, self.split(i), verdict=verdict, rules=rules)

    def best_of(self, feature: int) -> int | None:
        """The index of a feature's best candidate: an allowed one, if it has any."""
        own = (self.feature == feature).nonzero()[0]
        if self.best in own:
            return self.best
        gain = np.nan_to_num(self.gain[own], nan=-np.inf)
        return own.item(np.lexsort((-gain, ~self.legal[own]))[0]) if len(own) else None

    def rules(self, i: int) -> tuple[str, ...]:
        broken = int(self._table["broken"][i])
        return tuple(rule for bit, rule in enumerate(RULES) if broken >> bit & 1)

    def split(self, i: int) -> Split:
        """The search's own `Split`, with true row counts."""
        row = self._table[i]
        return self._listings[row["listing"]].split(self.context, self.node, int(row["index"]), float(row["gain"]))

    def blocks(self) -> list[Block]:
        return [
            Title(f"{self.title}: {count_of(len(self), 'candidate split')}, {self.legal.sum():,} allowed"),
            Table(HEADER, len(self), lambda i: self[i].cells(), self.best, 24),
            *below_zero(self.context, self.gain),
        ]
