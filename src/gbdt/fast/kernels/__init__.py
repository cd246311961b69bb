"""Compiled twins of the loops that move data."""

from gbdt.fast.kernels import rules  # noqa: F401  Numba must know them before it compiles a kernel
