"""Numbers, features and questions in words. All of it is ASCII, apart from the user's own names."""

import math
import sys
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import Bins
from gbdt.data.categories import Levels
from gbdt.data.columns import as_level, read_column
from gbdt.data.schema import Schema
from gbdt.techniques.categorical import CategoryBins


def number(value: float, digits: int = 5) -> str:
    if value != value:
        return "NaN"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e10 else f"{value + 0.0:.{digits}g}"


def tidy(value: float, dust: float) -> float:
    return 0.0 if abs(value) <= dust else value


def signed(value: float) -> str:
    return ("+" if value > 0 else "") + number(value)


def exact(value: float) -> str:
    """A fraction, such as 8/3, where the value is one that no short decimal can show."""
    short = number(value, 6).replace(",", "")
    if not 1e-3 < abs(value) < 1e5 or math.isclose(float(short), value, rel_tol=1e-12):
        return short
    fraction = Fraction(value).limit_denominator(200)
    return str(fraction) if math.isclose(fraction, value, rel_tol=1e-12) else short


def count_of(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 8) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def settings(params: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}=..." if value is ... else f"{name}={value!r}" for name, value in params.items())


class Words:
    """A model's features as its user knows them: by name, with categories and dates rather than codes."""

    def __init__(self, schema: Schema, infos: Sequence[str], levels: Mapping[int, Sequence[Any]]) -> None:
        self.schema = schema
        self.infos = infos
        self.levels = levels
        self.names = schema.names

    def index(self, feature: int | str) -> int:
        return self.schema.index(feature)

    def value(self, feature: int, value: float) -> str:
        """A value of the feature, or a threshold between two."""
        if value != value:
            return "missing"
        if 0 <= value < len(self.levels.get(feature, ())):
            return str(self.levels[feature][int(value)])
        if feature in self.schema.times and abs(value) < 1e12:
            return str(as_level(self.schema.times[feature], value))
        digits = 13 if float(f"{value:.13g}") == float(f"{value:.15g}") else 6  # all of a number that ends soon
        if self.infos[feature].startswith("["):  # values far from 0, such as Unix times, need more digits
            low, high = map(float, self.infos[feature][1:-1].split(":"))
            if 0 < high - low < abs(value) < math.inf:
                digits = min(17, max(digits, 6 + int(math.log10(abs(value) / (high - low)))))
        return number(value, digits).replace(",", "")

    def threshold(self, feature: int, value: Any) -> float:
        """A user's threshold, which may be a date or one of an ordered column's levels, as a number."""
        if isinstance(value, list | tuple | set):
            raise ValueError(f"{self.names[feature]!r} is split at a threshold, which {value!r} is not")
        if isinstance(value, str) and (known := self.known(feature, value)) in self.levels.get(feature, ()):
            return self.levels[feature].index(known) + 0.5
        column = read_column(np.array([value], object))
        if feature in self.schema.times and column.is_coded:
            return float(self.schema.as_numbers(feature, column)[0])
        if column.is_coded or np.isnan(column.values[0]):
            raise ValueError(f"{self.names[feature]!r} is split at a threshold, which {value!r} is not")
        return float(column.values[0])

    def known(self, feature: int, value: Any) -> Any:
        """The model's own spelling of a category that the user typed; the value itself if there is none."""
        levels = self.levels.get(feature, ())
        code = Levels(levels).code(value) if isinstance(value, str) else math.nan
        return value if math.isnan(code) else levels[int(code)]

    def category_values(self, feature: int, codes: Array) -> list[Any]:
        levels = self.levels.get(feature, ())
        return [levels[code] if code < len(levels) else code for code in codes.tolist()]

    def question(self, feature: int, threshold: float, codes: Array | None) -> str:
        name = self.names[feature]
        if codes is not None:
            return f"{name} in {{{listed([str(each) for each in self.category_values(feature, codes)])}}}"
        if abs(threshold) == sys.float_info.max:
            return f"{name} < inf" if threshold > 0 else f"{name} is -inf"
        return f"{name} is not missing" if threshold == math.inf else f"{name} <= {self.value(feature, threshold)}"

    def bin(self, feature: int, bins: Bins, index: int) -> str:
        if isinstance(bins, CategoryBins):
            return "missing or rare" if index == bins.missing else self.value(feature, bins.categories[index])
        if index == bins.missing:
            return "missing" if bins.missing_type == "NaN" else "0 or missing"
        edges = [self.value(feature, edge) for edge in bins.edges[max(index - 1, 0) : index + 1]]
        if len(edges) == 2:
            return f"({edges[0]}, {edges[1]}]"
        return "any value" if not edges else f"<= {edges[0]}" if index == 0 else f"> {edges[0]}"

    def bin_ticks(self, feature: int, bins: Bins) -> list[tuple[float, str]]:
        """For a chart with a bar at each bin number: edges between the bars, and names under them."""
        if isinstance(bins, CategoryBins):
            return [(b, self.bin(feature, bins, b)[:16]) for b in range(bins.size)]
        step = len(bins.edges) // 60 + 1
        return [(b + 0.5, self.value(feature, bins.edges[b])) for b in range(step // 2, len(bins.edges), step)]
