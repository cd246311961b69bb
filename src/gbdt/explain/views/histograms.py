"""One feature's histogram in one node, and the subtraction that gives a sibling's."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import Bins
from gbdt.explain.render.document import Block, Picture, Table, Title
from gbdt.explain.render.scene import BLUE, GREY, ORANGE, Label, Panel, Scene, shortened
from gbdt.explain.render.view import PictureView
from gbdt.explain.replay.context import Context
from gbdt.explain.replay.listing import as_seen, feature_histogram, true_blocks
from gbdt.explain.words import Words, count_of, number
from gbdt.grower import Node

MOST_BARS = 600


@dataclass(frozen=True, repr=False)
class HistogramView(PictureView):
    """`G`, `H` and `count` have one entry for each bin. `estimated_count` is LightGBM's, under `mimic_lightgbm`."""

    title: str
    feature: int
    G: Array
    H: Array
    count: Array
    estimated_count: Array | None
    bins: Bins
    words: Words

    @classmethod
    def of(cls, context: Context, node: Node, title: str, feature: int) -> HistogramView:
        own = feature_histogram(context, node, true_blocks(context, node), feature)
        estimated = None
        if context.dialect.estimates_counts:
            estimated = feature_histogram(context, node, as_seen(context, node)[1], feature).count
        return cls(title, feature, own.G, own.H, own.count, estimated, context.bins(feature), context.words)

    @property
    def name(self) -> str:
        return self.words.names[self.feature]

    def label(self, index: int) -> str:
        return self.words.bin(self.feature, self.bins, index)

    def cells(self, index: int) -> list[str]:
        counts = [self.count] if self.estimated_count is None else [self.count, self.estimated_count]
        return [number(self.G[index]), number(self.H[index]), *(f"{each[index]:,}" for each in counts)]

    def blocks(self) -> list[Block]:
        header = [
            "bin",
            self.name,
            "G",
            "H",
            "rows",
            *(["LightGBM's estimate"] if self.estimated_count is not None else []),
        ]
        return [
            Title(f"{self.title}: histogram of {self.name}"),
            Picture(self.draw, f"G and H for each bin of {self.name}"),
            Table(header, len(self.G), lambda b: [str(b), self.label(b), *self.cells(b)]),
        ]

    def draw(self) -> Scene:
        scene = Scene(720, 260)
        self.panel(scene, (70, 24, 630, 100), self.G, BLUE, "G, the sum of gradients")
        self.axis(self.panel(scene, (70, 156, 630, 60), self.H, ORANGE, "H, the sum of Hessians"))
        return scene

    def panel(self, scene: Scene, box: Any, values: Array, color: str, title: str, scale: Any = None) -> Panel:
        panel = Panel(scene, box, [-0.5, len(values) - 0.5], np.append(values if scale is None else scale, 0), title)
        shown = np.sort(np.argsort(-np.abs(values), kind="stable")[:MOST_BARS])  # the others hide behind these
        is_missing = shown == self.bins.missing
        panel.bars(shown[~is_missing], values[shown[~is_missing]], color)
        panel.bars(shown[is_missing], values[shown[is_missing]], GREY)
        return panel

    def axis(self, panel: Panel) -> None:
        note = " (grey: NaN)" if self.bins.has_missing and self.count[self.bins.missing] else ""
        panel.x_axis(
            shortened(self.name, int(panel.width // 8) - len(note)) + note,
            self.words.bin_ticks(self.feature, self.bins),
        )


@dataclass(frozen=True, repr=False)
class Subtraction(PictureView):
    """parent - built = sibling, on one feature."""

    parent: HistogramView
    built: HistogramView
    sibling: HistogramView

    def blocks(self) -> list[Block]:
        three = (self.parent, self.built, self.sibling)
        parent = self.parent
        header = [
            parent.name,
            *(f"{who} {what}" for who in ("parent", "built", "sibling") for what in ("G", "H", "rows")),
        ]

        def row(b: int) -> list[str]:
            return [parent.label(b), *(cell for each in three for cell in each.cells(b)[:3])]

        return [
            Picture(self.draw, f"Three histograms of {parent.name}: parent minus built child equals sibling"),
            Table(header, len(parent.G), row, most=9, folded="parent - built = sibling, bin by bin"),
        ]

    def draw(self) -> Scene:
        scene = Scene(900, 238)
        three = (self.parent, self.built, self.sibling)
        for i, (each, role) in enumerate(zip(three, ("parent", "built from its rows", "by subtraction"))):
            x = 76 + 296 * i
            scene.add(Label(x, 12, f"{role}, {count_of(int(each.count.sum()), 'row')}", bold=True))
            each.panel(scene, (x, 44, 214, 76), each.G, BLUE, "G", np.concatenate([h.G for h in three]))
            each.axis(each.panel(scene, (x, 146, 214, 50), each.H, ORANGE, "H", self.parent.H))
            scene.add(Label(x - 62, 12, ["", "minus", "equals"][i], GREY))
        return scene
