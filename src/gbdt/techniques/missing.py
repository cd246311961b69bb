"""Two other readings of "missing": `zero_as_missing=True` and `use_missing=False`.

Both only change which bin a value gets. The search then treats the missing bin as it always does.
"""

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import Bins


class ZeroIsMissing(Bins):
    """Zeros share the bin of NaN, and follow the direction learned for it."""

    missing_type = "Zero"

    @staticmethod
    def read(values: Array) -> Array:
        return np.where(values == 0, np.nan, values)

    def encode(self, values: Array) -> Array:
        return super().encode(self.read(values))


class MissingIsZero(Bins):
    """NaN is read as the number 0."""

    missing_type = "None"

    @staticmethod
    def read(values: Array) -> Array:
        return np.where(np.isnan(values), 0.0, values)

    def encode(self, values: Array) -> Array:
        return super().encode(self.read(values))
