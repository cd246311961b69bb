"""Reads the record of an earlier format version as today's, so that its model goes on under its own rules."""

from typing import Any

from gbdt.compat.parameters import without_unused_balance


def from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    """Its columns need nothing: a feature without recorded `codes` reads negative ones as missing."""
    stages = []
    for stage in record["stages"]:
        is_mimic = stage["params"].get("mimic_lightgbm", False)
        changes = [(start, _changed_rules(change, is_mimic)) for start, change in stage["changes"]]
        stages.append(stage | {"params": _all_rules(stage["params"]), "changes": changes})
    schema = record["schema"] | {"codes": {}}
    return record | {"version": 2, "schema": schema, "params": _all_rules(record["params"]), "stages": stages}


def _all_rules(params: dict[str, Any]) -> dict[str, Any]:
    is_mimic = params.get("mimic_lightgbm", False)
    params = ({"bagging_freq": 0} if is_mimic else {}) | without_unused_balance(params)
    return _changed_rules(params, is_mimic) | {"max_step": 0.0}


def _changed_rules(params: dict[str, Any], is_mimic: bool) -> dict[str, Any]:
    if params.get("objective") in ("huber", "gamma", "custom"):
        params = params | {"mimic_losses": True}
    if params.get("objective") == "custom":
        params = params | {"is_unbalance": False, "scale_pos_weight": 1.0}
    if is_mimic and params.get("bagging_freq") == 0:  # version 1 drew rows every round, even under mimicry
        params = params | {"bagging_freq": 1}
    return params
