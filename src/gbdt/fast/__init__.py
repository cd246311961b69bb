"""Speed. Nothing here changes a model, and the rest of the library enters only through `seam`.

`thresholds` has every size at which another method takes over. `packed` and `forest` use NumPy, and `engine`,
`search`, `encoder` and `compiled_forest` call the Numba `kernels`, which run on the `runtime`.

A kernel is the compiled twin of a loop that moves data, and decides nothing. Gains, legality, rounding and
routing are the core's own functions, which `kernels.rules` hands to Numba.
"""
