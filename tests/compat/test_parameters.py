import numpy as np
import pytest
from helpers import fit, linear, run_python, same_trees

import gbdt
from gbdt.training.settings import parse_params


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"num_leafs": 2}, "num_leafs.*num_leaves"),
        ({"learning_rat": None}, "did you mean 'learning_rate'"),
        ({"metric": "rsme"}, "'rsme'.*'r?mse'"),
        ({"objective": "binry"}, "'binry'.*'binary'"),
        ({"learning_rate": 0.5, "eta": 0.01}, "learning_rate=0.5 and eta=0.01 conflict"),
        ({"num_leaves": 1}, r"num_leaves must be in \[2"),
        ({"num_leaves": 7.5}, "num_leaves must be a whole number"),
        ({"num_leaves": [7, 15]}, "num_leaves must be a whole number"),
        ({"learning_rate": 0}, "learning_rate must be in"),
        ({"learning_rate": np.inf}, "learning_rate must be in"),
        ({"lambda_l2": np.nan}, "lambda_l2 must be a number"),
        ({"max_bin": 65_536}, "max_bin must be in"),
        ({"subsample": 1.5}, "bagging_fraction must be in"),
        ({"use_missing": "maybe"}, "use_missing must be true or false"),
        ({"monotone_constraints": [2, 0, 0]}, "monotone_constraints must be in"),
        ({"objective": "multiclass"}, "needs num_class"),
        ({"num_class": 3}, "regression needs num_class=1"),
        ({"objective": "quantile", "alpha": 1}, "alpha below 1"),
        ({"boosting": "goss", "subsample": 0.5}, "goss and bagging_fraction"),
        ({"is_unbalance": True, "scale_pos_weight": 2}, "not both"),
        ({"engine": "cuda"}, "engine 'cuda'"),
        ({"objective": "none"}, "no function"),
        ({"num_iterations": 0}, "at least 1"),
        *(
            ({name: value}, f"{name}=.* is not supported")
            for name, value in {
                "linear_tree": True,
                "device": "gpu",
                "objective": "lambdarank",
                "boosting": "rf",
                "extra_trees": "true",
                "interaction_constraints": [[0, 1]],
                "mc_method": "advanced",
                "metric": "ndcg",
                "num_machines": 2,
            }.items()
        ),
    ],
)
def test_refused_by_name(params, cause):
    with pytest.raises(ValueError, match=cause):
        fit(*linear(), **params)


def test_aliases_spellings_and_harmless_parameters_change_nothing():
    X, y = linear()
    spelt = {
        "eta": "0.3",
        "max_leaf_nodes": np.float64(7),
        "reg_lambda": np.int8(2),
        "lambda": 2.0,
        "application": "MSE",
        "n_estimators": 4,
        "force_col_wise": True,
        "deterministic": True,
        "device_type": "cpu",
        "linear_tree": False,
        "max_depth": None,
        "task": "train",
        "interaction_constraints": [],
        "metric": {"l2", "mae"},
        "n_jobs": -1,
    }
    assert same_trees(fit(X, y, **spelt), fit(X, y, 4, learning_rate=0.3, num_leaves=7, lambda_l2=2))


def test_parameters_may_come_with_the_dataset_and_are_not_changed():
    X, y = linear()
    params = {"num_leaves": 3}
    model = gbdt.train(params, gbdt.Dataset(X, y, params={"max_bin": 7, "num_leaves": 9}), 10)
    assert same_trees(model, fit(X, y, max_bin=7, num_leaves=3))
    assert params == {"num_leaves": 3}


def test_names_aliases_and_defaults_are_lightgbms():
    lightgbm = pytest.importorskip("lightgbm")
    from gbdt.compat.parameters import FIELDS, NAMES

    aliases = lightgbm.basic._ConfigAliases._get_all_param_aliases()
    ours = {"grow_policy", "bin_edges", "engine", "max_step", "mimic_lightgbm", "mimic_losses"}
    assert set(FIELDS) - set(aliases) == ours
    for name in FIELDS.keys() & aliases.keys():
        assert {alias for alias, main in NAMES.items() if main == name} == set(aliases[name])
    text = lightgbm.train({"verbosity": -1}, lightgbm.Dataset(*linear())).model_to_string()
    assert parse_params(gbdt.Booster(model_str=text).params).changed() == {"metric": ("l2",), "verbosity": -1}


@pytest.mark.parametrize(
    ("data", "params", "cause"),
    [
        ("np.broadcast_to(0.0, (2**31, 1)), [0]", {}, "rows: 2,147,483,648 is over the limit"),
        ("np.broadcast_to(0.0, (2, 2**22 + 1)), [0, 1]", {}, "features: 4,194,305 is over the limit"),
        (
            "np.zeros((300_000, 1)), np.zeros(300_000)",
            {"objective": "multiclass", "num_class": 10_000},
            "rows × classes",
        ),
        ("np.zeros((9, 1)), np.zeros(9)", {"objective": "multiclass", "num_class": 10**9}, "num_class must be in"),
        ("np.zeros((9, 1)), np.zeros(9)", {"num_leaves": 10**9}, "num_leaves must be in"),
        (
            "np.random.rand(60_000, 2), np.zeros(60_000)",
            {"num_leaves": 60_000, "min_data": 1, "max_bin": 60_000},
            "bins × leaves",
        ),
        (
            "__import__('scipy.sparse').sparse.eye(9) * 2**30, np.zeros(9)",
            {"categorical_feature": [0]},
            "category code",
        ),
    ],
)
def test_size_limits_are_refused_under_a_memory_cap(data, params, cause):
    if "scipy" in data:
        pytest.importorskip("scipy")
    code = f"""
        import numpy as np, gbdt
        try:
            gbdt.train({params | {"engine": "numpy"}}, gbdt.Dataset({data}))
        except ValueError as error:
            print(error)
    """
    assert cause in run_python(code, memory_cap=True, PYTHONIOENCODING="utf-8")
