"""What a view says must be true of the case at hand: of h, of a remedy, of a negative gain, of a losing feature."""

import numpy as np
import pytest
from helpers import EXACT, OBJECTIVES, fit, mixed, objective_params
from hypothesis import given
from hypothesis import strategies as st

import gbdt
from gbdt.explain.words import number
from gbdt.techniques import losses

X4, Y4 = gbdt.datasets.four_rows()


def replay(X, y, rounds=1, **params):
    return gbdt.replay(fit(X, y, rounds, **params), (X, y))


def text(view):
    return " ".join(str(view).split())


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_h_is_called_the_second_derivative_only_where_it_is(objective):
    X, y = mixed(200, objective=objective)
    params = objective_params(objective)
    is_derivative = gbdt.check_objective(losses.OBJECTIVES[objective](gbdt.Params(**params))).ok
    assert ("h is the second derivative" in text(replay(X, y, **params).round(0))) == is_derivative


def test_a_classifiers_round_has_a_column_for_p():
    seen = replay(X4, [0, 0, 0, 1], objective="binary", **EXACT).round(0)
    assert seen.predictions == pytest.approx([0.25] * 4)
    assert "row y F p g h F after 0 0 -1.0986 0.25 0.25 0.1875" in text(seen)
    assert " p " not in text(replay(X4, Y4, **EXACT).round(0))


OPTIONS = {
    "lambda_l1": st.floats(0, 30), "lambda_l2": st.floats(0, 300), "min_gain_to_split": st.floats(0, 20),
    "max_delta_step": st.floats(0.01, 1), "path_smooth": st.floats(0, 300), "min_data_in_leaf": st.integers(2, 90),
    "monotone_constraints": st.just([-1, 0, 0]), "min_data_in_bin": st.integers(1, 200),
}  # fmt: skip


@given(st.integers(0, 999), st.fixed_dictionaries({}, optional=OPTIONS), st.floats(0, 5))
def test_the_gain_beside_a_remedy_is_the_one_that_it_gives(seed, params, shift):
    X, y = mixed(100, seed)
    X = X[:, :3].round(1)
    y = y + shift
    params = params | {"boost_from_average": False, "num_leaves": 2}
    tree = replay(X, y, **params).tree(0)
    blocked = tree.why_stopped()[0]
    if tree.steps or not blocked.remedy:
        return
    cured = replay(X, y, **params | blocked.remedy).tree(0).root
    assert cured.why_not(blocked.split.feature, blocked.split.threshold).gain == pytest.approx(blocked.split.gain)


def test_a_remedy_for_lambda_l2_by_hand():
    (blocked,) = replay(X4, [4, 4, 8, 8], lambda_l2=10, boost_from_average=False, **EXACT).tree(0).why_stopped()
    l2 = blocked.remedy["lambda_l2"]
    assert 0 < l2 < 10
    assert blocked.split.gain == pytest.approx(8**2 / (2 + l2) + 16**2 / (2 + l2) - 24**2 / (4 + l2))


def test_a_leafs_remedy_counts_what_it_does_to_the_values_above():
    X, y = mixed(200)
    params = {"path_smooth": 20, "lambda_l2": 40, "max_depth": 1, "learning_rate": 1}
    checked = 0
    for shift in 1, 2, 4:
        tree = replay(X[:, :1], y + shift, boost_from_average=False, **params | {"min_gain_to_split": 0}).tree(0)
        for leaf, blocked in zip(tree.leaves, tree.why_stopped()):
            if leaf.parent and "lambda_l2" in blocked.remedy:
                cured = gbdt.by_hand(params | blocked.remedy | {"boost_from_average": False}, (X[:, :1], y + shift))
                step = cured.force(0, tree.root.split.threshold).step
                twin = step.left if leaf is tree.root.left else step.right
                assert twin.why().best.gain == pytest.approx(blocked.split.gain)
                checked += 1
    assert checked


def test_a_negative_gain_comes_with_its_reason():
    root = replay(X4, [4, 4, 8, 8], lambda_l2=10, boost_from_average=False, **EXACT).tree(0).root
    forced = gbdt.by_hand(EXACT | {"lambda_l2": 10, "boost_from_average": False}, (X4, [4, 4, 8, 8])).force(0, 1.5)
    assert (root.candidates().gain < 0).all()
    for view in root.candidates(), root.why(), root.why_not(0, 1.5), forced, forced.step.node.math():
        assert "pays the penalty of lambda_l2" in text(view)
    assert "negative" not in text(replay(X4, Y4, **EXACT).tree(0).root.why())


@pytest.mark.parametrize("copies", [1, 30])
def test_on_xor_the_advice_is_that_only_a_pair_of_splits_gains(copies):
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (copies, 1))
    y = X[:, 0] ^ X[:, 1]
    run = replay(X, y, 5)
    (finding,) = run.diagnose()
    assert "a pair of splits does" in finding.evidence
    assert "combines Column_0 and Column_1" in finding.advice
    assert ("min_data_in_leaf=1" in finding.advice) == (copies == 1)
    assert "a pair of splits does" in text(run.tree(0).why_stopped())
    assert fit(np.column_stack([X, X.prod(axis=1)]), y, 1, **EXACT).trees[0].gain.size
    assert replay(X[:, :1], y).tree(0).why_stopped()[0].pair is None


def test_why_not_a_feature_explains_its_best_split():
    X, y = mixed(300)
    X[:, 3] = 1
    root = gbdt.replay(fit(X, y, 1, categorical=[5, 6]), (X, y)).tree(0).root
    for feature in 1, 4, 5:
        own = root.candidates(feature)
        answer = root.why_not(feature)
        assert answer.gain == own.gain[own.legal].max()
        assert f"less than {root.split.question}" in answer.answer()
        assert answer._repr_html_()
    assert root.why_not(root.split.feature).verdict == "chosen"
    assert "no split to offer" in text(root.why_not(3))


def test_why_for_a_losing_feature_has_its_own_heading():
    X, y = mixed(300)
    root = replay(X, y).tree(0).root
    assert root.split.feature == 0
    assert str(root.why(4)).splitlines()[0] == "Tree 0, split 0: why not Column_4"
    assert f"The winner is {root.split.question}" in text(root.why(4))
    assert str(root.why(0)) == str(root.why())


@pytest.mark.parametrize("seed", range(40))
def test_the_gain_of_a_lost_cut_is_the_one_that_its_remedy_gives(seed):
    rng = np.random.default_rng(seed)
    X = rng.permutation(9)[:, None] * 1.0
    y = rng.integers(0, 9, 9)
    params = {"lambda_l2": seed % 3, "max_delta_step": seed % 2, "min_data_in_bin": 9}
    for finding in replay(X, y, **params).diagnose():
        if finding.kind == "lost_cut":
            gain = replay(X, y, **params | finding.remedy).tree(0).root.split.gain
            assert f"it would gain {number(gain)}," in finding.evidence


def test_a_lost_cut_that_is_also_too_small_says_so():
    lost = replay(np.arange(6.0)[:, None], [0, 0, 9, 9, 9, 9]).diagnose()[1]
    assert lost.remedy == {"min_data_in_bin": 1, "min_data_in_leaf": 2}


def test_a_root_whose_hessians_are_all_zero_can_still_be_questioned():
    data = gbdt.Dataset(X4, [0, 0, 1, 1], init_score=[800] * 4)
    root = gbdt.replay(gbdt.train({"objective": "binary", **EXACT}, data, 1), data).tree(0).root
    assert root.H == 0
    assert not root.candidates().legal.any()
    assert "min_sum_hessian_in_leaf" in root.why_not(0).rules
    assert "min_sum_hessian_in_leaf" in root.why_not(0, 2.5).rules
