"""What the kernels run on: threads, compilation, and the choice of Numba. Only `choice` imports without Numba."""
