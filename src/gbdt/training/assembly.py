"""The one place where options become objects. Each technique, and each of a user's parts, is plugged in here."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gbdt import booster
from gbdt.arrays import Array
from gbdt.booster import Ensemble, RowSampler, Scheme, Slots, no_feature_sampling
from gbdt.compat.mimic.objectives import UnrenewedHuber
from gbdt.data.binned import check_length
from gbdt.engine import Engine
from gbdt.fast import seam
from gbdt.fine_print.grid import score_resolution
from gbdt.grower import Rules, priority
from gbdt.histogram import build_histogram
from gbdt.limits import MAX_HISTOGRAM_BINS, check_limit
from gbdt.objectives import Objective
from gbdt.params import Params
from gbdt.split import gain, leaf_value
from gbdt.techniques.bagging import Bagging
from gbdt.techniques.balance import Balanced
from gbdt.techniques.columns import FeatureFractions
from gbdt.techniques.dart import Dart
from gbdt.techniques.goss import Goss
from gbdt.techniques.levelwise import shallowest_first
from gbdt.techniques.losses import OBJECTIVES
from gbdt.techniques.wrapped import renews_leaves
from gbdt.training.data import TrainingData
from gbdt.training.dialect import FLAG, dialect_of
from gbdt.training.own_objectives import CheckedObjective, Custom, WithOwnGradients
from gbdt.training.parts import OwnGainRules, Parts, part
from gbdt.training.settings import constraints_in, is_balanced

PRIORITIES = {"leafwise": priority, "levelwise": shallowest_first}
SCHEMES: dict[str, Callable[[list[list[int]]], Scheme]] = {"gbdt": lambda drops: Scheme(), "dart": Dart}


@dataclass(frozen=True)
class Own:
    """What a user brought: parts, and an `Objective` subclass or a function from scores to g and h."""

    parts: Parts = field(default_factory=dict)
    objective: Any = None

    @property
    def names(self) -> list[str]:
        """For the model's record. Its parameters show an objective function already."""
        return sorted([*self.parts, "objective"] if isinstance(self.objective, Objective) else self.parts)


STOCK = Own()


def refuse_conflicts(params: Params, own: Own) -> None:
    """An option that needs a stock part would otherwise drop the user's without a word."""
    needs = [(FLAG, name) for name in dialect_of(params).stock_parts]
    for option in constraints_in(params):
        needs += [(option, "gain"), (option, "leaf_value")]
    if params.grow_policy != "leafwise":
        needs.append((f"grow_policy={params.grow_policy!r}", "priority"))
    if "leaf_value" in own.parts and renews_leaves(plain_objective(params, own)):
        needs.append((f"objective={params.objective!r}, which sets the leaves itself,", "leaf_value"))
    for option, name in needs:
        if name in own.parts:
            raise ValueError(f"{option} needs the stock {name}, so it cannot be used with your own part {name!r}")
    if "gradients" in own.parts and own.objective is not None:
        raise ValueError("the part 'gradients' and your own objective both give the gradients: choose one")


def plain_objective(params: Params, own: Own) -> Objective:
    if isinstance(own.objective, Objective):
        objective = copy.copy(own.objective)
        objective.params = params
        return objective
    if params.objective == "custom":
        return Custom(params, own.objective)
    if params.objective == "huber" and params.mimic_losses:
        return UnrenewedHuber(params)
    return OBJECTIVES[params.objective](params)


def make_objective(train: TrainingData, params: Params, own: Own = STOCK) -> Objective:
    if params.objective == "custom" and own.objective is None and "gradients" not in own.parts:
        raise ValueError("the objective is custom, but no function was given for it")
    dialect = dialect_of(params)
    objective = dialect.loss(plain_objective(params, own))
    if isinstance(own.objective, Objective):
        objective = CheckedObjective(objective)
    if "gradients" in own.parts:
        objective = WithOwnGradients(objective, part(own.parts, "gradients"))
    if is_balanced(params):
        objective = Balanced(objective, train.targets.counted()[0])
    return dialect.rounded(objective)


def make_rules(train: TrainingData, params: Params, own: Own, resolution: float | None = None) -> Rules:
    if resolution is None:
        fits_residuals = params.objective in ("regression", "huber")
        resolution = score_resolution(*train.targets.counted()) if fits_residuals else 0.0
    order = part(own.parts, "priority", PRIORITIES[params.grow_policy])
    if constraints_in(params):
        renewed = renews_leaves(plain_objective(params, own))
        return dialect_of(params).constrained(params, priority=order, resolution=resolution, renews_leaves=renewed)
    kind = OwnGainRules if "gain" in own.parts else Rules
    return kind(params, part(own.parts, "gain", gain), part(own.parts, "leaf_value", leaf_value), order, resolution)


def make_row_sampler(train: TrainingData, params: Params) -> RowSampler:
    kind = Goss if params.data_sample_strategy == "goss" else Bagging if params.bagging_fraction < 1 else RowSampler
    return kind(params, train.targets.present)


def make_slots(train: TrainingData, params: Params, own: Own, resolution: float | None = None) -> Slots:
    _check_shape(train, params, own)
    refuse_conflicts(params, own)
    is_sampled = params.feature_fraction < 1 or params.feature_fraction_bynode < 1
    features = FeatureFractions(params, train.binned.data) if is_sampled else no_feature_sampling
    return Slots(make_rules(train, params, own, resolution), make_row_sampler(train, params), features)


def _check_shape(train: TrainingData, params: Params, own: Own) -> None:
    data = train.binned.data
    schema = train.schema
    check_length(params, "monotone_constraints", schema)
    for f in schema.categorical if params.monotone_constraints else ():
        if params.monotone_constraints[f]:
            raise ValueError(f"monotone_constraints cannot apply to {schema.names[f]!r}: categories have no order")
    leaves = min(params.num_leaves, data.n_rows // max(params.min_data_in_leaf, 1))
    bins = data.n_bins * len(data.bins) if "histogram" in own.parts else sum(each.size for each in data.bins)
    check_limit(bins * leaves, MAX_HISTOGRAM_BINS, "bins × leaves", "Lower max_bin or num_leaves.")


def make_engine(train: TrainingData, own: Own, job: seam.Training) -> Engine:
    data = train.binned.data
    search = dialect_of(job.params).search(data, job.params)
    return seam.faster(Engine(data, search, part(own.parts, "histogram", build_histogram)), job)


def start_score(train: TrainingData, objective: Objective, first_round: int, unsplit: Array | bool = False) -> Array:
    """The constant that a new model starts from. An `init_score` or earlier rounds take its place.

    As in LightGBM, a class whose first tree is `unsplit` has the best constant even without `boost_from_average`.
    """
    params = objective.params
    if first_round or train.targets.init_score is not None:
        return np.zeros(params.num_class)
    return booster.start_score(objective, *train.targets.counted(), params.boost_from_average | unsplit)


def make_ensemble(
    train: TrainingData,
    own: Own,
    job: seam.Training,
    offsets: Array,
    first_round: int,
    drops: list[list[int]],
    start: Array | None = None,
) -> Ensemble:
    """It goes on from the scores in `offsets`, which `first_round` earlier rounds and any `init_score` gave.

    A scheme that hides rounds keeps its record in `drops`, and follows what that holds already.
    """
    params = job.params
    slots = make_slots(train, params, own)
    objective = make_objective(train, params, own)
    if start is None:
        start = start_score(train, objective, first_round)
    engine = make_engine(train, own, job)
    label, weight, *_ = train.targets
    ensemble = Ensemble(engine, label, objective, slots.rules, weight=weight, start=start, assembled=slots)
    ensemble.scheme = SCHEMES[params.boosting](drops)
    ensemble.scores += offsets
    ensemble.round_index = first_round
    return ensemble
