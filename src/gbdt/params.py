"""Every parameter: its name, default, aliases, range and meaning, in one place.

`Params` is frozen, is validated once, and is passed whole to the layers.

>>> Params(lambda_l2=1).num_leaves
31
>>> Params(num_leaves=1)
Traceback (most recent call last):
ValueError: num_leaves must be in [2, 131072], not 1
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

MAX_LEAVES = 131_072
MAX_BIN = 65_535
MAX_CLASSES = 10_000


def option(default: Any, doc: str, allowed: str | tuple[str, ...] = "", aliases: str = "") -> Any:
    """Declare a parameter. `allowed` is an interval such as "(0, 1]", or a tuple of choices."""
    return field(default=default, metadata={"doc": doc, "allowed": allowed, "aliases": aliases.split()})


# fmt: off
@dataclass(frozen=True, repr=False, eq=False)
class Params:
    """The settings of one training run, under LightGBM's names and with its defaults."""

    # Boosting
    objective: str = option(
        "regression", "The loss to minimise: a name, an `Objective`, or a function `f(scores, dataset) -> (g, h)`.",
        "", "objective_type app application loss")
    num_iterations: int = option(
        100, "Rounds of boosting. In `params` it overrides the `num_boost_round` argument.", "[1, inf)",
        "num_iteration n_iter num_tree num_trees num_round num_rounds nrounds num_boost_round "
        "n_estimators max_iter")
    learning_rate: float = option(
        0.1, "Shrinkage: the share of each tree that is added to the model.", "(0, inf)",
        "shrinkage_rate eta")
    max_step: float = option(
        2.0, "Most that one tree may move a raw score that is a logarithm or log-odds; 0 means no limit. "
        "Off under `mimic_lightgbm`. Not in LightGBM.", "[0, inf)")
    boost_from_average: bool = option(True, "Start from the best constant score rather than from 0.")
    boosting: str = option(
        "gbdt", "`dart` hides some earlier trees each round. `goss` is `gbdt` with GOSS sampling.",
        ("gbdt", "dart", "goss"), "boosting_type boost")

    # Tree shape
    num_leaves: int = option(
        31, "Most leaves in a tree.", f"[2, {MAX_LEAVES}]", "num_leaf max_leaves max_leaf max_leaf_nodes")
    max_depth: int = option(-1, "Most splits between the root and a leaf; 0 or less means no limit.")
    grow_policy: str = option(
        "leafwise", (
            "Which leaf splits next: the highest gain, or the "
            "shallowest. Not in LightGBM."
        ), ("leafwise", "levelwise"))

    # Splits and leaves
    min_data_in_leaf: int = option(
        20, "Fewest rows in a leaf.", "[0, inf)",
        "min_data_per_leaf min_data min_child_samples min_samples_leaf")
    min_sum_hessian_in_leaf: float = option(
        1e-3, "Smallest sum of Hessians in a leaf.", "[0, inf)",
        "min_sum_hessian_per_leaf min_sum_hessian min_hessian min_child_weight")
    min_gain_to_split: float = option(
        0.0, "A split must gain strictly more than this.", "[0, inf)", "min_split_gain")
    lambda_l1: float = option(
        0.0, "Moves each leaf's G towards 0 by this much.", "[0, inf)", "reg_alpha l1_regularization")
    lambda_l2: float = option(
        0.0, "Is added to each leaf's H.", "[0, inf)", "reg_lambda lambda l2_regularization")
    max_delta_step: float = option(
        0.0, "Largest size of a leaf value before shrinkage; 0 or less means no limit.", "",
        "max_tree_output max_leaf_output")
    path_smooth: float = option(
        0.0, "Pulls a leaf's value towards its parent's, as if that had this many rows.", "[0, inf)")
    monotone_constraints: Sequence[int] = option(
        (), "For each feature: 1 if the score may only rise with it, -1 if only fall, else 0.", "[-1, 1]",
        "mc monotone_constraint monotonic_cst")

    # Bins
    max_bin: int = option(255, "Most bins for a numeric feature.", f"[2, {MAX_BIN}]", "max_bins")
    max_bin_by_feature: Sequence[int] = option((), "`max_bin` for each feature.", f"[2, {MAX_BIN}]")
    min_data_in_bin: int = option(3, "Rows that a bin collects before it is closed.", "[1, inf)")
    bin_construct_sample_cnt: int = option(
        200_000, "Rows sampled to choose the bin edges.", "[1, inf)", "subsample_for_bin")
    bin_edges: Mapping[int | str, Sequence[float]] | None = option(
        None, "Your own edges, as `{feature: [edge, ...]}`. Not in LightGBM.")
    use_missing: bool = option(True, "Learn a direction for NaN. If false, NaN is read as 0.")
    zero_as_missing: bool = option(False, "Treat 0 as missing too.")
    enable_bundle: bool = option(
        True, "Store mutually exclusive features in one column (EFB). Never changes the model.", "",
        "is_enable_bundle bundle")

    # Categories
    categorical_feature: Sequence[int | str] | None = option(
        None, "Indexes or names of categorical features; usually given to `Dataset`.", "",
        "cat_feature categorical_column cat_column categorical_features")
    max_cat_to_onehot: int = option(
        4, "A feature with fewer categories than this is split one against the rest.", "[1, inf)")
    max_cat_threshold: int = option(32, "Most categories on the left of a sorted split.", "[1, inf)")
    cat_smooth: float = option(
        10.0, "Is added to H when categories are sorted; a category with fewer rows goes right.", "[0, inf)")
    cat_l2: float = option(10.0, "Is added to `lambda_l2` in a sorted split.", "[0, inf)")
    min_data_per_group: int = option(
        100, "Fewest rows on each side of a sorted split, and between two candidates.", "[1, inf)")

    # Sampling
    bagging_fraction: float = option(
        1.0, "Chance that a row is used in a round.", "(0, 1]", "sub_row subsample bagging")
    bagging_freq: int = option(
        0, "Rounds between draws of the rows; 0 means every round, and less switches bagging off.", "",
        "subsample_freq")
    data_sample_strategy: str = option(
        "bagging", "`goss` keeps the rows with large gradients and samples the others.", ("bagging", "goss"))
    top_rate: float = option(0.2, "GOSS: share of rows kept for their gradient.", "[0, 1]")
    other_rate: float = option(0.1, "GOSS: share of rows drawn from the rest.", "[0, 1]")
    feature_fraction: float = option(
        1.0, "Share of the features offered to each tree.", "(0, 1]", "sub_feature colsample_bytree")
    feature_fraction_bynode: float = option(
        1.0, "Share of the tree's features offered to each node.", "(0, 1]",
        "sub_feature_bynode colsample_bynode")
    seed: int | None = option(None, "Is mixed into every random draw.", "", "random_seed random_state")
    bagging_seed: int = option(3, "Is mixed into the draws of rows.", "", "bagging_fraction_seed")
    feature_fraction_seed: int = option(2, "Is mixed into the draws of features.")
    drop_seed: int = option(4, "Is mixed into DART's draws.")
    data_random_seed: int = option(1, "Is mixed into the draw of rows for binning.", "", "data_seed")

    # DART
    drop_rate: float = option(0.1, "Average chance that an earlier round is hidden.", "[0, 1]", "rate_drop")
    max_drop: int = option(50, "Most rounds hidden at once; 0 or less means no limit.")
    skip_drop: float = option(0.5, "Chance that a round hides nothing.", "[0, 1]")
    uniform_drop: bool = option(False, "Hide all rounds equally often, rather than by their weight.")
    xgboost_dart_mode: bool = option(False, "Reweight with k + learning_rate in place of k + 1.")

    # Objectives
    num_class: int = option(1, "Number of classes, for `multiclass`.", f"[1, {MAX_CLASSES}]", "num_classes")
    sigmoid: float = option(1.0, "`binary`: steepness of the logistic curve.", "(0, inf)")
    scale_pos_weight: float = option(1.0, "`binary`: extra weight of the positive rows.", "(0, inf)")
    is_unbalance: bool = option(
        False, "`binary`: weight the smaller class up to the size of the larger.", "",
        "unbalance unbalanced_sets")
    alpha: float = option(0.9, "`quantile`: the level. `huber`: where the loss turns linear.", "(0, inf)")
    poisson_max_delta_step: float = option(
        0.7, "`poisson`: Hessians are multiplied by e to this power.", "(0, inf)")
    tweedie_variance_power: float = option(1.5, "`tweedie`: 1 is Poisson, near 2 is gamma.", "[1, 2)")

    # Evaluation
    metric: Sequence[str] = option(
        (), 'Metrics for the validation sets; by default the objective\'s own, and none with `"None"`.', "",
        "metrics metric_types")
    multi_error_top_k: int = option(1, "`multi_error` accepts the label among this many classes.", "[1, inf)")
    early_stopping_round: int = option(
        0, "Stop after this many rounds without improvement; 0 or less means never.", "",
        "early_stopping_rounds early_stopping n_iter_no_change")
    early_stopping_min_delta: float = option(0.0, "An improvement must exceed this.", "[0, inf)")
    first_metric_only: bool = option(False, "Early stopping watches only the first metric.")

    # Running
    engine: str = option(
        "auto", "What moves the data. Never changes the model. Not in LightGBM.", ("auto", "numpy", "numba"))
    num_threads: int = option(
        0, "Threads of the Numba engine: 0 or -1 for all cores, -2 for all but one. Never changes the model.", "",
        "num_thread nthread nthreads n_jobs")
    verbosity: int = option(1, "Below 1, no progress bar and no messages.", "", "verbose")
    mimic_lightgbm: bool = option(False, "Copy LightGBM's quirks, to reproduce its trees. Not in LightGBM.")
    mimic_losses: bool = option(
        False, "The part of `mimic_lightgbm` that concerns `huber`, `gamma` and your own objective. Not in LightGBM.")
    feature_pre_filter: bool = option(True, "Under `mimic_lightgbm`: drop features that cannot split the root.")
    # fmt: on

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            allowed = each.metadata["allowed"]
            if value is each.default or not allowed:
                continue
            if isinstance(allowed, tuple):
                if value not in allowed:
                    raise ValueError(f"{each.name} must be one of {', '.join(allowed)}, not {value!r}")
            elif not all(_within(allowed, item) for item in np.ravel(value)):
                raise ValueError(f"{each.name} must be in {allowed}, not {value!r}")

    def changed(self) -> dict[str, Any]:
        """The parameters that differ from their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}

    def random(self, *keys: int) -> np.random.Generator:
        """A generator that depends only on `seed` and the keys, so any draw can be made again."""
        return np.random.default_rng([key % 2**64 for key in (self.seed or 0, *keys)])

    def __repr__(self) -> str:
        return f"Params({', '.join(f'{name}={value!r}' for name, value in self.changed().items())})"


def _within(interval: str, value: float) -> bool:
    low, high = map(float, interval[1:-1].split(","))
    above = value >= low if interval[0] == "[" else value > low
    below = value <= high if interval[-1] == "]" else value < high
    return above and below


DEFAULTS = Params()
