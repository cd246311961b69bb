"""Why this split: its margin, its ties and its rivals, over the histogram that it came from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.explain.render.document import Block, Picture, Table, Title
from gbdt.explain.render.scene import BLUE, GREEN, GREY, INK, ORANGE, RED, Dots, Line, Panel, Scene, shortened
from gbdt.explain.render.view import PictureView
from gbdt.explain.replay.listing import as_seen, block_of, mixed_search
from gbdt.explain.views.candidates import HEADER, CandidateList, SplitView, below_zero
from gbdt.explain.views.histograms import HistogramView
from gbdt.explain.words import count_of, listed, number
from gbdt.techniques.categorical import CategoryBins, category_orders, sort_key

TIES = "Equal gains go to the lowest feature index, then to the highest threshold with missing values left."


@dataclass(frozen=True, repr=False)
class Why(PictureView):
    """`best` is the winning candidate, `runners_up` the best of each other feature, `margin` its lead over them."""

    candidates: CandidateList
    histogram: HistogramView
    best: SplitView | None
    runners_up: list[SplitView]
    ties: list[SplitView]
    margin: float | None
    category_order: list[Any] | None  # of a sorted categorical search, from the lowest G / (H + cat_smooth)
    bin_order: Array
    remarks: list[Block]

    @classmethod
    def of(cls, candidates: CandidateList, feature: int | None, remarks: list[Block]) -> Why:
        context = candidates.context
        gain = np.nan_to_num(candidates.gain, nan=-np.inf)
        ranked = np.lexsort((-gain, ~candidates.legal))
        tops = ranked[np.sort(np.unique(candidates.feature[ranked], return_index=True)[1])].tolist()
        best = None if candidates.best is None else candidates[candidates.best]
        others = [candidates[i] for i in tops[:9] if best is None or candidates.feature[i] != best.feature][:8]
        tied = (candidates.legal & (gain >= candidates.best_gain * (1 - 1e-12))).nonzero()[0]
        ties = [candidates[i] for i in tied[:50] if i != candidates.best]
        margin = best.gain - others[0].gain if best and others and not others[0].rules else None
        if feature is None:
            feature = best.feature if best else others[0].feature if others else 0
        histogram = HistogramView.of(context, candidates.node, candidates.title, feature)
        order = np.arange(len(histogram.G))
        names = None
        block = block_of(as_seen(context, candidates.node)[1], feature)
        if block and isinstance(histogram.bins, CategoryBins) and mixed_search(context).is_sorted[feature]:
            common = np.array(category_orders(block, context.params)[0], np.intp)
            names = context.words.category_values(feature, histogram.bins.categories[common])
            order = np.concatenate([common, np.setdiff1d(histogram.count.nonzero()[0], common)])
        return cls(candidates, histogram, best, others, ties, margin, names, order, remarks)

    def blocks(self) -> list[Block]:
        candidates = self.candidates
        best = self.best
        if best is None:
            title = "no split is allowed"
            lead = f"It has {count_of(len(candidates), 'candidate')}, and none passes every rule."
        elif best.feature != self.histogram.feature:
            title = f"why not {self.histogram.name}"
            lead = self.lost(best)
        else:
            title = f"why {best.question}" if candidates.was_split else f"its best split is {best.question}"
            lead = (
                f"Its gain, {number(best.gain)}, is the highest of "
                f"{count_of(int(candidates.legal.sum()), 'allowed candidate')}."
            )
            if self.margin is not None:
                lead += (
                    f" It leads the next feature, {self.runners_up[0].name}, by {number(self.margin)} "
                    f"({self.margin / best.gain:.1%})."
                )
        blocks: list[Block] = [Title(f"{candidates.title}: {title}"), *self.remarks, lead]
        if self.ties and best and best.feature == self.histogram.feature:
            blocks.append(f"It ties with {listed([tie.in_full for tie in self.ties], 3)}. {TIES}")
        if best:
            blocks += self.missing_rule(best)
        blocks += self.details(None, [each.gain for each in self.runners_up])
        rows = [each.cells() for each in [*([best] if best else []), *self.runners_up]]
        return (
            [*blocks, "The best candidate of each feature:", Table.of(HEADER, rows, marked=0 if best else None)]
            if len(rows) > 1
            else blocks
        )

    def lost(self, best: SplitView) -> str:
        """How the feature that was asked about fared against the winner."""
        winner = f"The winner is {best.in_full}, which gains {number(best.gain)}."
        index = self.candidates.best_of(self.histogram.feature)
        if index is None:
            return f"It has no candidate, since the node's rows all share one of its bins. {winner}"
        own = self.candidates[index]
        text = f"Its best split, {own.in_full}, gains {number(own.gain)}"
        if own.rules:
            return f"{text}, but is ruled out by {' and '.join(own.rules)}. {winner}"
        return f"{text}. {winner} {TIES}" if own.verdict == "tie" else f"{text}. {winner}"

    def missing_rule(self, best: SplitView) -> list[Block]:
        bins = self.histogram.bins
        side = "left" if best.missing_left else "right"
        if best.feature != self.histogram.feature:
            return []
        if isinstance(bins, CategoryBins):
            return ["Missing, rare and unseen categories go right."]
        if bins.has_missing and (rows := int(self.histogram.count[bins.missing])):
            return [f"Missing values ({count_of(rows, 'row')} here) were tried on both sides, and go {side}."]
        if bins.missing_type == "None":
            return ["A missing value would be read as 0."]
        follows_larger = self.candidates.context.dialect.follows_larger_child
        larger = ", with the larger child (left on a tie)" if follows_larger else ""
        return [f"No row here is missing this feature. One that is would go {side}{larger}."]

    def details(self, asked: float | None, also_shown: list[float]) -> list[Block]:
        """The picture and the table of the one feature. `also_shown` are the gains in the view's other tables."""
        candidates = self.candidates
        histogram = self.histogram
        params = self.candidates.context.params
        own = (candidates.feature == histogram.feature).nonzero()[0].tolist()
        marked = own.index(candidates.best) if candidates.best in own else None
        blocks: list[Block] = [
            Picture(lambda: self.draw(asked), f"G, H and the gain of each split of {histogram.name}")
        ]
        if self.category_order is not None:
            order = self.bin_order
            n = len(self.category_order)
            keys = sort_key(histogram.G, histogram.H, params)
            rows = [
                [histogram.label(b), *histogram.cells(b)[:3], number(keys[b]) if i < n else "not sorted: goes right"]
                for i, b in enumerate(order.tolist())
            ]
            blocks.append(
                f"Categories with at least cat_smooth={params.cat_smooth:g} rows are sorted by G / (H + cat_smooth). "
                f"The left side then grows from either end of that order, and is scored with lambda_l2 + cat_l2 = "
                f"{params.lambda_l2 + params.cat_l2:g}."
            )
            blocks.append(Table.of([histogram.name, "G", "H", "rows", "G / (H + cat_smooth)"], rows))
        caption = f"Every candidate of {histogram.name} ({len(own):,})"
        if own:
            blocks.append(Table(HEADER, len(own), lambda i: candidates[own[i]].cells(), marked, 12, caption))
        return [*blocks, *below_zero(candidates.context, [*candidates.gain[own], *also_shown])]

    def draw(self, asked: float | None) -> Scene:
        candidates = self.candidates
        histogram = self.histogram
        order = self.bin_order
        scene = Scene(760, 392)
        own = (candidates.feature == histogram.feature).nonzero()[0]
        x = candidates.position[own]
        is_category = isinstance(histogram.bins, CategoryBins)
        series = candidates.upward[own]
        if self.category_order is not None:  # bars in sorted order; a candidate cuts beside its last category
            rank = np.zeros(len(histogram.G))
            rank[order] = np.arange(len(order))
            x = rank[x.astype(np.intp)] + np.where(series, 0.5, -0.5)
            bins = histogram.bins
            shown = CategoryBins(bins.edges, categories=np.arange(len(self.category_order)))
            bars = replace(histogram, G=histogram.G[order], H=histogram.H[order], bins=shown)
        else:
            x = x - 0.5 if is_category else x
            bars = histogram
        panels = [
            bars.panel(scene, (70, 24, 670, 80), bars.G, BLUE, "G in each bin"),
            bars.panel(scene, (70, 132, 670, 44), bars.H, ORANGE, "H in each bin"),
        ]
        gain = candidates.gain[own]
        legal = candidates.legal[own]
        rival = next(
            (
                each
                for each in [self.best, *self.runners_up]
                if each and each.feature != histogram.feature and not each.rules
            ),
            None,
        )
        title = (
            "gain of this category against the rest"
            if is_category and self.category_order is None
            else "gain of a cut here"
        )
        panels.append(
            panel := Panel(
                scene,
                (70, 204, 670, 120),
                [-0.5, len(order) - 0.5],
                [0, *gain, *([rival.gain] if rival else [])],
                title,
            )
        )
        legend = []
        both = len(set(series.tolist())) > 1
        names = (
            ("left side from the high end", "left side from the low end")
            if is_category
            else ("missing left", "missing right")
        )
        for side, color in (False, INK), (True, BLUE if both else INK):
            chosen = (series == side).nonzero()[0]
            chosen = chosen[x[chosen].argsort()]
            if title == "gain of a cut here":
                scene.add(Line(panel.points(x[chosen], gain[chosen]), color, 1, side and both))
            if len(allowed := chosen[legal[chosen]]):
                scene.add(Dots(panel.points(x[allowed], gain[allowed]), color, 3 if len(own) < 60 else 1.3))
                legend.append((f"allowed, {names[side]}" if both else "allowed", color, "dot"))
        firsts = [candidates.rules(i)[0] if not ok else "" for i, ok in zip(own, legal)]
        for rule, color in zip(dict.fromkeys(filter(None, firsts)), (RED, ORANGE, GREY, BLUE) * 3):
            mask = np.array(firsts) == rule
            scene.add(Dots(panel.points(x[mask], gain[mask]), color, 3.5 if len(own) < 60 else 2.2, True))
            legend.append(("no gain" if rule == "no_gain" else f"forbidden by {rule}", color, "cross"))
        if rival:
            scene.add(Line(panel.points([-0.5, len(order)], [rival.gain] * 2), GREY, 1, True))
            legend.append((f"best of {shortened(rival.name, 30)}", GREY, "dash"))
        marks = (
            [(x[own == candidates.best][0], GREEN, "chosen" if candidates.was_split else "best")]
            if candidates.best in own
            else []
        )
        for at, color, text in marks + ([(asked, RED, "the cut asked about")] if asked is not None else []):
            for each in panels:
                each.rule(at, color, color == RED)
            legend.append((text, color, "dash" if color == RED else "line"))
        if self.category_order is None:
            histogram.axis(panel)
        else:
            ticks = [(i, shortened(histogram.label(b), 14)) for i, b in enumerate(order.tolist())]
            panel.x_axis(f"{shortened(histogram.name, 40)}, sorted by G / (H + cat_smooth)", ticks)
        scene.legend(70, 378, legend)
        return scene
