"""An e^x that both engines compute alike. Libraries' own differ in the last bit, which could change a tree.

    e^x = e^(k/64) × e^r,  with k/64 the nearest step to x

The first factor is looked up, and r is so small that six terms of its series give the second.

>>> exp(np.array([0.0, 1.0]))
array([1.        , 2.71828183])
"""

from decimal import Context

import numpy as np

from gbdt.arrays import Numbers

LIMIT = 64  # x is clipped to ±LIMIT. A probability that far out is 1e-28, which rounds to 0 as a gradient.
# Decimal arithmetic gives the same digits on every machine.
_EXACT = Context(prec=20)
TABLE = np.multiply.outer(
    [float(_EXACT.exp(n)) for n in range(-LIMIT, LIMIT + 1)],
    [float(_EXACT.exp(_EXACT.divide(k, 64))) for k in range(64)],
).ravel()


def exp(x: Numbers) -> Numbers:
    x = np.fmax(np.fmin(x, LIMIT), -LIMIT)
    k = np.rint(x * 64)
    r = x - k * (1 / 64)
    return TABLE[np.uint32(k + 64 * LIMIT)] * (1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120))))))
