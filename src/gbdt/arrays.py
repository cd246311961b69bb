"""Names for the array types that the layers share, and ways to work through a table in pieces."""

from collections.abc import Iterator
from typing import Any

import numpy as np

type Array = np.ndarray[Any, Any]

# A rule that takes Numbers works element by element, on one number or on a whole array.
# NumPy applies it to arrays, and the Numba engine compiles the same function for single numbers.
type Numbers = Any


def positive_part(x: Numbers) -> Numbers:
    """max(x, 0). On a single number, `np.maximum` takes twenty times as long."""
    return (x + abs(x)) / 2


def read_only(values: Array) -> Array:
    """A view for code that may look, and must not write."""
    view = np.asarray(values).view()
    view.flags.writeable = False
    return view


def as_floats(values: Array) -> Array:
    """A table keeps the type of its integers, and is turned into floats a piece at a time."""
    return values if values.dtype.kind == "f" else values.astype(float_type(values.dtype))


def float_type(dtype: Any) -> type:
    """Float32 only where it holds every value exactly."""
    return np.float32 if np.can_cast(dtype, np.float32) else np.float64


def blocks(length: int, size: int = 16_384) -> Iterator[slice]:
    """Cover range(length) with slices, so that NumPy's temporary arrays stay in the processor's cache."""
    size = max(size, 1)
    return (slice(start, min(start + size, length)) for start in range(0, length, size))
