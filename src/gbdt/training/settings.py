"""From a dictionary of settings to the `Params` of a training run, with the rules that hold between them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gbdt.compat.foreign import WEIGH
from gbdt.compat.parameters import canonical
from gbdt.fine_print.alone import merged
from gbdt.objectives import Objective
from gbdt.params import Params
from gbdt.techniques.losses import OBJECTIVES
from gbdt.training.dialect import dialect_of


def objective_name(objective: Any) -> str:
    """Of a canonical setting: a name, an `Objective` or a function."""
    if isinstance(objective, Objective):
        return objective.name if objective.name in OBJECTIVES else "custom"
    return "custom" if callable(objective) else objective


def is_balanced(params: Params) -> bool:
    return params.is_unbalance or params.scale_pos_weight != 1


def constraints_in(params: Params) -> list[str]:
    is_on = {
        "max_delta_step": params.max_delta_step > 0,
        "path_smooth": params.path_smooth > 0,
        "monotone_constraints": any(params.monotone_constraints),
    }
    return [name for name in is_on if is_on[name]]


def parse_params(given: Mapping[str, Any] | None) -> Params:
    settings = canonical(given)
    if isinstance(settings.get("objective"), Objective):
        objective = settings.pop("objective")
        settings = merged(objective, objective_name(objective), settings)
    elif "objective" in settings:
        settings["objective"] = objective_name(settings["objective"])
    params = Params(**settings)
    if params.boosting == "goss":
        params = replace(params, boosting="gbdt", data_sample_strategy="goss")
    if params.path_smooth > 0 and params.min_data_in_leaf < 2:
        params = replace(params, min_data_in_leaf=2)  # LightGBM's rule
    if params.bagging_freq < 0:
        params = replace(params, bagging_fraction=1.0)  # LightGBM's way to switch bagging off
    params = dialect_of(params).params(params)
    _check(params)
    return params


def _check(params: Params) -> None:
    goss = params.data_sample_strategy == "goss"
    objective = params.objective
    for wrong, message in [
        (objective == "multiclass" and params.num_class < 2, "multiclass needs num_class, of 2 or more"),
        (objective not in ("multiclass", "custom") and params.num_class > 1, f"{objective} needs num_class=1"),
        (objective == "quantile" and params.alpha >= 1, f"quantile needs alpha below 1, not {params.alpha}"),
        (params.is_unbalance and params.scale_pos_weight != 1, "set is_unbalance or scale_pos_weight, not both"),
        (
            is_balanced(params) and objective != "binary",
            f"is_unbalance and scale_pos_weight are for binary, not {objective}: {WEIGH}",
        ),
        (goss and params.other_rate == 0, "goss needs other_rate above 0"),
        (goss and params.top_rate + params.other_rate > 1, "top_rate + other_rate must be at most 1"),
        (goss and params.bagging_fraction < 1, "goss and bagging_fraction both sample rows: choose one"),
    ]:
        if wrong:
            raise ValueError(message)
