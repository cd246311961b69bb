"""Compiled twins of the loops that move data.

Those that run at every split, or for one row, take their arrays one by one: Numba is slow to find a tuple's type.
"""

from gbdt.fast.kernels import rules  # noqa: F401  Numba must know them before it compiles a kernel
