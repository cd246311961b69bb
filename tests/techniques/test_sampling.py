import numpy as np
import pytest
from helpers import fit, mixed, same_trees

import gbdt
from gbdt.params import Params
from gbdt.techniques.bagging import Bagging
from gbdt.techniques.goss import Goss

N = 1000
G, H = np.random.default_rng(0).normal(size=(2, 1, N))


def test_goss_keeps_the_top_share_and_scales_the_rest():
    rows, weights = Goss(Params())(10, G, H)
    top = np.argsort(-abs(G * H)[0])[:200]
    assert set(rows[weights == 1]) == set(top)
    assert weights[~np.isin(rows, top)].tolist() == [8] * 100
    assert Goss(Params())(9, G, H).rows is None  # the first 1 / learning_rate rounds


def test_goss_keeps_exactly_its_share_of_ties_from_all_over_the_table():
    rows, weights = Goss(Params())(10, np.sign(G), np.ones((1, N)))
    assert (len(rows), weights.sum()) == (300, N)
    assert 400 < rows[weights == 1].mean() < 600


def test_goss_sums_are_right_on_average():
    sums = [Goss(Params())(10 + i, G, H).pick(abs(G[0])).sum() for i in range(300)]
    assert np.mean(sums) == pytest.approx(abs(G).sum(), rel=0.01)


def test_bagging_draws_again_at_its_frequency():
    draws = [Bagging(Params(bagging_fraction=0.3, bagging_freq=2))(i, G, H).rows.tolist() for i in range(4)]
    assert draws[0] == draws[1] != draws[2] == draws[3]
    assert 250 < len(draws[0]) < 350


def test_subsample_works_without_a_frequency():
    counts = [tree.leaf_count.sum() for tree in fit(*mixed(), subsample=0.5).trees]
    assert len(set(counts)) > 1
    assert max(counts) < 850


def test_feature_fractions():
    X, y = mixed()
    by_tree = fit(X, y, feature_fraction=0.3)
    by_node = fit(X, y, feature_fraction_bynode=0.3)
    assert max(len(set(tree.feature)) for tree in by_tree.trees) == 2
    assert max(len(set(tree.feature)) for tree in by_node.trees) > 4


@pytest.mark.parametrize(
    "params",
    [{"subsample": 0.5}, {"boosting": "goss", "learning_rate": 0.5}, {"colsample_bytree": 0.5}, {"boosting": "dart"}],
)
def test_the_seed_decides_every_draw(params):
    X, y = mixed()
    assert same_trees(fit(X, y, seed=1, **params), fit(X, y, seed=1, **params))
    assert not same_trees(fit(X, y, seed=1, **params), fit(X, y, seed=-2, **params))


def test_an_unlucky_sample_leaves_a_gap_and_training_goes_on():
    X, y = gbdt.datasets.four_rows()
    model = fit(X, y, 200, subsample=0.3, min_data_in_leaf=1, min_data_in_bin=1, learning_rate=0.5)
    assert {len(tree.feature) for tree in model.trees[1:]} >= {0, 1}
    assert np.abs(model.predict(X) - y).max() < 0.1
