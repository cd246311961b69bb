"""The Numba engine: a compiled twin of each loop that moves data.

A twin decides nothing. Gains, legality, rounding and routing are the core's own functions, which
`compiler` hands to Numba. `choice` says when this engine pays, and is the only module here that
can be imported without Numba.
"""
