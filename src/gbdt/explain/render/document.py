"""The blocks that views describe themselves with, and `View`, which gives each of them its outputs."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gbdt.explain.render.scene import Scene
lazy from gbdt.explain.render.html import to_html, to_svg
lazy from gbdt.explain.render.plot import draw
lazy from gbdt.explain.render.text import to_text


class Title(NamedTuple):
    text: str


class Note(NamedTuple):
    """Something that the reader must not miss."""

    text: str


class Lines(NamedTuple):
    """Text whose layout matters."""

    lines: Sequence[str]


class Table(NamedTuple):
    """Rows are made on demand, so a long table costs only the rows that are shown."""

    header: Sequence[str]
    length: int
    row: Callable[[int], Sequence[str]]
    marked: int | None = None  # a row that is highlighted, and never left out
    most: int = 20
    folded: str = ""  # in HTML, fold the table away under this caption

    @classmethod
    def of(cls, header: Sequence[str], rows: Sequence[Sequence[str]], **options: Any) -> Table:
        return cls(header, len(rows), rows.__getitem__, **options)

    def shown(self) -> list[int | str]:
        """Row numbers, with a line of text in place of each run of rows left out."""
        if self.length <= self.most + 2:
            return list(range(self.length))
        kept = {*range(self.most * 2 // 3), *range(self.length - self.most // 3, self.length)}
        if self.marked is not None:
            kept |= set(range(max(self.marked - 2, 0), min(self.marked + 3, self.length)))
        result: list[int | str] = []
        for before, i in zip([-1, *sorted(kept)], sorted(kept)):
            gap = i - before - 1
            result += [f"... {gap:,} more rows ...", i] if gap > 1 else [i - 1, i][1 - gap :]
        return result


class Picture(NamedTuple):
    """`lines` stand in for it in plain text, where the other blocks do not already say the same."""

    draw: Callable[[], Scene]
    alt: str
    lines: Callable[[], Sequence[str]] = tuple


type Block = str | Title | Note | Lines | Table | Picture


class View:
    """Prints as text, displays as HTML in a notebook, and plots if it has a picture."""

    def blocks(self) -> Sequence[Block]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return to_text(self.blocks())

    def _repr_html_(self) -> str:
        return to_html(self.blocks())


class PictureView(View):
    def scene(self) -> Scene:
        return next(block for block in self.blocks() if isinstance(block, Picture)).draw()

    def plot(self, ax: Any = None) -> Any:
        """Draw the picture on matplotlib axes, or on a new figure of its own size, and return the axes."""
        return draw(self.scene(), ax)

    def svg(self) -> str:
        """The picture as SVG, which needs no matplotlib."""
        return to_svg(self.scene())


def printable(text: str) -> str:
    """Control characters, which could break a layout, an SVG file or a terminal, are spelt out."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def is_figure(cell: str) -> bool:
    """Numbers are aligned to the right."""
    return not cell.replace(" ", "x").strip("0123456789.,/e+-%")
