"""The one place that asks for `mimic_lightgbm`. It chooses a `Dialect`: a set of parts, and some facts about them."""

from dataclasses import replace

from gbdt.binning import BinnedData
from gbdt.compat.mimic.bins import MimicBinner
from gbdt.compat.mimic.objectives import Float32Objective, float32, with_float32_alpha
from gbdt.compat.mimic.search import MimicConstrained, MimicSearch
from gbdt.data.binner import Binner
from gbdt.data.labels import Targets, check_targets
from gbdt.engine import Search
from gbdt.objectives import Objective
from gbdt.params import Params
from gbdt.techniques.categorical import CategoryBins, MixedSearch
from gbdt.techniques.constraints import Constrained


class Dialect:
    """Our own."""

    binner = Binner
    constrained = Constrained
    stock_parts: tuple[str, ...] = ()  # that cannot be replaced
    negative_codes_are_missing = False
    estimates_counts = False  # from Hessians, in the search
    drops_features = False  # that have failed to split a node above
    bounds_steps = True  # by max_step
    follows_larger_child = True  # does NaN, where a node had none to learn from?

    def params(self, params: Params) -> Params:
        return params

    def targets(self, fields: list, n_rows: int, params: Params) -> Targets:
        """From the label, weight and init_score."""
        label, weight, init_score = fields
        return check_targets(label, weight, init_score, n_rows, params)

    def loss(self, objective: Objective) -> Objective:
        """The objective itself, before anything is wrapped around it."""
        return objective

    def rounded(self, objective: Objective) -> Objective:
        return objective

    def search(self, data: BinnedData, params: Params) -> Search:
        has_categories = any(isinstance(bins, CategoryBins) for bins in data.bins)
        return MixedSearch(data, params) if has_categories else Search()


class Mimicry(Dialect):
    """LightGBM's."""

    binner = MimicBinner
    constrained = MimicConstrained
    stock_parts = ("bin_edges", "gain")
    negative_codes_are_missing = True
    estimates_counts = True
    drops_features = True
    bounds_steps = False
    follows_larger_child = False

    def params(self, params: Params) -> Params:
        fraction = params.bagging_fraction if params.bagging_freq else 1.0
        return replace(params, max_step=0.0, mimic_losses=True, bagging_fraction=fraction)

    def targets(self, fields: list, n_rows: int, params: Params) -> Targets:
        label, weight, init_score = fields
        rounded = [None if values is None else float32(values) for values in (label, weight)]
        return super().targets([*rounded, init_score], n_rows, params)._replace(present=None)  # weight 0 counts too

    def loss(self, objective: Objective) -> Objective:
        return with_float32_alpha(objective)

    def rounded(self, objective: Objective) -> Objective:
        return Float32Objective(objective)

    def search(self, data: BinnedData, params: Params) -> Search:
        return MimicSearch(data, params)


FLAG = "mimic_lightgbm"
OURS = Dialect()
LIGHTGBMS = Mimicry()


def dialect_of(params: Params) -> Dialect:
    return LIGHTGBMS if params.mimic_lightgbm else OURS
