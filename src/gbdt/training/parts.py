"""`parts={name: function}`: a user's own functions in place of the core's, with a check on all that they return.

A part gets copies of any arrays that training goes on using, so it cannot spoil them.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gbdt.alerts import unknown, warn
from gbdt.arrays import Array
from gbdt.grower import Node, Rules
from gbdt.histogram import Sums
from gbdt.params import MAX_BIN, Params
from gbdt.split import Split, children_score, has_value, is_legal_split
from gbdt.techniques.candidates import Candidates, scores

type Parts = Mapping[str, Callable[..., Any]]
SIGNATURES = {
    "gradients": ("scores", "label"),
    "bin_edges": ("values", "params"),
    "histogram": ("codes", "gradients", "hessians", "n_bins"),
    "gain": ("left", "right", "params"),
    "leaf_value": ("G", "H", "params"),
    "priority": ("leaf",),
}


def checked_parts(parts: Parts | None) -> dict[str, Any]:
    if not isinstance(parts, Mapping | None):
        raise TypeError(f"parts must be a dictionary from names to functions, not {type(parts).__name__}")
    for name, function in (parts or {}).items():
        if name not in SIGNATURES:
            raise ValueError(f"{unknown('part', name, SIGNATURES)} The parts are {', '.join(SIGNATURES)}")
        if not _can_take(function, len(SIGNATURES[name])):
            raise TypeError(f"the part {name!r} must be a function of ({', '.join(SIGNATURES[name])})")
        if name == "gradients" and _first_argument(function) == "y_true":
            warn("the part 'gradients' is called with (scores, label), so its argument y_true gets the scores")
    return dict(parts or {})


def _first_argument(function: Any) -> str:
    return next(iter(inspect.signature(function).parameters), "") if inspect.isfunction(function) else ""


def _can_take(function: Any, n_arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(n_arguments))
    except TypeError:
        return False
    except ValueError:  # it is built in, and does not say
        pass
    return True


@dataclass(frozen=True)
class Part:
    """A user's function. Its subclasses have the signature of the stock one."""

    name: str
    function: Callable[..., Any]

    def call(self, *arguments: Any) -> Any:
        try:
            return self.function(*arguments)
        except Exception as error:
            error.add_note(f"This came from your part {self.name!r}.")
            raise

    def fault(self, text: str) -> ValueError:
        return ValueError(f"the part {self.name!r} {text}")

    def several(self, result: Any, names: tuple[str, ...]) -> Any:
        if not hasattr(result, "__len__") or np.isscalar(result) or len(result) != len(names):
            raise self.fault(f"must return {len(names)} arrays, ({', '.join(names)}), but returned {result!r:.60}")
        return result

    def numbers(self, result: Any, what: str, shape: tuple[int, ...] | None, needed: Any = True) -> Array:
        """A result as a new array of this shape, if one is given, that is finite wherever it is `needed`."""
        try:
            values = np.array(result, np.float64)
        except TypeError, ValueError:
            values = None
        if values is None or result is None:
            raise self.fault(f"must return numbers for {what}, but returned {result!r:.60}")
        if shape is not None and values.shape != shape:
            expected = f"shape {shape}" if shape else "a single number"
            raise self.fault(f"returned {what} of shape {values.shape}, where {expected} is needed")
        if (wrong := ~np.isfinite(values) & needed).any():
            raise self.fault(f"returned {values[wrong].flat[0]} in {what}, which must be finite")
        return values


class OwnGradients(Part):
    def __call__(self, scores: Array, label: Array) -> tuple[Array, Array]:
        return self.derivatives(self.call(scores.copy(), label.copy()), scores.shape)

    def derivatives(self, result: Any, shape: tuple[int, ...]) -> tuple[Array, Array]:
        g, h = self.several(result, ("g", "h"))
        return self.numbers(g, "g", shape), self.numbers(np.full(shape, h) if np.isscalar(h) else h, "h", shape)


class OwnBinEdges(Part):
    def __call__(self, values: Array, params: Params) -> Array:
        if not len(values):
            return np.empty(0)
        edges = self.numbers(self.call(values.astype(np.float64), params), "the edges", None)
        if edges.ndim != 1:
            raise self.fault(f"returned edges of shape {edges.shape}, where one dimension is needed")
        if (edges[1:] < edges[:-1]).any() or len(edges) >= MAX_BIN - 1:
            raise self.fault(f"must return rising edges, fewer than {MAX_BIN - 1:,}, but they begin {edges[:6]}")
        return np.unique(edges)  # a repeated edge would only make an empty bin


class OwnHistogram(Part):
    def __call__(self, codes: Array, gradients: Array, hessians: Array, n_bins: int) -> Sums:
        codes = codes.astype(np.intp)  # arithmetic on bytes would overflow
        result = self.call(codes, gradients.copy(), hessians.copy(), n_bins)
        shape = codes.shape[1], n_bins
        results = zip(self.several(result, Sums._fields), Sums._fields)
        G, H, count = (self.numbers(values, what, shape) for values, what in results)
        if (count != count.round()).any():
            raise self.fault("returned a count that is not a whole number: the order is (G, H, count)")
        return Sums(G, H, count.astype(np.int64))


class OwnLeafValue(Part):
    def __call__(self, G: float, H: float, params: Params) -> float:
        return float(self.numbers(self.call(G, H, params), "the value", ()))


class OwnPriority(Part):
    def __call__(self, leaf: Node) -> float:
        return float(self.numbers(self.call(leaf), "the priority", ()))


@dataclass(frozen=True)
class OwnGain(Part):
    """The function gets flat arrays, and no candidate with a side that would make it divide by zero."""

    is_strict: bool = field(default=True, kw_only=True)  # if not, a NaN rules a candidate out

    def __call__(self, left: Sums, right: Sums, params: Params) -> Array:
        asked = (left.count > 0) & (right.count > 0) & has_value(left.H, params) & has_value(right.H, params)
        left = left.at(asked)
        right = right.at(asked)
        gains = np.full(asked.shape, -np.inf)
        if asked.any():
            gains[asked] = self.of_flat(left, right, params, self.is_strict and is_legal_split(left, right, params))
        return gains

    def of_flat(self, left: Sums, right: Sums, params: Params, needed: Any) -> Array:
        with np.errstate(all="ignore"):
            gains = self.numbers(self.call(left, right, params), "one gain for each candidate", left.G.shape, needed)
        return np.where(np.isnan(gains), -np.inf, gains)

    def implied_score(self, sums: Sums, params: Params) -> float:
        """A node's score, as this gain reckons it: half the gain of parting the node from its mirror image."""
        node = Sums(*(np.array([value]) for value in sums))
        return self.of_flat(node, node._replace(G=-node.G), params, needed=False).item() / 2


class OwnGainRules(Rules):
    gain: OwnGain

    def is_noise(self, node: Node, split: Split) -> bool:
        """Noise is reckoned in the stock gain's units, so a small gain in other units proves nothing by itself."""
        stock_gain = children_score(split.left, split.right, split.params) - self.parent_score(node)
        return max(split.gain, stock_gain) <= self.noise(node)


@scores.register
def _(rules: OwnGainRules, node: Node, candidates: Candidates) -> tuple[Array, float]:
    """A sorted categorical split has more λ2 in its children's scores, but not in its parent's.

    A gain function has one λ2 for all three, so what it takes from the parent's score is given back.
    """
    gains = rules.gain(candidates.left, candidates.right, candidates.params)
    if candidates.kind != "sorted":
        return gains, 0.0
    taken = rules.gain.implied_score(node.sums, rules.params) - rules.gain.implied_score(node.sums, candidates.params)
    return gains, taken if np.isfinite(taken) else 0.0


CHECKED: dict[str, type[Part]] = {
    "gradients": OwnGradients,
    "bin_edges": OwnBinEdges,
    "histogram": OwnHistogram,
    "gain": OwnGain,
    "leaf_value": OwnLeafValue,
    "priority": OwnPriority,
}


def part(parts: Parts, name: str, stock: Any = None) -> Any:
    """The user's function of that name, with its checks, or else the stock one."""
    if name not in parts:
        return stock
    return parts[name] if isinstance(parts[name], Part) else CHECKED[name](name, parts[name])
