"""How functions are compiled."""

import contextlib
from functools import partial
from typing import Any

import numba

from gbdt.fast.runtime.choice import source_key

# Kernels never allocate, so Numba's reference counting is off: it would be an atomic write at every slice.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}


def kernel(function: Any) -> Any:
    """Compile on the first call from Python, keep the result on disk, and run without the GIL."""
    function.__qualname__ += f"_{source_key()}"
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # Numba found no folder that it may write to
        compiled.enable_caching()
    return compiled


def helper(function: Any = None, **options: Any) -> Any:
    """Compile as a part of the kernels that call it."""
    if function is None:
        return partial(helper, **options)
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS, **options)(function)
