"""The parameters of a model that LightGBM wrote. Its file has only the last ones, and none of its random draws."""

from dataclasses import replace

from gbdt.compat.parameters import OFF
from gbdt.data.binned import BINNING_PARAMS
from gbdt.params import Params
from gbdt.prediction.model import Model
from gbdt.techniques.goss import is_warming_up
from gbdt.training.dialect import FLAG
from gbdt.training.settings import parse_params

FRACTIONS = ("bagging_fraction", "feature_fraction", "feature_fraction_bynode")


def is_lightgbms(model: Model) -> bool:
    return not model.stages and model.schema.lightgbm_levels is not None


def has_no_rounds(model: Model) -> bool:
    """In these modes, a model's first trees are not the model as it stood after those rounds."""
    return model.params.get("boosting") in ("dart", "rf")


def binning_params(model: Model) -> Params:
    kept = (*BINNING_PARAMS, "min_data_in_leaf", "feature_pre_filter")
    given = {name: value for name, value in model.params.items() if name in kept}
    return parse_params(given | {FLAG: True, "objective": "custom", "num_class": model.num_class})


def round_params(model: Model, index: int) -> tuple[Params, str]:
    """A round's parameters, and why its trees cannot be grown again, if they cannot."""
    given = {name: value for name, value in model.params.items() if name not in ("metric", "num_threads")}
    if "num_leaves" not in given:
        raise ValueError("this LightGBM model cannot be replayed: its file has no parameters section")
    if has_no_rounds(model):
        raise ValueError(
            f"this LightGBM model cannot be replayed: under boosting={given['boosting']!r} the scores that each "
            "round saw came from LightGBM's own random draws, which its file does not record"
        )
    unsupported = [f"{name}={given.pop(name)}" for name in list(given) if name in OFF]
    if not given.get("bagging_freq"):
        given.pop("bagging_fraction", None)  # LightGBM ignores it then
    try:
        params = parse_params(given | {FLAG: True})
    except ValueError as error:
        raise ValueError(f"this LightGBM model cannot be replayed: {error}") from None
    if 0 < index < model.n_rounds:  # a schedule leaves its mark only in the trees
        rates = [tree.shrinkage for tree in model.round_trees(index) if len(tree.feature)]
        params = replace(params, learning_rate=rates[0]) if rates and rates[0] > 0 else params
    sampled = [name for name in FRACTIONS if getattr(params, name) < 1]
    if params.data_sample_strategy == "goss" and not is_warming_up(index, params):
        sampled.append("GOSS")
    if sampled:
        return params, f"LightGBM drew a random sample for {sampled[0]}, and its file does not record the draw"
    return params, f"LightGBM used {unsupported[0]}, which is not supported here" if unsupported else ""
