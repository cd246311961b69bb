"""What every view of one tree shares: the data, the gradients, and the means to ask the real search again."""

import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array
from gbdt.compat.mimic.search import OnLightGBMsBins
from gbdt.compat.parameters import canonical
from gbdt.data.binned import BINNING_PARAMS
from gbdt.data.tables import Matrix, is_sparse
from gbdt.engine import Engine, Root
from gbdt.explain.words import Words
from gbdt.fast.seam import Training
from gbdt.fine_print.routing import is_by_category
from gbdt.grower import Grower, Node, Rules
from gbdt.objectives import LogScale, Objective
from gbdt.params import Params
from gbdt.split import Split
from gbdt.techniques.columns import FeatureFractions
from gbdt.techniques.missing import MissingIsZero, ZeroIsMissing
from gbdt.training import assembly
from gbdt.training.data import TrainingData
from gbdt.training.dialect import Dialect, dialect_of
from gbdt.training.parts import Parts, part
from gbdt.training.settings import parse_params

BEFORE_GROWTH = {*BINNING_PARAMS, "objective", "num_class", "boosting", "categorical_feature", "gradients"}
READINGS = {each.missing_type: each.read for each in (MissingIsZero, ZeroIsMissing)}


class Searcher(NamedTuple):
    """What `find_split` needs beside a node."""

    engine: Engine
    rules: Rules


def raw_column(matrix: Matrix, feature: int, rows: Array | None = None) -> Array:
    column = matrix[:, [feature]].toarray()[:, 0] if is_sparse(matrix) else matrix[:, feature]
    return (column if rows is None else column[rows]).astype(np.float64)


@dataclass(eq=False)
class Context:
    train: TrainingData
    words: Words
    params: Params
    own: assembly.Own
    gradients: Array
    hessians: Array
    grower: Grower
    place: tuple[int, int]  # round and class
    searchers: dict[str, Searcher] = field(default_factory=dict)
    last: tuple[Node, Node] | None = None

    @property
    def dialect(self) -> Dialect:
        return dialect_of(self.params)

    @cached_property
    def objective(self) -> Objective:
        return assembly.plain_objective(self.params, self.own)

    @cached_property
    def engine(self) -> Engine:
        return assembly.make_engine(self.train, self.own, Training(replace(self.params, engine="numpy")))

    @cached_property
    def exact(self) -> Root:
        """The gradients and Hessians as the grower had them: sampled, and rounded to the grid."""
        return self.engine.root(self.gradients, self.hessians, self.grower.sample)

    @cached_property
    def dust(self) -> float:
        """A G smaller than this is what rounding each gradient to the grid left of 0, and is shown as 0."""
        return self.exact.total.count * 2.0**-52 * float(np.abs(self.exact.gradients).sum())

    @property
    def order_in_words(self) -> str:
        """Which leaf is split next."""
        if "priority" in self.own.parts:
            return "the leaf with the highest priority, by your own function"
        return "the shallowest leaf" if self.params.grow_policy == "levelwise" else "the leaf with the highest gain"

    def is_clipped(self, node: Node, value: float) -> bool:
        """Does `value` differ from the grower's because of `max_step`, rather than a renewal?"""
        return value != node.value and type(self.objective).leaf_values is LogScale.leaf_values

    # Asking again, under other parameters.

    def changed(self, changes: dict[str, Any]) -> Params:
        return parse_params(self.params.changed() | changes)

    def offered(self, node: Node, **changes: Any) -> Any:
        """The features that sampling would offer the node."""
        return FeatureFractions(replace(self.params, **changes), self.train.binned.data)(*self.place)(node)

    def regrow(self, **changes: Any) -> Grower:
        """A new grower for the same tree, on NumPy."""
        params = self.changed(changes)
        slots = assembly.make_slots(self.train, params, self.own, self.grower.rules.resolution)
        features = slots.features(*self.place)
        return Grower(self.engine, self.gradients, self.hessians, slots.rules, self.grower.sample, features)

    def restarted(self, parts: Parts, changes: dict[str, Any]) -> Context:
        """The same gradients under a grower that has made no split yet."""
        changes = canonical(changes)
        if fixed := {*changes, *parts} & BEFORE_GROWTH:
            raise ValueError(f"{fixed.pop()} shaped the bins or the gradients: give it to gbdt.by_hand instead")
        own = replace(self.own, parts={**self.own.parts, **parts})
        fresh = replace(self, params=self.changed(changes), own=own, searchers={}, last=None)
        fresh.grower = fresh.regrow()
        return fresh

    def rules(self, params: Params) -> Rules:
        """Looser limits reach candidates that training never did, so there a user's gain may be NaN."""
        own = self.own
        if "gain" in own.parts:
            lenient = replace(part(own.parts, "gain"), is_strict=False)
            own = replace(own, parts={**own.parts, "gain": lenient})
        return assembly.make_rules(self.train, params, own, self.grower.rules.resolution)

    def searcher(self, **changes: Any) -> Searcher:
        """The real search, on NumPy."""
        if (key := repr(changes)) not in self.searchers:
            params = self.changed(changes)
            dialect = dialect_of(params)
            search = dialect.search if dialect is self.dialect else OnLightGBMsBins
            engine = copy.copy(self.engine)
            engine.search = search(self.train.binned.data, params)
            self.searchers[key] = Searcher(engine, self.rules(params))
        return self.searchers[key]

    def full(self, node: Node) -> Node:
        """A copy of the node with its histogram. Sums are exact, so it is the one that the grower had."""
        if self.last is None or self.last[0] is not node:
            histogram = self.engine.histogram(node, self.exact.gradients, self.exact.hessians)
            self.last = node, replace(node, histogram=histogram, features=self.grower.features(node))
        return self.last[1]

    # Features, rows and splits.

    def bins(self, feature: int) -> Any:
        return self.train.binned.data.bins[feature]

    def codes(self, feature: int, rows: Array) -> Array:
        return self.engine.look_up(rows, feature, np.arange(self.bins(feature).size + 1))

    def values(self, feature: int, rows: Array | None) -> Array:
        """As the feature's bins read them: NaN is missing, and nothing else is."""
        column = raw_column(self.train.matrix(), feature, rows)
        read = READINGS.get(self.bins(feature).missing_type)
        return read(column) if read else column

    def goes_left(self, split: Split) -> Array:
        """By code."""
        return self.bins(split.feature).goes_left(split.bin, split.missing_left)

    def question(self, split: Split) -> str:
        return self.words.question(split.feature, *cut_of(split, self.bins(split.feature)))


def cut_of(split: Split, bins: Any) -> tuple[float, Array | None]:
    """A split's threshold, and the codes of its categories if it has those instead."""
    return bins.threshold(split.bin), bins.categories_in(split.bin) if is_by_category(split) else None
