"""How functions are compiled, and the core's rules as Numba sees them."""

import contextlib
from collections import namedtuple
from typing import Any

import numba
from numba.extending import register_jitable

from gbdt import exp, histogram, objectives, split, tree
from gbdt.fast.choice import source_key
from gbdt.prediction import nodes
from gbdt.techniques import categorical, constraints

# Kernels never allocate, so Numba's reference counting is off: it would be an atomic write at every slice.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}

# The parameters that the rules read, under the names that they read them by.
Rule = namedtuple(
    "Rule",
    "lambda_l1 lambda_l2 min_data_in_leaf min_sum_hessian_in_leaf max_delta_step path_smooth "
    "cat_smooth max_cat_threshold min_data_per_group",
)


def kernel(function: Any) -> Any:
    """Compile on the first call from Python, keep the result on disk, and run without the GIL."""
    function.__qualname__ += f"_{source_key()}"
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # Numba found no folder that it may write to
        compiled.enable_caching()
    return compiled


class Direct:
    """Calls a kernel without looking up its argument types again, for a caller whose types never change."""

    def __init__(self, compiled: Any) -> None:
        self.compiled = compiled

    def call(self, *arguments: Any) -> Any:
        self.call = self.compiled.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[method-assign]
        return self.call(*arguments)


def helper(function: Any, **options: Any) -> Any:
    """Compile as a part of the kernels that call it."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS, **options)(function)


for rule in (
    exp.exp,
    objectives.squared_error_derivatives,
    objectives.logistic_derivatives,
    histogram.round_to_grid,
    split.soft_threshold,
    split.leaf_value,
    split.leaf_score,
    split.is_legal,
    tree.goes_left,
    nodes.in_categories,
    constraints.clip,
    constraints.capped_value,
    constraints.smoothed_value,
    constraints.constrained_value,
    constraints.score_at,
    constraints.constrained_score,
    categorical.is_common,
    categorical.sort_key,
    categorical.scan_length,
    categorical.space_out,
):
    register_jitable(forceinline=True, no_cfunc_wrapper=True, **OPTIONS)(rule)
