"""Blocks as HTML that an untrusted notebook keeps: tables, inline styles, `<details>` and SVG inside `<img>`.

Each view brings its own opaque background and colours, so it reads the same on light and dark themes.
"""

import base64
import html
from collections.abc import Sequence

from gbdt.explain.render.document import Block, Lines, Note, Picture, Table, Title, is_figure, printable
from gbdt.explain.render.scene import (
    FAINT,
    FONT_SIZE,
    GREY,
    INK,
    ORANGE,
    PALE_GREEN,
    PALE_GREY,
    PALE_ORANGE,
    PAPER,
    Box,
    Dots,
    Line,
    Scene,
    Shape,
)

NO_WRAP = ";white-space:nowrap"
FONTS = "Arial, Helvetica, sans-serif"


def escape(text: str) -> str:
    return html.escape(printable(text))


def to_html(blocks: Sequence[Block]) -> str:
    style = (
        f"background-color:{PAPER};color:{INK};font-family:{FONTS};font-size:14px;line-height:1.45;padding:10px 14px"
    )
    # The classes keep MathJax from reading a $ in a feature's name as the start of a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{"".join(map(_block, blocks))}</div>'


def _block(block: Block) -> str:
    if isinstance(block, Title):
        return f'<div style="font-size:16px;font-weight:bold;margin:8px 0">{escape(block.text)}</div>'
    if isinstance(block, Note):
        style = f"background-color:{PALE_ORANGE};border-left:4px solid {ORANGE};padding:6px 10px;margin:8px 0"
        return f'<div style="{style};max-width:820px">{escape(block.text)}</div>'
    if isinstance(block, Lines):
        style = f"background-color:{PALE_GREY};color:{INK};font-family:monospace;font-size:13px;padding:8px"
        style += ";margin:8px 0;white-space:pre-wrap"
        return f'<pre style="{style}">' + "\n".join(map(escape, block.lines)) + "</pre>"
    if isinstance(block, Picture):
        scene = block.draw()
        source = "data:image/svg+xml;base64," + base64.b64encode(to_svg(scene).encode()).decode()
        # A picture may shrink a little to fit. Past that it scrolls, so that its text stays legible.
        image = (
            f'<img alt="{escape(block.alt)}" src="{source}" style="max-width:100%;min-width:{0.8 * scene.width:.0f}px">'
        )
        if scene.height < 1600:
            return f'<div style="overflow:auto;margin:8px 0">{image}</div>'
        frame = f"overflow:auto;max-height:720px;border:1px solid {FAINT}"
        return (
            f'<div style="color:{GREY}">Scroll inside the frame for the rest.</div><div style="{frame}">{image}</div>'
        )
    if isinstance(block, Table):
        table = f'<div style="overflow:auto">{_table(block)}</div>'
        return f"<details><summary>{escape(block.folded)}</summary>{table}</details>" if block.folded else table
    return f'<div style="margin:8px 0;max-width:860px">{escape(block)}</div>'


def _table(table: Table) -> str:
    shown = table.shown()
    rows = {i: table.row(i) for i in shown if isinstance(i, int)}
    sides = ["right" if all(map(is_figure, cells[1:])) else "left" for cells in zip(table.header, *rows.values())]

    def line(cells: Sequence[str], tag: str, color: str) -> str:
        inner = "".join(
            f'<{tag} style="padding:2px 9px;text-align:{s}{NO_WRAP if len(c) < 14 else ""}">{escape(c)}</{tag}>'
            for c, s in zip(cells, sides)
        )
        return f'<tr style="background-color:{color};border-bottom:1px solid {FAINT}">{inner}</tr>'

    gap = f'<tr style="background-color:{PAPER};color:{GREY}"><td colspan="{len(sides)}" style="text-align:center">'
    body = [
        line(rows[i], "td", PALE_GREEN if i == table.marked else PAPER) if isinstance(i, int) else f"{gap}{i}</td></tr>"
        for i in shown
    ]
    style = f"border-collapse:collapse;table-layout:auto;color:{INK};font-size:13px;margin:8px 0"
    return f'<table style="{style}">{line(table.header, "th", PALE_GREY)}{"".join(body)}</table>'


def to_svg(scene: Scene) -> str:
    width = round(scene.width)
    height = round(scene.height)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="{FONTS}" font-size="{FONT_SIZE}"><rect width="100%" height="100%" fill="{PAPER}"/>'
        f"{''.join(map(_shape, scene.shapes))}</svg>"
    )


def _shape(shape: Shape) -> str:
    if isinstance(shape, Box):
        outline = f' stroke="{shape.outline}" stroke-width="{shape.line_width}"' if shape.outline != "none" else ""
        place = f'x="{shape.x:.1f}" y="{shape.y:.1f}" width="{shape.width:.1f}" height="{shape.height:.1f}"'
        return f'<rect {place} fill="{shape.fill}"{outline}/>'
    if isinstance(shape, Line):
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
        dashes = ' stroke-dasharray="5 4"' if shape.dashed else ""
        return (
            f'<polyline points="{points}" fill="none" stroke="{shape.color}" stroke-width="{shape.width:.1f}"{dashes}/>'
        )
    if isinstance(shape, Dots):
        r = shape.radius
        d = 2 * shape.radius
        mark = f"m{-r} {-r}l{d} {d}m0 {-d}l{-d} {d}" if shape.crosses else "h0"  # a round cap makes h0 a dot
        path = "".join(f"M{x:.1f} {y:.1f}{mark}" for x, y in shape.points)
        return (
            f'<path d="{path}" stroke="{shape.color}" '
            f'stroke-width="{1.3 if shape.crosses else d}" stroke-linecap="round"/>'
        )
    style = f'fill="{shape.color}" text-anchor="{shape.anchor}"' + (' font-weight="bold"' if shape.bold else "")
    return f'<text x="{shape.x:.1f}" y="{shape.y + 4:.1f}" {style}>{escape(shape.text)}</text>'
