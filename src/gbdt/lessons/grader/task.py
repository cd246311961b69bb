"""What the grader needs to know about one gradable name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array
from gbdt.histogram import Sums
from gbdt.params import Params

type Arguments = dict[str, Any]
type Function = Callable[..., Any]
type Results = list[tuple[Any, Arguments]]  # each as `read` gives it, with its input
type Entries = dict[str, float]  # a result, number by number, under labels such as "G[0, 2]"
TOLERANCE = 5e-5  # room for float32, and for a small number added to a divisor


class Trial(NamedTuple):
    """One check: its inputs, smallest first, and what to say if no classic mistake fits."""

    name: str
    hint: str
    cases: Sequence[Arguments]


class Misshapen(Exception):
    """A result that cannot be compared with the right one. The message is the advice."""


class Task:
    signature: str  # of the function, as in "(G, H, params)"
    returns: str  # in words

    def trials(self) -> list[Trial]:
        raise NotImplementedError

    def solution(self, *arguments: Any) -> Any:
        raise NotImplementedError

    def read(self, result: Any, arguments: Arguments) -> Any:
        """From any form that a right result may have, to the one that `matches` takes. That is usually `Entries`."""
        raise NotImplementedError

    def mistakes(self) -> Mapping[str, Function]:
        """Advice, and a function like `solution` that needs it."""
        return {}

    def call(self, function: Function, arguments: Arguments, trial: Trial) -> Any:
        return function(*arguments.values())

    def matches(self, got: Any, model: Function, arguments: Arguments) -> bool:
        """Does the result agree with that of `model`, which is the solution or a mistake?"""
        expected = self.read(model(*arguments.values()), arguments)
        return close(list(got.values()), list(expected.values()))

    def is_right(self, got: Any, arguments: Arguments) -> bool:
        return self.matches(got, self.solution, arguments)

    def advice(self, results: Results, trial: Trial, everything: Results) -> str:
        """Of the mistakes that explain the results of this check, the one that explains most of everything else."""

        def agreeing(mistake: Function, results: Results) -> Iterator[bool]:
            return (self.matches(got, mistake, arguments) for got, arguments in results)

        mistakes = self.mistakes()
        fitting = [advice for advice, mistake in mistakes.items() if all(agreeing(mistake, results))]
        if len(fitting) < 2:
            return fitting[0] if fitting else trial.hint
        return max(fitting, key=lambda advice: list(agreeing(mistakes[advice], everything)).count(True))

    def expected(self, arguments: Arguments) -> Mapping[str, Any]:
        """To be shown beside `shown`."""
        return self.shown(self.read(self.solution(*arguments.values()), arguments), arguments)

    def shown(self, got: Any, arguments: Arguments) -> Mapping[str, Any]:
        return got

    def given(self, arguments: Arguments) -> Iterator[str]:
        """The input, as lines of text."""
        for name, value in arguments.items():
            if isinstance(value, Sums):
                yield from (f"{name}.{field} = {plain(each)}" for field, each in zip(value._fields, value))
            elif isinstance(value, Params):
                changed = ", ".join(f"{key}={each!r}" for key, each in value.changed().items())
                yield f"{name} = gbdt.Params({changed})"
            else:
                yield f"{name} = {plain(value)}"


def plain(value: Any) -> Any:
    return np.asarray(value).tolist()


def close(got: Any, expected: Any) -> bool:
    return bool(np.allclose(got, expected, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True))


def numbers(result: Any, what: str, shape: tuple[int, ...] | None = None) -> Array:
    """A list, a tuple or a generator is as good as an array."""
    try:
        values = np.array(list(result) if isinstance(result, Iterator) else result, np.float64)
    except TypeError, ValueError:
        values = None
    if values is None or result is None or isinstance(result, str):
        raise Misshapen(f"It must give numbers for {what}, but gave {result!r:.60}.")
    if shape is None or values.shape == shape:
        return values
    if len(shape) == 2 and values.shape == shape[::-1]:
        raise Misshapen(f"It gave {what} transposed: the shape must be {shape}, not {values.shape}.")
    got = f"shape {values.shape}" if values.ndim else "a single number"
    raise Misshapen(f"It gave {what} as {got}, where {f'shape {shape}' if shape else 'a single number'} is needed.")


def several(result: Any, names: Sequence[str]) -> list[Any]:
    """The items of a tuple, of anything like one, or of an object that has them as attributes."""
    if all(hasattr(result, name) for name in names):
        return [getattr(result, name) for name in names]
    items = list(result) if isinstance(result, list | tuple | Iterator) or np.ndim(result) else [result]
    if len(items) != len(names):
        what = "one array" if isinstance(result, np.ndarray) else len(items)
        raise Misshapen(f"It must return {len(names)} things, ({', '.join(names)}), but returned {what}.")
    return items


def entries(name: str, values: Array) -> Entries:
    if not values.ndim:
        return {name: values.item()}
    return {f"{name}{list(index)}": value.item() for index, value in np.ndenumerate(values)}


def seeded(seed: int) -> np.random.RandomState:
    """NumPy promises never to change this generator's draws, so a grade cannot change either."""
    return np.random.RandomState(seed)
