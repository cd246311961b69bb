"""Each question, on the example that can be checked by hand."""

import numpy as np
import pytest

import gbdt

X, y = gbdt.datasets.four_rows()
DATA = gbdt.Dataset(X, y, feature_name=["x"])
SMALL = {"min_data_in_leaf": 1, "min_data_in_bin": 1}


def replay(rounds=1, **params):
    return gbdt.replay(gbdt.train(params, DATA, rounds), DATA)


def test_diagnose_names_both_parameters_and_following_it_gives_the_split():
    diagnosis = replay(100).diagnose()
    assert [finding.kind for finding in diagnosis] == ["constant", "lost_cut"]
    assert all(name in str(diagnosis) for name in SMALL)
    assert diagnosis.remedy == SMALL
    assert replay(**diagnosis.remedy).tree(0).root.split.threshold == 2.5


def test_bins():
    bins = replay().bins("x")
    assert (bins.edges.tolist(), bins.counts.tolist(), bins.lost_thresholds.tolist()) == ([3.5], [3, 1], [1.5, 2.5])
    assert "min_data_in_leaf=20" in bins.unusable
    assert replay(**SMALL).bins(0).unusable is None


def test_round():
    first = replay(**SMALL, lambda_l2=1, learning_rate=0.5).round(0)
    assert (first.scores.tolist(), first.gradients.tolist(), first.hessians.tolist()) == (
        [2] * 4,
        [1, 1, -1, -1],
        [1] * 4,
    )
    assert (first.loss_before, first.loss_after) == pytest.approx((1, 4 / 9))
    assert first.fit("x").tree == pytest.approx([-2 / 3, -2 / 3, 2 / 3, 2 / 3])


def test_nodes_histograms_and_candidates():
    tree = replay(**SMALL).tree(0)
    root = tree.root
    assert [(n.G, n.H, n.count, n.value) for n in (root, root.left, root.right)] == [
        (0, 4, 4, 0),
        (2, 2, 2, -1),
        (-2, 2, 2, 1),
    ]
    assert (root.left.split, root.left.left, root.left.parent, tree.leaves) == (
        None,
        None,
        root,
        [root.left, root.right],
    )
    assert root.histogram("x").G.tolist() == [1, 1, -1, -1]
    assert [(c.threshold, c.left.G, c.verdict) for c in root.candidates()] == [
        (1.5, 1, "lower gain"),
        (2.5, 2, "chosen"),
        (3.5, 1, "lower gain"),
    ]
    assert [c.gain for c in root.candidates()] == pytest.approx([4 / 3, 4, 4 / 3])
    subtraction = tree.steps[0].subtraction()
    assert (subtraction.built.H.tolist(), subtraction.sibling.H.tolist()) == ([0, 0, 1, 1], [1, 1, 0, 0])


def test_math_is_in_fractions():
    tree = replay(**SMALL, lambda_l2=1, learning_rate=0.5).tree(0)
    assert "4/3 + 4/3 - 0 = 8/3" in str(tree.root.math())
    assert tree.root.math().textbook_gain == pytest.approx(4 / 3)
    assert "2 + 0.5 * (-2/3) = 5/3" in str(tree.leaves[0].math())


@pytest.mark.parametrize(
    ("params", "threshold", "verdict", "gain"),
    [
        (SMALL, 2.2, "chosen", 4),
        (SMALL, 3, "lower gain", 4 / 3),
        (SMALL, 9, "empty", 0),
        ({"min_data_in_leaf": 1}, 2.5, "binning", 4),
        (SMALL | {"min_data_in_leaf": 2}, 1.5, "min_data_in_leaf", 4 / 3),
        (SMALL | {"min_sum_hessian_in_leaf": 1.5}, 1.5, "min_sum_hessian_in_leaf", 4 / 3),
        (SMALL | {"min_gain_to_split": 2}, 1.5, "min_gain_to_split", 4 / 3),
        (SMALL | {"monotone_constraints": [-1]}, 2.5, "monotone_constraints", 4),
    ],
)
def test_why_not(params, threshold, verdict, gain):
    answer = replay(**params).tree(0).root.why_not("x", threshold)
    assert (answer.verdict, answer.gain) == (verdict, pytest.approx(gain))
    assert f"x <= {threshold}" in str(answer)


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"min_data_in_leaf": 3}, "min_data_in_leaf"),
        ({"min_sum_hessian_in_leaf": 3}, "min_sum_hessian_in_leaf"),
        ({"min_gain_to_split": 4}, "min_gain_to_split"),
        ({"lambda_l1": 2}, "lambda_l1"),
        ({"monotone_constraints": [-1]}, "monotone_constraints"),
        ({"min_data_in_bin": 4}, "min_data_in_bin"),
        ({"bin_edges": {0: [9]}}, "bin_edges"),
        ({"min_data_in_leaf": 3, "lambda_l1": 2}, "min_data_in_leaf"),
    ],
)
def test_each_cause_of_a_constant_model_is_told_apart_and_cured(params, cause):
    tree = replay(**SMALL | params).tree(0)
    (blocked,) = tree.why_stopped()
    assert tree.root.blocked_by == cause
    assert set(blocked.rules) == set(params)
    assert replay(**SMALL | params | blocked.remedy).tree(0).root.split.threshold == 2.5


@pytest.mark.parametrize("params", [{}, {"num_leaves": 2}, {"max_depth": 1}, {"lambda_l2": 1}])
def test_a_pure_leaf_is_blocked_by_nothing_but_its_purity(params):
    tree = replay(**SMALL, **params).tree(0)
    assert [node.blocked_by for node in (tree.root, *tree.leaves)] == [None, "no_gain", "no_gain"]


def test_the_round_after_the_last_shows_why_training_ended():
    run = replay(9, **SMALL, learning_rate=1)
    assert (run.n_rounds, run.tree(1).root.blocked_by, run.diagnose()[0].kind) == (1, "no_gain", "ran_out")
    for missing in lambda: run.round(2), lambda: replay(**SMALL).round(1), lambda: run.round(-2):
        with pytest.raises(IndexError, match="no round"):
            missing()


@pytest.mark.parametrize("row", [3, -1, [4.0], np.array([4.0]), np.array([[4.0]]), {"x": 4}])
def test_prediction(row):
    waterfall = replay(2, **SMALL, learning_rate=0.5).prediction(row)
    assert (waterfall.start, waterfall.contributions.tolist(), waterfall.prediction) == (2, [0.5, 0.25], 2.75)
    assert waterfall.paths == [["x <= 2.5? no (4)"]] * 2


def test_by_hand():
    tree = gbdt.by_hand(SMALL, DATA)
    forced = tree.force("x", 1.5)
    assert (forced.gain, forced.cost) == pytest.approx((4 / 3, 8 / 3))
    step = tree.step()
    assert (step.split.threshold, step.gain, tree.step()) == (2.5, pytest.approx(8 / 3), None)
    assert [leaf.value for leaf in tree.leaves] == [-1, -1, 1]
    assert tree.force("x", 3.5, leaf=2).gain == 0
    with pytest.raises(ValueError, match="one side"):
        tree.force("x", 9)


def test_your_own_gain_and_objective():
    lopsided = gbdt.by_hand(SMALL, DATA, gain=lambda left, right: left.count / right.count)
    assert (lopsided.step().split.threshold, lopsided.steps[0].gain) == (3.5, 3)
    assert "your own function" in str(lopsided.root.math())
    doubled = gbdt.by_hand(SMALL | {"objective": lambda F, data: (2 * (F - data.get_label()), np.ones(4))}, DATA).grow()
    assert [leaf.value for leaf in doubled.leaves] == [2, 6]


@pytest.mark.parametrize(
    ("g", "h", "problem"), [(1, 1, None), (-1, -1, "sign"), (2, 2, "2 times"), (1, 2, "Hessian h.*2 times")]
)
def test_check_objective(g, h, problem):
    import re

    check = gbdt.check_objective(
        lambda F, data: (g * (F - data.get_label()), np.full(len(F), h)), lambda F, y: ((F - y) ** 2).sum() / 2
    )
    assert bool(check) == (problem is None)
    assert re.search(problem or "passed", str(check))


def test_check_objective_without_a_loss_checks_the_hessian():
    assert gbdt.check_objective(lambda y_true, F: (np.exp(F) - y_true, np.exp(F)))
    assert not gbdt.check_objective(lambda y_true, F: (np.exp(F) - y_true, np.ones(len(F))))
