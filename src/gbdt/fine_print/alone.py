"""Used on their own, the layers honour each parameter that they are given, or refuse it here."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from gbdt.params import DEFAULTS, Params

OF_EDGES = ("max_bin", "min_data_in_bin", "bin_construct_sample_cnt")
# These switch on something that only `gbdt.train` plugs in. The rest only tune it, or concern no tree.
OF_BINNING = (
    "max_bin_by_feature", "bin_edges", "use_missing", "zero_as_missing", "categorical_feature", "mimic_lightgbm",
)  # fmt: skip
OF_TRAINING = (
    "boosting", "grow_policy", "max_delta_step", "path_smooth", "monotone_constraints", "bagging_fraction",
    "data_sample_strategy", "feature_fraction", "feature_fraction_bynode", "is_unbalance", "scale_pos_weight",
    "early_stopping_round", "mimic_losses",
)  # fmt: skip


def refuse_binning_techniques(params: Params) -> None:
    _refuse(params, OF_BINNING)


def refuse_alone(rules: Any, data: Any) -> None:
    _refuse(rules.params, (*OF_BINNING, *OF_TRAINING))
    changed = rules.params.changed()
    for name in OF_EDGES if data.params else ():
        if name in changed and changed[name] != getattr(data.params, name):
            raise ValueError(f"{name}={changed[name]!r} comes too late: pass the same parameters to bin_data")
    for name in "gain", "leaf_value", "priority":
        if any(name in vars(kind) for kind in type(rules).__mro__[:-2]):  # below Rules, whose argument would hide it
            raise TypeError(f"{type(rules).__name__} cannot override {name}: pass it, as Rules(params, {name}=...)")


def _refuse(params: Params, names: Iterable[str]) -> None:
    changed = params.changed()
    for name in names:
        if name in changed:
            raise ValueError(
                f"{name}={changed[name]!r} needs a technique, which the layers on their own do not have: "
                "use gbdt.train, whose parts= replaces any function of the core"
            )


def merged(objective: Any, its_name: str, given: dict[str, Any]) -> dict[str, Any]:
    """Settings, together with the name of an Objective and the parameters that it was made with."""
    if not hasattr(objective, "derivatives") and type(objective).gradients.__qualname__ == "Objective.gradients":
        raise TypeError(f"{type(objective).__name__} needs a method derivatives(self, scores, label) -> (g, h)")
    own = objective.params.changed() | {"objective": its_name}
    for name in own.keys() & given.keys():
        if own[name] != given[name]:
            raise ValueError(f"{name} is {given[name]!r} in the parameters, but {own[name]!r} in the objective")
    if (own | given).get("num_class", 1) > 1 and its_name not in ("multiclass", "custom"):
        raise ValueError(f"{its_name} needs num_class=1")
    return given | own


def agreed(objective: Any, rules: Any, data: Any) -> tuple[Any, Any]:
    """Copies of an objective and of `Rules`, each of which follows the other's parameters as well as its own."""
    params = replace(DEFAULTS, **merged(objective, objective.name, rules.params.changed()))
    objective = copy.copy(objective)
    objective.params = params
    rules = replace(rules, params=params)
    refuse_alone(rules, data)
    return objective, rules
