"""One feature's bins: where the edges are, what they cost, and how the feature is stored."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import Bins
from gbdt.explain.render.document import Block, Note, Picture, Table, Title
from gbdt.explain.render.scene import BLUE, GREEN, GREY, RED, Dots, Line, Panel, Scene, shortened
from gbdt.explain.render.view import PictureView
from gbdt.explain.replay.context import raw_column
from gbdt.explain.words import Words, count_of, listed
from gbdt.histogram import Sums
from gbdt.params import Params
from gbdt.split import is_legal
from gbdt.techniques.categorical import CategoryBins
from gbdt.training.data import TrainingData
from gbdt.training.dialect import dialect_of


@dataclass(frozen=True, repr=False)
class BinsView(PictureView):
    """`counts` has one entry for each bin, and `missing_bin` is the index of NaN's, if it has one.

    `lost_thresholds` lie between distinct values that share a bin. `bundle` names the features that EFB
    stores in the same column. `unusable` says why the feature can never be split on, or is None.
    """

    name: str
    edges: Array
    categories: list[Any] | None
    counts: Array
    missing_bin: int | None
    lost_thresholds: Array
    bundle: list[str]
    unusable: str | None
    _feature: int
    _bins: Bins
    _values: tuple[Array, Array]
    _words: Words
    _limits: str  # what decided the edges

    @classmethod
    def of(cls, train: TrainingData, params: Params, words: Words, feature: int, own_edges: bool) -> BinsView:
        data = train.binned.data
        bins = data.bins[feature]
        column = raw_column(train.matrix(), feature, train.targets.present)
        counts = np.bincount(bins.encode(column), minlength=bins.size)[: bins.size]
        distinct, each = np.unique(column[~np.isnan(column)], return_counts=True)
        codes = bins.encode(distinct)
        categories = None
        lost = np.empty(0)
        if isinstance(bins, CategoryBins):
            categories = words.category_values(feature, bins.categories)
        else:
            merged = (codes[:-1] == codes[1:]).nonzero()[0]
            lost = distinct[merged] / 2 + distinct[merged + 1] / 2
        limits = f"max_bin={params.max_bin} and min_data_in_bin={params.min_data_in_bin}"
        if categories is None and (own_edges or feature in map(words.index, params.bin_edges or ())):
            limits = "your own bin_edges"
        group: list[int] = next((group for group in getattr(data, "bundles", ()) if feature in group), [])
        return cls(
            words.names[feature], bins.edges, categories, counts, bins.missing if bins.has_missing else None, lost,
            [words.names[f] for f in group if f != feature],
            _unusable(bins, counts, len(np.unique(column)), params, limits),
            feature, bins, (distinct, each), words, limits,
        )  # fmt: skip

    def blocks(self) -> list[Block]:
        words = self._words
        bins = self._bins
        lost = self.lost_thresholds
        title = (
            f"{self.name}: {count_of(len(self.counts), 'bin')} for {count_of(len(self._values[0]), 'distinct value')}"
        )
        blocks: list[Block] = [Title(title)]
        if self.unusable:
            blocks.append(Note(f"No tree can split on it: {self.unusable}."))
        missing = 0 if self.missing_bin is None else int(self.counts[self.missing_bin])
        if self.categories is not None:
            blocks.append(
                "Each common category has a bin. Missing, rare and unseen ones share the last "
                f"({count_of(missing, 'row')}), which always goes right."
            )
        elif len(lost):
            shown = listed([words.value(self._feature, each) for each in lost[:5]] + [""] * (len(lost) - 5), 5)
            blocks.append(
                "Values that share a bin cannot be separated, so "
                f"{count_of(len(lost), 'threshold is', 'thresholds are')} "
                f"lost: {shown}. The limits are {self._limits}."
            )
        else:
            blocks.append("Every value has its own bin, so no threshold is lost.")
        if self.categories is None:
            absent = (
                "NaN is read as 0."
                if bins.missing_type == "None"
                else "Training had no NaN. One met later follows the larger child at each split."
            )
            blocks.append(
                f"The missing bin has {count_of(missing, 'row')}. Each split learns which side it goes to."
                if bins.has_missing
                else absent
            )
        if self.bundle:
            blocks.append(f"EFB stores it in one column with {listed(self.bundle)}, since no row sets two of them.")
        table = Table(
            ["bin", self.name, "rows"],
            len(self.counts),
            lambda b: [str(b), words.bin(self._feature, bins, b), f"{self.counts[b]:,}"],
            most=12,
        )
        return [*blocks, Picture(self.draw, f"The bins of {self.name}"), table]

    def draw(self) -> Scene:
        scene = Scene(720, 196)
        distinct, counts = self._values
        name = shortened(self.name, 50)
        if (
            self.categories is None
            and 0 < len(distinct) <= 40
            and np.abs(distinct).max() < 1e15
            and self._feature not in {*self._words.levels, *self._words.schema.times}
        ):
            pad = np.ptp(distinct) / 12 or 1
            panel = Panel(
                scene,
                (60, 24, 640, 110),
                [distinct[0] - pad, distinct[-1] + pad],
                [0, counts.max()],
                "rows with each value",
            )
            scene.add(*(Line(panel.points([x, x], [0, n]), BLUE, 2) for x, n in zip(distinct, counts)))
            scene.add(Dots(panel.points(distinct, counts), BLUE, 3.5))
            for cuts, color in (self.edges, GREEN), (self.lost_thresholds, RED):
                for cut in cuts:
                    panel.rule(cut, color, color == RED)
            panel.x_axis(name)
            scene.legend(
                60,
                184,
                [
                    ("bin edge", GREEN, "line"),
                    *([("threshold lost to merging", RED, "dash")] if len(self.lost_thresholds) else []),
                ],
            )
            return scene
        panel = Panel(
            scene, (60, 24, 640, 110), [-0.5, len(self.counts) - 0.5], [0, self.counts.max()], "rows in each bin"
        )
        shown = np.arange(0, len(self.counts), len(self.counts) // 1000 + 1)
        panel.bars(shown, self.counts[shown], BLUE)
        if self.missing_bin is not None and self.counts[self.missing_bin]:
            panel.bars([self.missing_bin], [self.counts[self.missing_bin]], GREY)
            scene.legend(60, 184, [("missing", GREY, "box")])
        panel.x_axis(name, self._words.bin_ticks(self._feature, self._bins))
        return scene


def _unusable(bins: Bins, counts: Array, n_distinct: int, params: Params, limits: str) -> str | None:
    if n_distinct < 2:
        return "it has the same value in every row"
    if np.count_nonzero(counts) < 2:
        return f"all of its values share one bin, under {limits}"
    missing = counts[bins.missing] if bins.has_missing else 0
    total = counts.sum()
    left = np.delete(counts, bins.missing).cumsum() if bins.has_missing else counts.cumsum()
    smaller = np.minimum(sides := np.concatenate([left, left + missing]), total - sides)
    if isinstance(bins, CategoryBins):
        smaller = np.array([min(total - counts.max(), total // 2)])
    counts_are_true = params.feature_pre_filter or not dialect_of(params).estimates_counts
    if counts_are_true and not is_legal(Sums(0.0, np.inf, smaller), params).any():
        return f"no split of its bins leaves min_data_in_leaf={params.min_data_in_leaf} rows on both sides"
    return None
