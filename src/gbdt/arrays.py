"""Names for the array types that the layers share, and a way to work through rows in blocks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

type Array = np.ndarray[Any, Any]

# A rule that takes Numbers works element by element, on one number or on a whole array.
# NumPy applies it to arrays, and the Numba engine compiles the same function for single numbers.
type Numbers = Any


def blocks(length: int, size: int = 16_384) -> Iterator[slice]:
    """Cover range(length) with slices, so that NumPy's temporary arrays stay in the processor's cache."""
    size = max(size, 1)
    return (slice(start, min(start + size, length)) for start in range(0, length, size))
