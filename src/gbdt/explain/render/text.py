"""Blocks as plain text."""

import textwrap
from collections.abc import Iterator, Sequence

from gbdt.explain.render.document import Block, Lines, Note, Picture, Table, Title, is_figure, printable
from gbdt.explain.render.scene import columns

WIDTH = 100


def to_text(blocks: Sequence[Block]) -> str:
    return "\n\n".join(filter(None, ("\n".join(map(printable, _lines(block))) for block in blocks)))


def _lines(block: Block) -> Sequence[str]:
    if isinstance(block, Title):
        return [block.text, "-" * min(columns(block.text), WIDTH)]
    if isinstance(block, Lines):
        return block.lines
    if isinstance(block, Picture):
        return block.lines()
    if isinstance(block, Table):
        return list(_table(block))
    text = f"Note: {block.text}" if isinstance(block, Note) else block
    return textwrap.wrap(printable(text), WIDTH, break_long_words=False, break_on_hyphens=False)


def _table(table: Table) -> Iterator[str]:
    shown = table.shown()
    rows = {i: [printable(cell) for cell in table.row(i)] for i in shown if isinstance(i, int)}
    header = [printable(cell) for cell in table.header]
    widths = [max(map(columns, cells)) for cells in zip(header, *rows.values())]
    right = [all(map(is_figure, cells[1:])) for cells in zip(header, *rows.values())]

    def line(cells: Sequence[str], mark: str = " ") -> str:
        gaps = [" " * (width - columns(cell)) for cell, width in zip(cells, widths)]
        return f"{mark} " + "  ".join(g + c if r else c + g for c, g, r in zip(cells, gaps, right)).rstrip()

    if table.folded:
        yield f"{table.folded}:"
    yield line(header)
    for i in shown:
        yield line(rows[i], ">" if i == table.marked else " ") if isinstance(i, int) else f"  {i}"
