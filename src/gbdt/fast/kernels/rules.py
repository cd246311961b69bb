"""The core's rules as Numba sees them: the very same functions, compiled for single numbers."""

from collections import namedtuple

from numba.extending import register_jitable

from gbdt import arrays, objectives, split, tree
from gbdt.fast.runtime.compiler import OPTIONS
from gbdt.fine_print import grid, routing
from gbdt.prediction import nodes
from gbdt.techniques import categorical, constraints

# The parameters that the rules read, under the names that they read them by.
KernelParams = namedtuple(
    "KernelParams",
    "lambda_l1 lambda_l2 min_data_in_leaf min_sum_hessian_in_leaf max_delta_step path_smooth "
    "cat_smooth max_cat_threshold min_data_per_group",
)

for rule in (
    arrays.positive_part,
    objectives.squared_error_derivatives,
    objectives.log_odds_against,
    objectives.probability,
    objectives.logistic_derivatives,
    grid.round_to_grid,
    split.soft_threshold,
    split.leaf_value,
    split.leaf_score,
    split.children_score,
    split.has_value,
    split.is_legal,
    split.is_legal_split,
    tree.goes_left,
    routing.category_of,
    nodes.in_categories,
    constraints.clip,
    constraints.capped_value,
    constraints.smoothed_value,
    constraints.constrained_value,
    constraints.score_at,
    constraints.constrained_score,
    categorical.is_common,
    categorical.sort_key,
    categorical.run_length,
    categorical.run_from_both_ends,
):
    register_jitable(forceinline=True, no_cfunc_wrapper=True, **OPTIONS)(rule)
