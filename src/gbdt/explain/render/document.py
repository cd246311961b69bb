"""The blocks that views describe themselves with."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gbdt.explain.render.scene import Scene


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
            if gap:
                result.append(f"... {gap:,} more rows ..." if gap > 1 else i - 1)
            result.append(i)
        return result


class Picture(NamedTuple):
    """`lines` stand in for it in plain text, where the other blocks do not already say the same."""

    draw: Callable[[], Scene]
    alt: str
    lines: Callable[[], Sequence[str]] = tuple


type Block = str | Title | Note | Lines | Table | Picture


def printable(text: str) -> str:
    """Control characters, which could break a layout, an SVG file or a terminal, are spelt out."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def is_figure(cell: str) -> bool:
    """Numbers are aligned to the right."""
    return not cell.replace(" ", "x").strip("0123456789.,/e+-%")
