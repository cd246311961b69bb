"""The one place where option strings become objects. Each technique is plugged into its slot here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import BinnedData
from gbdt.booster import Ensemble, FeatureSampler, RowSampler, Scheme, Slots
from gbdt.compat import mimic
from gbdt.compat.labels import Targets
from gbdt.compat.schema import Schema
from gbdt.compat.tables import Matrix
from gbdt.engine import Engine
from gbdt.fast.choice import thread_count, use_numba, with_fallback
from gbdt.grower import highest_gain
from gbdt.limits import MAX_HISTOGRAM_BINS, check_limit
from gbdt.objectives import Logistic, LogScale, Objective, Softmax, SquaredError
from gbdt.params import Params
from gbdt.prediction.forest import Forest
from gbdt.prepare import Binned, check_length, checksum
from gbdt.split import Criterion, SplitFinder
from gbdt.techniques import losses
from gbdt.techniques.bagging import Bagging
from gbdt.techniques.categorical import CategoryFinder, MixedFinder
from gbdt.techniques.columns import FeatureFractions
from gbdt.techniques.constraints import Constrained, ConstrainedCategories
from gbdt.techniques.dart import Dart
from gbdt.techniques.goss import Goss
from gbdt.techniques.levelwise import shallowest_first
from gbdt.techniques.sparse import SparseData, SparseEngine
from gbdt.techniques.tuned import SCAN_POSITIONS, TunedEngine, WideFinder
from gbdt.tree import Tree

OBJECTIVES: dict[str, type[Objective]] = {
    "regression": SquaredError,
    "regression_l1": losses.AbsoluteError,
    "huber": losses.Huber,
    "quantile": losses.Quantile,
    "poisson": losses.Poisson,
    "gamma": losses.Gamma,
    "tweedie": losses.Tweedie,
    "binary": Logistic,
    "cross_entropy": Logistic,
    "multiclass": Softmax,
}
SCHEMES: dict[str, type[Scheme]] = {"gbdt": Scheme, "dart": Dart}
PRIORITIES = {"leafwise": highest_gain, "levelwise": shallowest_first}
type ObjectiveFunction = Callable[[Array], Any]


@dataclass(eq=False)
class TrainingData:
    """A Dataset made ready for one set of parameters."""

    schema: Schema
    matrix: Callable[[], Matrix]  # the converted table, which a subset builds only when asked
    targets: Targets
    binned: Binned

    @property
    def fingerprint(self) -> str:
        """Rows, and checksums of the features and of the labels, weights and initial scores."""
        return f"{self.binned.data.n_rows}-{self.binned.checksum:08x}-{checksum(*self.targets[:3]):08x}"


def training_threads(params: Params, n_rows: int, cells: int, rounds_done: int = 0, rounds_ahead: int = 0) -> int:
    """The Numba engine's threads, or 0 for NumPy. `auto` goes by an estimate of NumPy's time for a round."""
    leaves = min(params.num_leaves, n_rows / max(params.min_data_in_leaf, 1))
    seconds = params.num_class * (100e-6 * leaves + 9e-9 * cells + 30e-9 * n_rows + 2e-6 * leaves * cells / n_rows)
    fast = use_numba(params.engine, "accumulate", cells, rounds_done * seconds, rounds_ahead * seconds)
    return thread_count(params.num_threads) if fast else 0


def make_engine(data: BinnedData, threads: int) -> Engine:
    if threads:
        from gbdt.fast.engine import FastEngine

        return FastEngine(data, threads)
    return SparseEngine(data) if isinstance(data, SparseData) else TunedEngine(data)


def forest_type(engine: str, n_rows: int, n_trees: int) -> type[Forest]:
    seconds = n_trees * (3e-7 + n_rows * (1e-8 if n_rows > 2000 else 8e-8))  # NumPy's, by masks or by walking
    return _fast_forest() if use_numba(engine, "walk", n_rows * n_trees // 100, seconds) else Forest


@cache
def _fast_forest() -> type[Forest]:
    from gbdt.fast.forest import FastForest

    return FastForest


def is_log_scale(objective: str) -> bool:
    return issubclass(OBJECTIVES.get(objective, Objective), LogScale)


def make_objective(params: Params, targets: Targets, function: ObjectiveFunction | None, threads: int = 0) -> Objective:
    objective: Objective
    if params.objective == "custom":
        if function is None:
            raise ValueError("the objective is custom, but no function was given for it")
        objective = losses.Custom(params, function)
    elif params.objective == "binary" and (params.is_unbalance or params.scale_pos_weight != 1):
        label = targets.counted()[0]
        negative, positive = len(label) - label.sum(), label.sum()
        if params.is_unbalance and negative and positive:
            objective = losses.WeightedLogistic(params, max(positive / negative, 1), max(negative / positive, 1))
        else:
            objective = losses.WeightedLogistic(params, 1.0, params.scale_pos_weight)
    elif params.objective == "huber" and params.mimic_losses:
        objective = mimic.UnrenewedHuber(params)
    else:
        objective = OBJECTIVES[params.objective](params if params.objective == "binary" else replace(params, sigmoid=1))
    if threads and type(objective) in (SquaredError, Logistic):
        from gbdt.fast.gradients import FastObjective

        objective = FastObjective(objective, threads)
    return mimic.Float32Objective(objective) if params.mimic_lightgbm else objective


def score_resolution(params: Params, targets: Targets) -> float:
    """How closely a model can fit its labels at all, given float64 scores and the grid of the first round."""
    if params.objective not in ("regression", "huber"):
        return 0.0
    label, weight = targets.counted()
    spread = np.average(np.abs(label - np.average(label, weights=weight)), weights=weight)
    return float(2.0**-52 * (len(label) * spread + 2 * np.average(np.abs(label), weights=weight)))


def make_finder(train: TrainingData, params: Params, threads: int, resolution: float) -> SplitFinder:
    data, scans = train.binned.data, train.binned.scans
    constrained = params.max_delta_step > 0 or params.path_smooth > 0 or any(params.monotone_constraints)
    kind = Criterion if not constrained else mimic.MimicConstrained if params.mimic_lightgbm else Constrained
    criterion = kind(params, resolution)
    for_categories = ConstrainedCategories(params, resolution) if constrained else criterion
    features = [f for f in train.schema.categorical if data.bins[f].size > 1]
    if params.mimic_lightgbm:
        return mimic.MimicFinder(data, criterion, scans, CategoryFinder(data, for_categories, features))
    wide = len(scans.slot) > 2 * SCAN_POSITIONS and not threads
    numeric, categorical = (WideFinder if wide else SplitFinder)(data, criterion, scans), CategoryFinder
    if threads:
        from gbdt.fast.finders import FastCategoryFinder, FastSplitFinder

        numeric, categorical = FastSplitFinder(data, criterion, scans, threads), FastCategoryFinder
    return MixedFinder(numeric, categorical(data, for_categories, features)) if features else numeric


def make_slots(train: TrainingData, params: Params, threads: int) -> Slots:
    data, schema = train.binned.data, train.schema
    check_length(params, "monotone_constraints", schema)
    for f in schema.categorical if params.monotone_constraints else ():
        if params.monotone_constraints[f]:
            raise ValueError(f"monotone_constraints cannot apply to {schema.names[f]!r}: categories have no order")
    leaves = min(params.num_leaves, data.n_rows // max(params.min_data_in_leaf, 1))
    check_limit(data.n_slots * leaves, MAX_HISTOGRAM_BINS, "bins × leaves", "Lower max_bin or num_leaves.")
    rows = Goss if params.data_sample_strategy == "goss" else Bagging if params.bagging_fraction < 1 else RowSampler
    sampled = params.feature_fraction < 1 or params.feature_fraction_bynode < 1
    return Slots(
        make_finder(train, params, threads, score_resolution(params, train.targets)),
        rows(params, train.targets.present),
        FeatureFractions(params, data) if sampled else FeatureSampler(),
        PRIORITIES[params.grow_policy],
    )


def start_score(train: TrainingData, params: Params, objective: Objective, first_round: int) -> Array:
    """The constant that a new model starts from. An `init_score` or earlier rounds take its place."""
    if first_round or train.targets.init_score is not None or not params.boost_from_average:
        return np.zeros(params.num_class)
    return objective.start_score(*train.targets.counted())


@with_fallback
def scores_of(
    trees: Sequence[Tree], start: Array, matrix: Callable[[], Matrix], targets: Targets, params: Params
) -> Array:
    """What the rows score before a stage adds anything: `init_score`, the start score, then earlier trees."""
    scores = start[:, None] + (np.zeros(len(targets.label)) if targets.init_score is None else targets.init_score)
    if not trees:
        return scores
    forest = forest_type(params.engine, len(targets.label), len(trees))(trees, params.num_class)
    return forest.scores(matrix(), scores, params.num_threads)


def make_ensemble(
    train: TrainingData, params: Params, objective: Objective, scores: Array, round_index: int, threads: int
) -> Ensemble:
    return Ensemble(
        make_engine(train.binned.data, threads),
        train.targets.label,
        objective,
        params,
        weight=train.targets.weight,
        scores=scores,
        slots=make_slots(train, params, threads),
        scheme=SCHEMES[params.boosting](),
        round_index=round_index,
    )
