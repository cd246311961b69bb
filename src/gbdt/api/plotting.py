"""LightGBM's three plots, on matplotlib alone. Each returns its axes."""

from typing import Any

import numpy as np

from gbdt.api.booster import model_of
from gbdt.compat.dump import importance
from gbdt.data.tables import is_sparse
from gbdt.explain.render.document import printable
from gbdt.explain.render.plot import draw, literal_text
from gbdt.explain.render.scene import BLUE, GREEN, GREY, ORANGE, RED
from gbdt.explain.render.trees import tree_scene
from gbdt.explain.views.summaries import stored_twigs
from gbdt.explain.words import Words
from gbdt.optional import require

type Pair = tuple[float, float] | None
INFO = "split_gain internal_value internal_count internal_weight leaf_count leaf_weight data_percentage"


def _axes(ax: Any, figsize: Pair, dpi: int | None) -> Any:
    return ax or require("matplotlib.pyplot", "plotting").subplots(figsize=figsize, dpi=dpi, layout="constrained")[1]


def _finish(ax: Any, xlim: Pair, ylim: Pair, grid: bool, **texts: str | None) -> Any:
    for name, text in texts.items():
        getattr(ax, f"set_{name}")(text or "", **literal_text())
    ax.set(**{name: limits for name, limits in [("xlim", xlim), ("ylim", ylim)] if limits}, axisbelow=True)
    ax.grid(grid)
    return ax


def plot_tree(
    booster: Any, ax: Any = None, tree_index: int = 0, figsize: Pair = None, dpi: int | None = None,
    show_info: list[str] | None = None, precision: int | None = 3, orientation: str = "horizontal",
    example_case: Any = None,
) -> Any:  # fmt: skip
    """One finished tree, with the path of the one row in `example_case` marked.

    A tree that fits is drawn from the top down, and a larger one as an outline; `orientation="vertical"`
    allows a wider drawing before that.
    """
    model = model_of(booster)
    if not 0 <= tree_index < len(model.trees):
        raise IndexError(f"tree_index {tree_index} is out of range: the model has {len(model.trees)} trees")
    if strangers := set(show_info or []) - set(INFO.split()):
        raise ValueError(f"show_info has no {strangers.pop()!r}: choose from {INFO}")
    tree = model.trees[tree_index]
    path = []
    if example_case is not None:
        rows = model.schema.convert(example_case)
        if rows.shape[0] != 1:
            raise ValueError(f"example_case must have one row, not {rows.shape[0]}")
        path = tree.path((rows.toarray() if is_sparse(rows) else rows)[0])
    words = Words(model.schema, model.feature_infos, model.schema.levels_in(None))
    twigs = stored_twigs(tree, words, show_info or [], 16 if precision is None else precision, path)
    scene = tree_scene(twigs, 2000 if orientation == "vertical" else 1000)
    return draw(scene, _axes(ax, figsize, dpi) if figsize or dpi else ax)


def plot_importance(
    booster: Any, ax: Any = None, height: float = 0.2, xlim: Pair = None, ylim: Pair = None,
    title: str | None = "Feature importance", xlabel: str | None = "Feature importance",
    ylabel: str | None = "Features", importance_type: str = "auto", max_num_features: int | None = None,
    ignore_zero: bool = True, figsize: Pair = None, dpi: int | None = None, grid: bool = True,
    precision: int | None = 3, **kwargs: Any,
) -> Any:  # fmt: skip
    """A bar for each feature: how many splits use it, or what they gain. `kwargs` go to `ax.barh`."""
    model = model_of(booster)
    kind = getattr(booster, "importance_type", "split") if importance_type == "auto" else importance_type
    values = importance(model.sliced(model.rounds()), kind)
    order = [f for f in values.argsort(kind="stable") if values[f] or not ignore_zero]
    order = order[-max_num_features:] if max_num_features and max_num_features > 0 else order
    if not order:
        raise ValueError("no feature is used in any split, so there is nothing to plot")
    ax = _axes(ax, figsize or (6.4, min(max(3, 1.2 + 0.22 * len(order)), 200)), dpi)
    bars = ax.barh(np.arange(len(order)), values[order], height=height, **{"color": BLUE} | kwargs)
    ax.bar_label(
        bars,
        [str(v) if kind == "split" or precision is None else f"{v:.{precision}f}" for v in values[order]],
        padding=3,
    )
    ax.set_yticks(np.arange(len(order)), [printable(model.schema.names[f]) for f in order], **literal_text())
    limits = xlim or (0, 1.25 * values.max() or 1), ylim or (-1, len(order))
    return _finish(
        ax, *limits, grid, title=title, xlabel=xlabel and xlabel.replace("@importance_type@", kind), ylabel=ylabel
    )


def plot_metric(
    booster: Any, metric: str | None = None, dataset_names: list[str] | None = None, ax: Any = None,
    xlim: Pair = None, ylim: Pair = None, title: str | None = "Metric during training",
    xlabel: str | None = "Iterations", ylabel: str | None = "@metric@", figsize: Pair = None,
    dpi: int | None = None, grid: bool = True,
) -> Any:  # fmt: skip
    """One metric by round, from a Booster, a fitted estimator, or the dictionary that `record_evaluation` fills."""
    history = booster if isinstance(booster, dict) else getattr(booster, "evals_result_", None)
    history = next((stage.history for stage in model_of(booster).stages[-1:]), {}) if history is None else history
    if not history:
        raise ValueError("there is no history to plot: train with valid_sets")
    names = list(dataset_names or history)
    metric = metric or next(iter(next(iter(history.values()))))
    if absent := [name for name in names if metric not in history.get(name, {})]:
        raise ValueError(
            f"there is no {metric!r} for {absent[0]!r}: the history has { {n: list(m) for n, m in history.items()} }"
        )
    ax = _axes(ax, figsize, dpi)
    lines = []
    for i, name in enumerate(names):
        color = (BLUE, ORANGE, GREEN, RED, GREY)[i % 5]
        style = ("-", "--", "-.", ":")[i % 4]
        lines += ax.plot(history[name][metric], color=color, linestyle=style, label=name)
    for text in ax.legend(lines, [printable(name) for name in names]).get_texts():
        text.set(**literal_text())
    return _finish(
        ax, xlim, ylim, grid, title=title, xlabel=xlabel, ylabel=ylabel and ylabel.replace("@metric@", metric)
    )
