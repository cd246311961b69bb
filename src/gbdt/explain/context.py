"""What every view of one tree shares: the data, the gradients, and the means to ask the real finder again."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gbdt import assembly
from gbdt.arrays import Array
from gbdt.compat.mimic import MimicFinder
from gbdt.compat.parameters import canonical, parse_params
from gbdt.compat.tables import Matrix, is_sparse
from gbdt.engine import Engine
from gbdt.explain.words import Words
from gbdt.grower import Grower
from gbdt.params import Params
from gbdt.prepare import BINNING_PARAMS
from gbdt.split import Criterion, Node, Scans, SplitFinder, Sums
from gbdt.techniques.categorical import MixedFinder
from gbdt.techniques.columns import FeatureFractions

type GainFunction = Callable[[Sums, Sums], Any]


@dataclass
class OwnGain(Criterion):
    """A student's `gain(left, right)`, where each side has arrays `.G`, `.H` and `.count`."""

    function: GainFunction = field(kw_only=True)

    def parent_score(self, node: Node) -> float:
        return 0.0

    def noise(self, node: Node, parent_score: float) -> float:
        return super().noise(node, super().parent_score(node))

    def children_score(self, node: Node, swept: Sums, rest: Sums, scans: Scans, at: Array) -> Array:
        flip = scans.swept_left[at]
        left, right = (Sums(*(np.where(flip, a, b) for a, b in zip(*pair))) for pair in [(swept, rest), (rest, swept)])
        gains = np.asarray(self.function(left, right), np.float64)
        if gains.shape != at.shape:
            raise ValueError(f"the gain function must return one gain for each of the {len(at)} candidates")
        return np.where(np.isnan(gains), -np.inf, gains)


def raw_column(matrix: Matrix, feature: int, rows: Array | None = None) -> Array:
    column = matrix[:, [feature]].toarray()[:, 0] if is_sparse(matrix) else matrix[:, feature]
    return (column if rows is None else column[rows]).astype(np.float64)


@dataclass(eq=False)
class Context:
    train: assembly.TrainingData
    words: Words
    params: Params
    gradients: Array
    hessians: Array
    grower: Grower
    place: tuple[int, int]  # round and class
    gain: GainFunction | None = None
    finders: dict[str, SplitFinder] = field(default_factory=dict)
    last: tuple[Node, Node] | None = None

    @cached_property
    def engine(self) -> Engine:
        return assembly.make_engine(self.train.binned.data, 0)

    @cached_property
    def pairs(self) -> Array:
        return self.engine.root(self.gradients, self.hessians, self.grower.sample)[0]

    @cached_property
    def dust(self) -> float:
        """A G smaller than this is what rounding each gradient to the grid left of 0, and is shown as 0."""
        return self.grower.root.count * 2.0**-52 * float(np.abs(self.pairs.real).sum())

    def offered(self, node: Node, **changes: Any) -> Array:
        """The features that sampling would offer the node, with some parameters changed."""
        return FeatureFractions(replace(self.params, **changes), self.train.binned.data)(*self.place)(node)  # type: ignore[return-value]

    @property
    def resolution(self) -> float:
        return self.grower.finder.criterion.resolution

    def is_clipped(self, node: Node, value: float) -> bool:
        """Does `value` differ from the grower's because of `max_step`, rather than a renewal?"""
        return value != node.value and assembly.is_log_scale(self.params.objective)

    def regrow(self, **changes: Any) -> Grower:
        """A new grower for the same tree, on NumPy, with some parameters changed."""
        params = parse_params(self.params.changed() | changes)
        slots = assembly.make_slots(self.train, params, 0)
        return Grower(
            self.engine, self.gradients, self.hessians, params, sample=self.grower.sample, priority=slots.priority,
            features=slots.features(*self.place), finder=own_finder(self.train, params, self.gain, self.resolution),
        )  # fmt: skip

    def restarted(self, gain: GainFunction | None, changes: dict[str, Any]) -> Context:
        """The same gradients under a grower that has made no split yet."""
        changes = canonical(changes)
        if fixed := changes.keys() & {*BINNING_PARAMS, "objective", "num_class", "boosting", "categorical_feature"}:
            raise ValueError(f"{fixed.pop()} shaped the bins or the gradients: give it to gbdt.by_hand instead")
        fresh = replace(self, params=parse_params(self.params.changed() | changes), gain=gain, finders={}, last=None)
        fresh.grower = fresh.regrow()
        return fresh

    def full(self, node: Node) -> Node:
        """A copy of the node with its histogram. Sums are exact, so it is the one that the grower had."""
        if self.last is None or self.last[0] is not node:
            histogram = self.engine.histogram(self.pairs, node)
            self.last = node, replace(node, histogram=histogram, features=self.grower.features(node))
        return self.last[1]

    def finder(self, **changes: Any) -> SplitFinder:
        """The real finder, on NumPy, under this tree's parameters with some changed."""
        if (key := repr(changes)) not in self.finders:
            params = parse_params(self.params.changed() | changes)
            finder = self.finders[key] = own_finder(self.train, params, self.gain, self.resolution)
            if isinstance(finder, MimicFinder) and isinstance(self.grower.finder, MimicFinder):
                finder.memory = self.grower.finder.memory
        return self.finders[key]

    def codes(self, feature: int, rows: Array) -> Array:
        data = self.train.binned.data
        table, column = data.lookup(feature, np.arange(data.bins[feature].size + 1))
        return table.take(column.take(rows))

    def values(self, feature: int, rows: Array) -> Array:
        return raw_column(self.train.matrix(), feature, rows)


def own_finder(
    train: assembly.TrainingData, params: Params, gain: GainFunction | None, resolution: float
) -> SplitFinder:
    finder = assembly.make_finder(train, params, 0, resolution)
    if gain is not None:
        if type(finder.criterion) is not Criterion or params.mimic_lightgbm:
            raise ValueError("your own gain replaces the one that constraints and mimic_lightgbm need: turn them off")
        finder.criterion = OwnGain(params, resolution, function=gain)
        if isinstance(finder, MixedFinder):
            categorical = finder.categorical
            finder.numeric.criterion = categorical.criterion = categorical.alone.criterion = finder.criterion
            categorical.sorted_criterion = replace(finder.criterion, params=categorical.sorted_criterion.params)
    return finder
