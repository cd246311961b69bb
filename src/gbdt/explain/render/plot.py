"""A scene on matplotlib axes."""

from functools import cache
from typing import Any

from gbdt.explain.render.document import printable
from gbdt.explain.render.scene import FONT_SIZE, PAPER, Box, Dots, Line, Scene
from gbdt.optional import require

PIXELS_PER_INCH = 96
LARGEST_INCHES = 300
WIDE_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Hiragino Sans", "Microsoft YaHei", "Arial Unicode MS")


@cache
def literal_text() -> dict[str, Any]:
    """Options under which matplotlib draws text as it is: no TeX, and fonts for scripts that its own lacks."""
    installed = {font.name for font in require("matplotlib.font_manager", "plotting").fontManager.ttflist}
    families = ["DejaVu Sans", *(name for name in WIDE_FONTS if name in installed)]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def draw(scene: Scene, ax: Any = None) -> Any:
    if ax is None:
        inch = max(PIXELS_PER_INCH, scene.width / LARGEST_INCHES, scene.height / LARGEST_INCHES)
        figure = require("matplotlib.pyplot", "plotting").figure(figsize=(scene.width / inch, scene.height / inch))
        ax = figure.add_axes((0, 0, 1, 1))
    room = ax.get_window_extent()
    patches = require("matplotlib.patches", "plotting")
    points = min(room.width / scene.width, room.height / scene.height) * 72 / ax.figure.dpi  # for each pixel
    ax.set(xlim=(0, scene.width), ylim=(scene.height, 0), aspect="equal")
    ax.set_axis_off()
    for order, shape in enumerate([Box(0, 0, scene.width, scene.height, PAPER), *scene.shapes]):
        if isinstance(shape, Box):
            style = {"fc": shape.fill, "ec": shape.outline, "lw": shape.line_width * points, "zorder": order}
            ax.add_artist(patches.Rectangle((shape.x, shape.y), shape.width, shape.height, **style))
        elif isinstance(shape, Line | Dots):
            if isinstance(shape, Line):
                style = {"lw": shape.width * points, "ls": "--" if shape.dashed else "-", "solid_capstyle": "butt"}
            else:
                marker = {"marker": "x" if shape.crosses else "o", "mew": 1.3 * points * shape.crosses}
                style = {"ls": "none", "ms": 2 * shape.radius * points, **marker}
            ax.plot([x for x, _ in shape.points], [y for _, y in shape.points], c=shape.color, zorder=order, **style)
        else:
            ax.text(
                shape.x, shape.y + 4, printable(shape.text), color=shape.color, zorder=order,
                ha={"start": "left", "middle": "center", "end": "right"}[shape.anchor],
                size=0.94 * FONT_SIZE * points, weight="bold" if shape.bold else "normal", **literal_text(),
            )  # fmt: skip
    return ax
