"""A model file names its link, from raw scores to predictions, by an objective: "binary sigmoid:1"."""

from collections.abc import Callable

import numpy as np

from gbdt.arrays import Array
from gbdt.objectives import Objective
from gbdt.params import Params
from gbdt.techniques.losses import OBJECTIVES

# Objectives that we cannot train, each with one of ours that has the same link.
SAME_LINK = dict.fromkeys(["custom", "fair", "mape", "lambdarank", "rank_xendcg"], "regression")
SAME_LINK["multiclassova"] = "binary"


def objective_text(params: Params) -> str:
    options = {
        "binary": f" sigmoid:{params.sigmoid!r}".removesuffix(".0"),
        "multiclass": f" num_class:{params.num_class}",
    }
    return "" if params.objective == "custom" else params.objective + options.get(params.objective, "")


def objective_of(text: str) -> Objective:
    """One of our objectives that has the link which this text names."""
    name, *options = text.split() or ["custom"]
    kind = OBJECTIVES.get(name) or OBJECTIVES.get(SAME_LINK.get(name, ""))
    if kind is None:
        raise ValueError(f"the objective {name!r} is not supported")
    sigmoid = next((float(each.removeprefix("sigmoid:")) for each in options if each.startswith("sigmoid:")), 1.0)
    return kind(Params(sigmoid=sigmoid))


def link(text: str) -> Callable[[Array], Array]:
    """For scores of (rows,) or (rows, classes)."""
    if text.startswith("cross_entropy_lambda"):
        return lambda scores: np.logaddexp(0, scores)
    if "sqrt" in text.split():
        return lambda scores: scores * np.abs(scores)
    return objective_of(text).transform


def same_link(one: Callable[[Array], Array], other: Callable[[Array], Array], num_class: int) -> bool:
    probe = np.linspace(-5, 6, 12 * num_class).reshape(12, num_class).squeeze()
    return bool(np.allclose(one(probe.copy()), other(probe.copy()), rtol=1e-9, atol=0))


def text_for(objective: Objective) -> str:
    """For a subclass, which may have a link of its own: a text that names the same link."""
    params = objective.params
    texts = [objective_text(params), ""]
    if params.num_class > 1:
        texts.append(f"multiclass num_class:{params.num_class}")
    else:
        texts += ["poisson", "cross_entropy_lambda"]
        p = objective.transform(np.ones(1))[0]
        if 0.5 < p < 1:
            texts.append(f"binary sigmoid:{np.log(p / (1 - p)):.12g}")
    far = np.outer([-1e12, 1e12], np.ones(params.num_class)).squeeze()
    for text in texts:
        if same_link(link(text), objective.transform, params.num_class):
            is_identity = same_link(link(text), np.positive, params.num_class)  # then scores may be of any size
            if not is_identity or np.array_equal(objective.transform(far.copy()), far):
                return text
    raise ValueError(
        "the objective has a transform that a model file cannot hold: those are the identity, e^F, softplus, "
        "the logistic curve and softmax. Leave it out, and apply it to the model's predictions yourself"
    )
