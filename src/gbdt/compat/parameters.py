"""LightGBM-style dictionaries of parameters: aliases, spellings, and the parameters that are not ours."""

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from gbdt import metrics
from gbdt.alerts import unknown
from gbdt.compat.foreign import refuse_foreign
from gbdt.objectives import Objective
from gbdt.params import Params
from gbdt.techniques.losses import OBJECTIVES

FIELDS = {each.name: each for each in fields(Params)}

# These cannot change a model here. "a/b" is a parameter and its alias.
HARMLESS = """
    force_col_wise force_row_wise deterministic histogram_pool_size/hist_pool_size task/task_type
    is_enable_sparse/is_sparse/enable_sparse/sparse two_round/two_round_loading/use_two_round_loading
    pre_partition/is_pre_partition precise_float_parser header/has_header predict_disable_shape_check
    save_binary/is_save_binary/is_save_binary_file metric_freq/output_freq saved_feature_importance_type
    is_provide_training_metric/training_metric/is_training_metric/train_metric
    tree_learner/tree/tree_type/tree_learner_type top_k/topk gpu_platform_id gpu_device_id gpu_use_dp num_gpu
    gpu_device_id_list
    local_listen_port/local_port/port time_out extra_seed objective_seed linear_lambda refit_decay_rate
    cegb_tradeoff num_grad_quant_bins quant_train_renew_leaf stochastic_rounding fair_c label_gain
    lambdarank_truncation_level lambdarank_norm lambdarank_position_bias_regularization auc_mu_weights
    eval_at/ndcg_eval_at/ndcg_at/map_eval_at/map_at pred_early_stop_freq pred_early_stop_margin
"""
# These would change it and are not implemented. Each is accepted at the value that switches it off.
UNSUPPORTED: dict[str, Any] = {
    "linear_tree/linear_trees": False,
    "extra_trees/extra_tree": False,
    "device_type/device": "cpu",
    "use_quantized_grad": False,
    "reg_sqrt": False,
    "bagging_by_query": False,
    "pred_early_stop": False,
    "pos_bagging_fraction/pos_sub_row/pos_subsample/pos_bagging": 1.0,
    "neg_bagging_fraction/neg_sub_row/neg_subsample/neg_bagging": 1.0,
    "monotone_constraints_method/monotone_constraining_method/mc_method": "basic",
    "monotone_penalty/monotone_splits_penalty/ms_penalty/mc_penalty": 0.0,
    "interaction_constraints": "",
    "feature_contri/feature_contrib/fc/fp/feature_penalty": [1],
    "forcedsplits_filename/fs/forced_splits_filename/forced_splits_file/forced_splits": "",
    "forcedbins_filename": "",
    "cegb_penalty_split": 0.0,
    "cegb_penalty_feature_lazy": [0],
    "cegb_penalty_feature_coupled": [0],
    "num_machines/num_machine": 1,
    "machines/workers/nodes": "",
    "machine_list_filename/machine_list_file/machine_list/mlist": "",
    "snapshot_freq/save_period": -1,
    "data/train/train_data/train_data_file/data_filename": "",
    "valid/test/valid_data/valid_data_file/test_data/test_data_file/valid_filenames": "",
    "label_column/label": "",
    "weight_column/weight": "",
    "group_column/group/group_id/query_column/query/query_id": "",
    "ignore_column/ignore_feature/blacklist": "",
    "parser_config_file": "",
}
IGNORED = {name for group in HARMLESS.split() for name in group.split("/")}
OFF = {name: value for group, value in UNSUPPORTED.items() for name in group.split("/")}
NAMES = {alias: name for name, each in FIELDS.items() for alias in [name, *each.metadata["aliases"]]}

SPELLINGS = {
    "objective": {
        "regression": "regression_l2 l2 mean_squared_error mse l2_root root_mean_squared_error rmse",
        "regression_l1": "l1 mean_absolute_error mae",
        "multiclass": "softmax",
        "cross_entropy": "xentropy",
        "custom": "none null na",
    },
    "boosting": {"gbdt": "gbrt"},
    "grow_policy": {"leafwise": "lossguide", "levelwise": "depthwise"},
}
UNSUPPORTED_CHOICES = {
    "objective": "lambdarank rank_xendcg xendcg xe_ndcg xe_ndcg_mart xendcg_mart fair mape multiclassova "
    "multiclass_ova ova ovr cross_entropy_lambda xentlambda mean_absolute_percentage_error",
    "boosting": "rf random_forest",
    "metric": "ndcg lambdarank map mean_average_precision auc_mu fair gamma_deviance cross_entropy_lambda "
    "xentlambda kullback_leibler kldiv",
}
TRUTHS = {"true": True, "+": True, "1": True, "false": False, "-": False, "0": False}


def canonical(given: Mapping[str, Any] | None) -> dict[str, Any]:
    """The same settings under their main names, with typed values. None means "not set"."""
    if not isinstance(given, Mapping | None):
        raise TypeError(f"params must be a dictionary, not {type(given).__name__}")
    result: dict[str, Any] = {}
    spelt: dict[str, str] = {}
    for key, raw in (given or {}).items():
        if key not in NAMES and key not in OFF and key not in IGNORED:
            refuse_foreign("parameter", key)
            if key == "parts":
                raise ValueError("parts is an argument of its own, not a parameter: train(params, data, parts=...)")
            raise unknown("parameter", key, [*NAMES, *OFF, *IGNORED], NAMES)
        if raw is None or key in IGNORED:
            continue
        if key in OFF:
            if not is_off(key, raw):
                raise ValueError(f"{key}={raw!r} is not supported; only {key}={OFF[key]!r} is")
            continue
        name = NAMES[key]
        value = _value(name, key, raw)
        if name in result and result[name] != value:
            other = spelt[name]
            raise ValueError(f"{other}={given[other]!r} and {key}={raw!r} conflict: both set {name}")  # type: ignore[index]
        result[name] = value
        spelt[name] = key
    return result


def is_off(key: str, raw: Any) -> bool:
    if OFF[key] == -1:  # a period, where 0 or less means never
        return _scalar(int, key, raw) <= 0
    if isinstance(OFF[key], list):  # a factor or a cost for each feature
        return all(_scalar(float, key, item) in OFF[key] for item in _items(raw))
    return not _items(raw) if OFF[key] == "" else _scalar(type(OFF[key]), key, raw) == OFF[key]


def without_unused_balance(params: dict[str, Any]) -> dict[str, Any]:
    """A saved model may have `is_unbalance` or `scale_pos_weight` where it had no effect, which we would refuse."""
    unused = () if params.get("objective") == "binary" else ("is_unbalance", "scale_pos_weight")
    return {name: value for name, value in params.items() if name not in unused}


def _value(name: str, key: str, raw: Any) -> Any:
    if name == "objective" and isinstance(raw, type) and issubclass(raw, Objective):
        return raw()
    if name == "objective" and (callable(raw) or isinstance(raw, Objective)):
        return raw
    if name == "metric":
        return tuple(dict.fromkeys(_choice(name, key, item) for item in _items(raw)))
    if name == "categorical_feature":
        return feature_list(raw)
    if name == "bin_edges":
        if not isinstance(raw, Mapping):
            raise TypeError("bin_edges must be a dictionary from a feature's index or name to its edges")
        return {feature_list([f])[0]: [_scalar(float, key, e) for e in _items(edges)] for f, edges in raw.items()}
    default = FIELDS[name].default
    if default == ():
        return tuple(_scalar(int, key, item) for item in _items(raw))
    if isinstance(default, str):
        return _choice(name, key, raw)
    return _scalar(int if name == "seed" else type(default), key, raw)


def feature_list(raw: Any) -> Any:
    """Features by index or name, as a tuple; None for "auto"."""
    if isinstance(raw, str):
        if raw == "auto":
            return None
        return (
            tuple(int(i) if i.isdigit() else i for i in _items(raw)) if raw[:5] != "name:" else tuple(_items(raw[5:]))
        )
    if any(isinstance(item, bool | np.bool_) for item in _items(raw)):
        raise TypeError("give categorical_feature as indexes or names, not as a mask of booleans")
    return tuple(int(item) if isinstance(item, numbers.Integral) else str(item) for item in _items(raw))


def _items(raw: Any) -> list[Any]:
    if isinstance(raw, str):
        return [item.strip() for item in raw.split(",") if item.strip()]
    if isinstance(raw, Mapping):
        raise TypeError(f"expected a list with one entry for each feature, not the dictionary {raw!r}")
    return (
        sorted(raw, key=str) if isinstance(raw, set | frozenset) else list(raw) if isinstance(raw, Iterable) else [raw]
    )


def choices(name: str) -> tuple[str, ...]:
    """The words that a parameter may be."""
    if name == "objective":
        return (*OBJECTIVES, "custom")
    return metrics.NAMES if name == "metric" else FIELDS[name].metadata["allowed"]


def _choice(name: str, key: str, raw: Any) -> str:
    word = _scalar(str, key, raw)
    spellings = metrics.ALIASES if name == "metric" else SPELLINGS.get(name, {})
    known = {other: main for main in choices(name) for other in [main, *spellings.get(main, "").split()]}
    if word not in known:
        if word in UNSUPPORTED_CHOICES.get(name, "").split():
            raise ValueError(f"{key}={raw!r} is not supported")
        refuse_foreign(name, word)
        raise unknown(key, raw, known)
    return known[word]


def _scalar(kind: type, key: str, raw: Any) -> Any:
    """Text is accepted for any kind, as in LightGBM, and so is 31.0 for 31."""
    try:
        if kind is str and isinstance(raw, str):
            return raw.strip().lower()
        if kind is bool:
            return TRUTHS[str(raw).lower()]
        if kind is int and isinstance(raw, numbers.Integral):
            return int(raw)
        number = float(raw)
        if (kind is float and number == number) or (kind is int and number.is_integer()):
            return kind(number)
    except KeyError, TypeError, ValueError:
        pass
    expected = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}[kind]
    raise ValueError(f"{key} must be {expected}, not {raw!r}")
