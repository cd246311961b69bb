"""When two values are the same category, and which of a model's categories a new value is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from gbdt.arrays import Array
from gbdt.data.columns import Level

INVISIBLE = "\u200b\u200e\u200f\ufeff"  # marks of no width, which `strip` leaves
ON_THE_LINE = re.compile("[^²³¹¼-¾\u2070-\u209f\u2150-\u215f]+")  # NFKC would make 10² the same as 102


def tidy(level: Level) -> Level:
    """Without surrounding spaces, and in one Unicode form: accents composed, and wide letters and spaces plain."""
    if not isinstance(level, str):
        return level
    if level.isascii():
        return level.strip()
    text = level.strip().strip(INVISIBLE).strip()
    return ON_THE_LINE.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)


def caseless(level: Level) -> Level:
    return tidy(level.casefold()) if isinstance(level, str) else level


def as_float32(level: Level) -> Level:
    return level if isinstance(level, str) or abs(level) > 3e38 else float(np.float32(level))


def grouped(levels: Iterable[Level], key: Callable[[Level], Level]) -> dict[Level, list[Level]]:
    groups = defaultdict(list)
    for level in levels:
        groups[key(level)].append(level)
    return dict(groups)


def merged(levels: Iterable[Level]) -> list[Level]:
    """One level for each category. One that has a single spelling keeps it, so that LightGBM can match it too."""
    return [spellings[0] if len(spellings) == 1 else plain for plain, spellings in grouped(levels, tidy).items()]


def in_order(levels: Iterable[Level]) -> list[Level]:
    return sorted(merged(levels), key=lambda level: (isinstance(level, str), tidy(level)))


def case_twins(levels: Iterable[Level]) -> list[Level]:
    """The first group of categories that differ only in case; empty if there is none."""
    groups = grouped(levels, caseless).values()
    return next((twins for twins in groups if len(twins) > 1 and len(set(map(tidy, twins))) > 1), [])


class Levels:
    """A feature's known categories. A value's code is its place among them."""

    def __init__(self, known: Sequence[Level]) -> None:
        self.known = known
        self.place = {level: code for code, level in enumerate(known)}
        self.types = {isinstance(level, str) for level in known}
        self.groups: dict[Callable[[Level], Level], dict[Level, list[Level]]] = {}

    def code(self, value: Level) -> float:
        """The value's own code, or else that of the one category that it is a retyping of, or else NaN."""
        if value in self.place:
            return self.place[value]
        twins = self.spellings_of(value) or self.like(value, caseless)
        return self.place[twins[0]] if len(twins) == 1 else np.nan

    def spellings_of(self, value: Level) -> list[Level]:
        """The categories that differ from the value by no more than spaces, Unicode form or float32 rounding."""
        if isinstance(value, str) or value in self.place:
            return self.like(value, tidy)
        rounded = as_float32(value)
        if rounded == value and isinstance(value, float):
            return self.like(value, as_float32)
        return [rounded] if self.were_float32 and rounded in self.place else []

    def like(self, value: Level, key: Callable[[Level], Level]) -> list[Level]:
        if key not in self.groups:
            self.groups[key] = grouped(self.known, key)
        return self.groups[key].get(key(value), [])

    @cached_property
    def were_float32(self) -> bool:
        """If not, a number next to a known one is another identifier, not the same one before rounding."""
        return all(isinstance(level, float) and as_float32(level) == level for level in self.known)


class ExactLevels(Levels):
    """A model that LightGBM wrote must predict what it does there, where any other spelling is missing."""

    def code(self, value: Level) -> float:
        return self.place.get(value, np.nan)

    def spellings_of(self, value: Level) -> list[Level]:
        return [value] if value in self.place else []


class SeenCodes:
    """The codes that training saw, for the features whose values are their own codes."""

    def __init__(self, codes: Sequence[Sequence[int]]) -> None:
        self.ends = np.array([max(each, default=0) + 1 for each in codes], np.intp)
        # Each feature has a place for missing values at -2, and one for all that lie below 0 or from its end on.
        self.starts = (self.ends + 3).cumsum() - self.ends - 1
        self.votes = np.ones((self.ends + 3).sum(), np.int8)  # 1 for unseen, -1 for seen, 0 for missing
        self.votes[self.starts - 2] = 0
        for start, each in zip(self.starts, codes):
            self.votes[start + np.array(each, np.intp)] = -1

    def mostly_unseen(self, values: Array) -> Array:
        """For each column of `values`, (rows, features): are most of those that are not missing unseen?"""
        sample = values[:: 1 + len(values) // 20_000]
        places = np.fmax(np.maximum(np.minimum(sample, self.ends), -1), -2).astype(np.intp)
        return np.add.reduce(self.votes.take(self.starts + places), dtype=np.intp) > 0
