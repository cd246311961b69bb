"""Trees as pictures and as text. A small tree is drawn from the top down, and a large one as an outline."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from gbdt.explain.render.document import Picture
from gbdt.explain.render.scene import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALE_BLUE,
    PALE_GREEN,
    PALE_GREY,
    PALE_ORANGE,
    Box,
    Label,
    Line,
    Scene,
    shortened,
    text_width,
)

MOST_NODES = 1023  # more are cut off, in pictures and in text


@dataclass
class Twig:
    """A node as it is shown. `lines` are its name, its question or value, and details."""

    lines: list[str]
    count: int
    edge: str = ""  # the answer that leads here
    value: float = 0.0
    marked: bool = False
    children: list[Twig] = field(default_factory=list)

    @property
    def colors(self) -> tuple[str, str]:
        if self.marked:
            return PALE_GREEN, GREEN
        if self.children or not self.value:
            return PALE_GREY, GREY
        return (PALE_ORANGE, ORANGE) if self.value > 0 else (PALE_BLUE, BLUE)

    @property
    def border(self) -> float:
        return 2.5 if self.marked else 1.0


def edge_label(is_left: bool, nan_left: bool, zero_is_missing: bool) -> str:
    missing = " or NaN or 0" if zero_is_missing else " or NaN"
    return ("yes" if is_left else "no") + (missing if is_left == nan_left else "")


def walk(root: Twig) -> Iterator[tuple[Twig, Twig | None, int]]:
    """Each twig with its parent and depth, in pre-order."""
    waiting: list[tuple[Twig, Twig | None, int]] = [(root, None, 0)]
    while waiting:
        yield (entry := waiting.pop())
        waiting += [(child, entry[0], entry[2] + 1) for child in reversed(entry[0].children)]


def tree_picture(root: Twig, alt: str) -> Picture:
    return Picture(lambda: tree_scene(root), alt, lambda: tree_lines(root))


def tree_lines(root: Twig) -> list[str]:
    lines = []
    rails = [""]
    twigs = list(walk(root))
    for twig, parent, depth in twigs[:MOST_NODES]:
        last = parent is None or twig is parent.children[-1]
        branch = "" if parent is None else f"{'`' if last else '|'}-- {twig.edge}: "
        lines.append(
            f"{rails[depth]}{branch}{twig.lines[0]}: {', '.join(twig.lines[1:])}" + ("  <==" if twig.marked else "")
        )
        rails[depth + 1 :] = [rails[depth] + ("" if parent is None else "    " if last else "|   ")]
    return lines + ([f"... and {len(twigs) - MOST_NODES:,} more nodes"] if len(twigs) > MOST_NODES else [])


def tree_scene(root: Twig, width: float = 1000) -> Scene:
    """Top down if that fits in `width`."""
    twigs = list(walk(root))
    scene = _top_down(twigs) if len(twigs) < 24 else None
    return scene if scene and scene.width <= width else _outline(twigs)


def _thickness(twig: Twig, root: Twig) -> float:
    return 1 + 9 * twig.count / max(root.count, 1)


def _top_down(twigs: list[tuple[Twig, Twig | None, int]]) -> Scene:
    """Subtrees are pushed together until their outlines nearly touch at some depth."""
    root = twigs[0][0]
    height = 8 + 16 * max(len(twig.lines) for twig, _, _ in twigs)
    lines = {id(twig): [shortened(line, 34) for line in twig.lines] for twig, _, _ in twigs}
    half = {key: max(text_width(line, i == 1) for i, line in enumerate(own)) / 2 + 7 for key, own in lines.items()}
    outline: dict[int, list[tuple[float, float]]] = {}
    shift = {id(root): 0.0}
    for twig, _, _ in reversed(twigs):
        reach = max(half[id(twig)], text_width(twig.edge) / 2)
        outline[id(twig)] = [(-reach, reach)]
        if twig.children:
            left, right = (outline[id(child)] for child in twig.children)
            gap = (max(a[1] - b[0] for a, b in zip(left, right)) + 14) / 2
            shift[id(twig.children[0])] = -gap
            shift[id(twig.children[1])] = gap
            for level in range(max(len(left), len(right))):
                ends = [x + by for side, by in ((left, -gap), (right, gap)) if level < len(side) for x in side[level]]
                outline[id(twig)].append((min(ends), max(ends)))
    low = min(a for a, _ in outline[id(root)])
    high = max(b for _, b in outline[id(root)])
    scene = Scene(high - low + 16, len(outline[id(root)]) * (height + 46) - 30)
    x = dict[int, float]()
    for twig, parent, depth in twigs:
        x[id(twig)] = at = shift[id(twig)] + (x[id(parent)] if parent else 8 - low)
        top = 8 + depth * (height + 46)
        if parent:
            start = x[id(parent)] + (8 if twig is parent.children[1] else -8)
            bend = [(start, top - 46), (start, top - 36), (at, top - 30), (at, top - 18)]
            scene.add(Line(bend, "#a8a8a8", _thickness(twig, root)), Label(at, top - 9, twig.edge, GREY, "middle"))
        scene.add(Box(at - half[id(twig)], top, 2 * half[id(twig)], height, *twig.colors, twig.border))
        for i, line in enumerate(lines[id(twig)]):
            scene.add(Label(at, top + 12 + 16 * i, line, anchor="middle", bold=i == 1))
    return scene


def _outline(twigs: list[tuple[Twig, Twig | None, int]]) -> Scene:
    root = twigs[0][0]
    scene = Scene(0, 24 * min(len(twigs), MOST_NODES + 1) + 12)
    place = {}
    indent = min(22, 500 / max(1, *(depth for _, _, depth in twigs)))
    rails = list[Line]()
    for row, (twig, parent, depth) in enumerate(twigs[:MOST_NODES]):
        x = 8 + depth * indent
        y = 18 + 24 * row
        place[id(twig)] = x, y
        if parent:
            left, top = place[id(parent)]
            rails.append(Line([(left + 8, top + 10), (left + 8, y), (x, y)], "#a8a8a8", _thickness(twig, root)))
        name = f"{twig.edge}: {twig.lines[0]}" if parent else twig.lines[0]
        main = shortened(twig.lines[1], 48)
        details = ", ".join(twig.lines[2:])
        at = x + 14 + text_width(name)
        end = at + text_width(main, True) + 8
        scene.add(Box(x, y - 10, end - x, 20, *twig.colors, twig.border))
        scene.add(Label(x + 6, y, name), Label(at, y, main, bold=True), Label(end + 8, y, details, GREY))
        scene.width = max(scene.width, end + 16 + text_width(details))
    if len(twigs) > MOST_NODES:
        scene.add(Label(8, scene.height - 18, f"... and {len(twigs) - MOST_NODES:,} more nodes", GREY))
    scene.shapes[:0] = rails
    return scene
