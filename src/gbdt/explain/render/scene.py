"""A picture as a list of shapes, in pixels from the top left, so that SVG and matplotlib draw the same thing."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#007a59"
RED = "#c44e00"
INK = "#1c1c1c"
GREY = "#666666"
FAINT = "#d9d9d9"
PAPER = "#ffffff"
PALE_BLUE = "#dcecf6"
PALE_ORANGE = "#fdf0d5"
PALE_GREEN = "#d9f2e8"
PALE_GREY = "#f3f3f3"
FONT_SIZE = 12


class Line(NamedTuple):
    points: Sequence[tuple[float, float]]
    color: str = INK
    width: float = 1.0
    dashed: bool = False


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    outline: str = "none"
    line_width: float = 1.0


class Dots(NamedTuple):
    points: Sequence[tuple[float, float]]
    color: str
    radius: float = 2.5
    crosses: bool = False


class Label(NamedTuple):
    x: float
    y: float  # the middle of the line of text
    text: str
    color: str = INK
    anchor: str = "start"
    bold: bool = False


type Shape = Line | Box | Dots | Label


@dataclass
class Scene:
    width: float
    height: float
    shapes: list[Shape] = field(default_factory=list)

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def place(self, other: Scene, x: float, y: float) -> None:
        """Copy another scene in, growing to hold it."""
        self.width = max(self.width, x + other.width)
        self.height = max(self.height, y + other.height)
        for shape in other.shapes:
            if isinstance(shape, Line | Dots):
                self.add(shape._replace(points=[(a + x, b + y) for a, b in shape.points]))
            else:
                self.add(shape._replace(x=shape.x + x, y=shape.y + y))

    def legend(self, x: float, y: float, entries: Sequence[tuple[str, str, str]]) -> None:
        """Entries are (text, colour, one of "dot", "cross", "line", "dash" and "box"). Long legends wrap."""
        left = x
        for text, color, kind in entries:
            if x > left and x + 24 + text_width(text) > self.width:
                x = left
                y = y + 17
            if kind == "box":
                self.add(Box(x + 3, y - 5, 10, 10, color))
            elif kind in ("line", "dash"):
                self.add(Line([(x, y), (x + 16, y)], color, 2, kind == "dash"))
            else:
                self.add(Dots([(x + 8, y)], color, 3.5, kind == "cross"))
            self.add(Label(x + 20, y, text))
            x += 34 + text_width(text)
        self.height = max(self.height, y + 14)


def columns(text: str) -> int:
    """Width in a terminal, where Chinese characters take two places."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text if not unicodedata.combining(c))


def text_width(text: str, bold: bool = False) -> float:
    """Pixels, erring on the wide side, since the reader's font is unknown."""
    narrow = sum(c in " .,:;|il'()!" for c in text)
    wide = sum(c.isupper() or c in "mw<>=+#%@" for c in text)
    return (7.3 * columns(text) - 3.3 * narrow + 2.4 * wide) * (1.13 if bold else 1)


def shortened(text: str, length: int) -> str:
    """A question keeps its threshold, and gives up the end of the feature's name instead."""
    if len(text) <= length:
        return text
    name, sign, threshold = text.rpartition(" <= ")
    tail = sign + threshold if name and len(threshold) < length - 14 else ""
    return text[: length - 3 - len(tail)] + "..." + tail


class Panel:
    """A pair of axes inside a scene. `x` and `y` take data to pixels."""

    def __init__(self, scene: Scene, box: tuple[float, float, float, float], xs: Any, ys: Any, title: str = "") -> None:
        self.scene = scene
        self.left, self.top, self.width, self.height = box
        self.bottom = self.top + self.height
        self.right = self.left + self.width
        self.x_range = _padded(xs, 0.0)
        self.y_range = _padded(ys, 0.07)
        scene.add(Label(self.left, self.top - 11, title, bold=True))
        for tick, text in _ticks(*self.y_range, max(2, int(self.height // 30))):
            y = float(self.y(tick))
            scene.add(Line([(self.left, y), (self.right, y)], GREY if tick == 0 else PALE_GREY))
            scene.add(Label(self.left - 5, y, text, GREY, "end"))
        scene.add(Box(*box, "none", FAINT))

    def x(self, values: Any) -> Array:
        low, high = self.x_range
        return self.left + (np.clip(values, low, high) - low) / (high - low) * self.width

    def y(self, values: Any) -> Array:
        low, high = self.y_range
        return self.bottom - (np.clip(values, low, high) - low) / (high - low) * self.height

    def points(self, xs: Any, ys: Any) -> list[tuple[float, float]]:
        return [(x, y) for x, y in zip(self.x(xs).tolist(), self.y(ys).tolist()) if x == x and y == y]

    def x_axis(self, title: str, ticks: Sequence[tuple[float, str]] | None = None) -> None:
        """Tick labels that would touch the one before are left out."""
        free = -math.inf
        for tick, text in _ticks(*self.x_range, int(self.width // 80)) if ticks is None else ticks:
            x = float(self.x(tick))
            half = text_width(text) / 2
            if x - half > free and half <= x <= self.scene.width - half:
                self.scene.add(Line([(x, self.bottom), (x, self.bottom + 4)], GREY))
                self.scene.add(Label(x, self.bottom + 13, text, GREY, "middle"))
                free = x + half + 10
        self.scene.add(Label(self.left + self.width / 2, self.bottom + 30, title, INK, "middle"))

    def bars(self, xs: Any, tops: Any, color: str, bottoms: Any = 0.0) -> None:
        """One bar, a unit wide, at each x."""
        unit = self.width / (self.x_range[1] - self.x_range[0])
        width = min(unit * 0.8, 46) if unit > 4 else max(unit, 0.8)
        ends = zip(self.y(tops).tolist(), self.y(np.broadcast_to(bottoms, np.shape(tops))).tolist())
        for x, (a, b) in zip(self.x(xs).tolist(), ends):
            if a != b:
                self.scene.add(Box(x - width / 2, min(a, b), width, max(abs(a - b), 0.7), color))

    def rule(self, x: float, color: str, dashed: bool = False) -> None:
        at = float(self.x(x))
        self.scene.add(Line([(at, self.top), (at, self.bottom)], color, 1.5, dashed))


def _padded(values: Any, margin: float) -> tuple[float, float]:
    values = np.asarray(values, np.float64)
    values = values[np.isfinite(values)].clip(-1e300, 1e300)
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    if high - low <= max(1e-13 * abs(high), 1e-300):
        return low - (abs(low) / 2 or 1), high + (abs(high) / 2 or 1)
    room = margin * (high - low)
    return low - room if low else low, high + room if high else high


def _ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * m for m in (1, 2, 5, 10, 20) if (high - low) / (unit * m) <= most + 0.5)
    ticks = [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
    if len(ticks) < 2:
        return _ticks(low, high, most + 1)
    digits = next((d for d in range(5, 16) if len({f"{t:.{d}g}" for t in ticks}) == len(ticks)), 16)
    return [(tick, f"{tick:.{digits}g}") for tick in ticks]
