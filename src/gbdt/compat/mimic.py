"""`mimic_lightgbm=True`: LightGBM's quirks, wrapped around the core so that its trees come out the same.

- Bin edges sit one float above the midpoint, and zero is the interval ±1e-35, with a bin even if empty.
- Labels, weights, gradients and Hessians are rounded to float32.
- A bin's row count is estimated from its Hessian, and sums of Hessians are padded by 1e-15.
- A feature that cannot split a leaf is never tried again below it, nor one that cannot split the whole table.
- Steps have no bound, Huber's leaves are not renewed, and negative category codes are missing.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.binning import BinnedData, Bins, find_cuts
from gbdt.grower import Grower
from gbdt.histogram import Histogram
from gbdt.objectives import Objective
from gbdt.params import Params
from gbdt.split import Candidates, Criterion, Node, Scans, Split, SplitFinder, is_legal, sweep
from gbdt.techniques.categorical import CategoryFinder, MixedFinder
from gbdt.techniques.constraints import Constrained
from gbdt.techniques.losses import Huber, Quantile
from gbdt.techniques.missing import MissingIsZero

ZERO, EPS = float(np.float32(1e-35)), float(np.float32(1e-15))


def float32(values: Array) -> Array:
    with np.errstate(over="ignore"):  # the infinity is refused by name a moment later
        return values.astype(np.float32).astype(np.float64)


class UnrenewedHuber(Objective):
    """Starts from the mean, and moves by at most alpha in a round."""

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        return Huber(self.params).derivatives(scores, label)


class Float32Objective(Objective):
    def __init__(self, inner: Objective) -> None:
        self.inner, self.params = inner, inner.params
        if isinstance(inner, Quantile):
            inner.params = replace(inner.params, alpha=float(np.float32(inner.params.alpha)))

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        start = self.inner.start_score(label, weight)
        return float32(start) if isinstance(self.inner, Quantile) else start

    def transform(self, scores: Array) -> Array:
        return self.inner.transform(scores)

    def gradients(self, scores: Array, label: Array, weight: Array | None = None) -> tuple[Array, Array]:
        gradients, hessians = self.inner.gradients(scores, label, weight)
        return float32(gradients), float32(hessians)

    def leaf_values(self, grower: Grower, scores: Array, label: Array, weight: Array | None) -> list[float]:
        return self.inner.leaf_values(grower, scores, label, weight)


@dataclass(frozen=True, eq=False)
class NanBins(Bins):
    base: int = field(kw_only=True)  # the bin that LightGBM does not add up, but takes as the remainder
    balance: int = field(kw_only=True)  # the most rows of the binning sample that a cut leaves on both sides


class PlainBins(NanBins, MissingIsZero):
    pass


class ZeroBins(PlainBins):
    """`zero_as_missing`: the zero bin, in its place among the others, is the missing bin."""

    missing_type = "Zero"

    @cached_property
    def missing(self) -> int:
        return int(self.edges.searchsorted(0.0))

    @cached_property
    def size(self) -> int:
        return len(self.edges) + 1


def lightgbm_bins(distinct: Array, counts: Array, params: Params) -> Bins:
    has_nan = params.use_missing and not params.zero_as_missing and bool(np.isnan(distinct[-1]))
    sampled, n_nan = int(counts.sum()), int(counts[-1]) * has_nan
    values, counts = distinct[: len(distinct) - has_nan], counts[: len(distinct) - has_nan]
    values, inverse = np.unique(np.where(np.abs(values) > ZERO, values, 0.0), return_inverse=True)
    last_of_run = np.ones(len(values), np.bool_)  # values one float apart count as one
    last_of_run[:-1] = np.nextafter(values[:-1], np.inf) < values[1:]
    running = np.bincount(inverse, counts, len(values)).cumsum()[last_of_run].astype(np.int64)
    values, counts = values[last_of_run], np.diff(running, prepend=0)

    max_bin = params.max_bin - has_nan
    cuts = find_cuts(values, counts, max_bin, params.min_data_in_bin)
    cuts = cuts[np.sign(values[cuts]) == np.sign(values[cuts + 1])]
    with np.errstate(over="ignore"):
        edges = np.nextafter((values[cuts] + values[cuts + 1]) / 2, np.inf).tolist()
    edges += [-ZERO] if (values < 0).any() and max_bin > 1 else []
    edges += [ZERO] if (values > 0).any() and max_bin - 1 > sum(edge < 0 for edge in edges) else []
    bounds = np.sort(np.array(edges, np.float64))

    in_bin = np.bincount(bounds.searchsorted(values), counts, len(bounds) + 1)
    in_bin = np.append(in_bin, n_nan) if has_nan else in_bin
    left = in_bin.cumsum()[:-1]
    balance = int(np.minimum(left, sampled - left).max(initial=-1))
    base = int(in_bin.argmax() if in_bin.max() / sampled >= 0.7 else bounds.searchsorted(0.0))
    has_zero_bin = params.use_missing and params.zero_as_missing and len(bounds) > 1
    kind = NanBins if has_nan else ZeroBins if has_zero_bin else PlainBins
    return kind(bounds, has_nan or has_zero_bin, base=base, balance=balance)


def passes_pre_filter(bins: Bins, params: Params, n_rows: int) -> bool:
    least = int(params.min_data_in_leaf * min(params.bin_construct_sample_cnt, n_rows) / n_rows)
    return not params.feature_pre_filter or getattr(bins, "balance", least) >= least


def lightgbm_sample(n_rows: int, size: int, params: Params) -> Array:
    """The rows that LightGBM bins on, from its linear congruential generator."""
    state = params.data_random_seed if params.seed is None else params.seed

    def draw() -> int:
        nonlocal state
        state = (214013 * state + 2531011) % 2**32
        return state

    if params.seed is not None:
        state = (draw() >> 16 & 32767) % 32767
    rows: set[int] = set()
    if size > 1 and size > n_rows / math.log2(size):
        for row in range(n_rows):
            if (draw() >> 16 & 32767) / 32768 < (size - len(rows)) / (n_rows - row):
                rows.add(row)
    else:
        for last in range(n_rows - size, n_rows):
            row = draw() % 2**31 % (last + 1)
            rows.add(last if row in rows else row)
    return np.array(sorted(rows), np.intp)


class MimicConstrained(Constrained):
    """Children in the wrong order score 0. Under `path_smooth` that can beat the parent, and break monotonicity."""

    out_of_order = 0.0


class MimicScans(SplitFinder):
    """Sweeps with LightGBM's rounding: each running H starts at EPS, which decides ties and exact limits."""

    def candidates(self, node: Node) -> Candidates:
        histogram, scans, params = node.histogram, self.scans, self.criterion.params
        # A bin with rows can have an estimated count of 0, and an empty bin can be given the remainder.
        visit = ((histogram.sums != 0) | (histogram.count != 0)).take(scans.slot) | scans.is_first
        if node.features is not None:
            visit &= node.features.take(scans.feature)
        _, at, swept, rest, *_ = sweep(node, scans, visit.nonzero()[0], self.criterion)
        H, starts = histogram.H[scans.slot[at]], scans.is_first[at].nonzero()[0].tolist()
        for start, end in zip(starts, [*starts[1:], len(at)]):
            feature = scans.feature[at[start]]
            if scans.swept_left[at[start]] and implies_first_bin(self.data.bins[feature]):
                H[start] += (node.H - EPS) - histogram.H[self.data.slots(feature)].sum()
            else:
                H[start] += EPS
            H[start:end].cumsum(out=H[start:end])
        swept, rest = swept._replace(H=H), rest._replace(H=node.H - H)
        with np.errstate(all="ignore"):
            score = self.criterion.children_score(node, swept, rest, scans, at)
        H, count = np.minimum(swept.H, rest.H), np.minimum(swept.count, rest.count)
        count += params.min_data_in_leaf == 0  # then an estimate of 0 rows is enough
        return Candidates(scans, at, swept, rest, score, is_legal(H, count, params) & (H > 100 * EPS))

    def split_at(self, node: Node, gain: float, at: int, G: float, H: float, count: int) -> Split:
        """Missing values go left unless the upward scan did better, whether or not the node has any."""
        split = super().split_at(node, gain, at, G, H, count)
        return replace(split, missing_left=not self.scans.swept_left[at])


def implies_first_bin(bins: Bins) -> bool:
    return type(bins) is NanBins and bins.base == 0


class Memory(NamedTuple):
    """What LightGBM carries from a leaf to its children."""

    alive: Array | None  # the features that could still split it
    H: tuple[float, float]  # of the left and right child, a rounding or two from the truth
    drift: float  # the same kind of error, in its histogram's base bins


class MimicFinder(MixedFinder):
    def __init__(self, data: BinnedData, criterion: Criterion, scans: Scans, categorical: CategoryFinder) -> None:
        super().__init__(MimicScans(data, criterion, scans), categorical)
        categorical.alone = MimicScans(data, categorical.criterion, categorical.alone.scans)
        self.implied = [data.slots(f) for f, bins in enumerate(data.bins) if implies_first_bin(bins)]
        self.bases = [start + base for start, bins in zip(data.starts, data.bins) if (base := getattr(bins, "base", 0))]
        self.usable = np.array([passes_pre_filter(bins, criterion.params, data.n_rows) for bins in data.bins])
        self.memory: WeakKeyDictionary[Node, Memory] = WeakKeyDictionary()

    def inherited(self, node: Node) -> tuple[Array | None, float, float]:
        """The node's live features, its H as LightGBM has it, and the drift in its histogram."""
        if node.parent is None or node.parent not in self.memory:
            return self.usable, node.H, 0.0
        (alive, both, drift), side, parent = self.memory[node.parent], 1 - node.id % 2, node.parent
        is_smaller = (2 * node.count < parent.count) if side == 0 else (2 * node.count <= parent.count)
        own, siblings = both[side] - node.H, both[1 - side] - (parent.H - node.H)
        return alive, both[side], own if is_smaller else drift - siblings

    def as_seen(self, node: Node) -> Node:
        """The node with estimated counts, and without the features that an ancestor gave up on."""
        (alive, H, drift), sums = self.inherited(node), node.histogram.sums.copy()
        sums[self.bases] += 1j * drift
        count = np.floor(sums.imag * (node.count / (H + 2 * EPS)) + 0.5).astype(np.int64)
        for slots in self.implied:
            count[slots.start] += node.count - count[slots].sum()
        return replace(node, H=H + 2 * EPS, histogram=Histogram(sums, count), features=alive)

    def best_split(self, node: Node) -> Split | None:
        seen, alive = self.as_seen(node), np.zeros(len(self.data.bins), np.bool_)
        searches = [(self.criterion, self.numeric.candidates(seen))]
        searches += [(self.categorical.criterion, found) for found in self.categorical.candidates(seen)]
        for criterion, found in searches:
            to_beat = criterion.parent_score(seen) + criterion.params.min_gain_to_split
            alive[found.scans.feature[found.at[found.legal & (found.score > to_beat)]]] = True
        seen.features = alive if node.features is None else alive & node.features
        if (split := super().best_split(seen)) is None:
            return None
        rounded = split.left.H - EPS, seen.H - split.left.H - EPS
        self.memory[node] = Memory(alive, rounded, self.inherited(node)[2])
        H = float(node.histogram.H[self.data.slots(split.feature)][split.goes_left[:-1]].sum())  # the true sum
        return replace(split, left=split.left._replace(H=H), right=split.right._replace(H=node.H - H))
