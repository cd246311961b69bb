"""The explanations are true: they agree with the model, with retraining, and with sums over raw rows."""

import gc
import tracemalloc

import numpy as np
import pytest
from helpers import EXACT, OBJECTIVES, TECHNIQUES, fit, mixed, objective_params
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import gbdt


@st.composite
def runs(draw, rounds=4):
    objective = draw(st.sampled_from(OBJECTIVES))
    technique = draw(st.sampled_from(list(TECHNIQUES)))
    X, y = mixed(draw(st.sampled_from([60, 400])), draw(st.integers(0, 999)), objective)
    weight = np.random.default_rng(0).integers(0, 4, len(y)) if draw(st.booleans()) else None
    params = (
        objective_params(objective)
        | {"num_leaves": 8, "min_data_in_leaf": 8, "min_data_per_group": 20}
        | TECHNIQUES[technique]
    )
    data = gbdt.Dataset(X, y, weight=weight, categorical_feature=[5, 6])
    model = gbdt.train(params | {"engine": "numpy"}, data, rounds)
    return model, gbdt.replay(model, data), X


@given(runs(6), st.permutations(range(6)))
def test_every_replayed_tree_equals_the_trained_one_in_any_order(trained, order):
    model, run, _ = trained
    size = model.num_model_per_iteration()
    for index in (i for i in order if i < run.n_rounds):
        for tree, stored in zip(run.round(index).trees, model.trees[index * size :]):
            assert tree.reproduced
            assert [step.gain for step in tree.steps] == stored.gain.tolist()
            assert [leaf.count for leaf in tree.leaves] == stored.leaf_count.tolist()
            if model.params.get("boosting") != "dart":
                assert [leaf.output for leaf in tree.leaves] == stored.leaf_value.tolist()


@given(runs(), st.integers(0, 59))
def test_waterfalls_sum_to_the_prediction(trained, row):
    model, run, X = trained
    waterfall = run.prediction(row)
    assert_array_equal(waterfall.predictions, model.predict(X[[row]]).ravel())
    raw = model.predict(X[[row]], raw_score=True).ravel()[waterfall.class_index]
    assert waterfall.start + waterfall.contributions.sum() == pytest.approx(raw, abs=1e-12)
    assert run.prediction(X[row]).raw_score == raw


@given(runs(), st.integers(0, 99))
def test_candidates_are_sums_over_raw_rows_and_the_winner_is_the_split(trained, pick):
    _, run, X = trained
    seen = run.round(-1)
    tree = run.tree(-1)
    g = np.zeros(len(X))
    g[seen.sample_rows] = seen.gradients.reshape(len(X), -1)[seen.sample_rows, -1] * seen.sample_weights
    node = [*tree.nodes, *tree.leaves][pick % (2 * len(tree.leaves) - 1)]
    candidates = node.candidates()
    for each in candidates[pick % 7 :: len(candidates) // 6 + 1]:
        x = X[node.rows, each.feature]
        if each.categories is not None:
            left = np.isin(x, each.categories)
        elif not tree._context.params.use_missing or (tree._context.params.mimic_lightgbm and not each.has_missing):
            left = np.nan_to_num(x, nan=np.inf if each.threshold == np.inf else 0, posinf=np.inf) <= min(
                each.threshold, 1e300
            )
        else:
            left = np.where(
                np.isnan(x) | (x == 0) & tree._context.params.zero_as_missing, each.missing_left, x <= each.threshold
            )
        assert (each.left.count, each.left.G) == (left.sum(), pytest.approx(g[node.rows[left]].sum(), abs=1e-9))
        asked = node.why_not(
            each.feature, each.threshold if each.categories is None else each.categories, each.missing_left
        )
        assert asked.gain == pytest.approx(each.gain, nan_ok=True) or tree._context.params.mimic_lightgbm
    if node.split:
        best = node.why().best
        assert (best.verdict, best.in_full, best.gain) == ("chosen", node.split.in_full, node.split.gain)
    else:
        assert (node.why().best is not None) == (
            set(tree.why_stopped()[node.index].remedy) in ({"num_leaves"}, {"max_depth"}, {"num_leaves", "max_depth"})
        )


@given(runs(2))
def test_every_view_prints_and_displays(trained):
    model, run, _ = trained
    tree = run.tree(-1)
    views = [
        model,
        run,
        run.round(-1),
        run.round(0).fit(6),
        tree,
        tree.why_stopped(),
        run.diagnose(),
        run.prediction(0),
        *tree.steps[-1:],
        run.bins(1),
        run.bins(6),
    ]
    for node in tree.root, tree.leaves[-1]:
        views += [
            node,
            node.why(),
            node.why(6),
            node.math(),
            node.histogram(4),
            node.candidates(5),
            node.why_not(1, 0.1),
        ]
    for view in views:
        assert str(view).isascii()
        assert view._repr_html_().startswith("<div")


LIMITS = {
    "min_data_in_leaf": st.integers(1, 40), "min_sum_hessian_in_leaf": st.floats(0, 30), "lambda_l1": st.floats(0, 30),
    "lambda_l2": st.floats(0, 300), "min_gain_to_split": st.floats(0, 9), "max_delta_step": st.floats(0.01, 1),
    "max_depth": st.integers(1, 3), "num_leaves": st.integers(2, 6),
}  # fmt: skip


@given(st.integers(0, 999), st.fixed_dictionaries({}, optional=LIMITS))
def test_a_remedy_really_lets_the_leafs_rows_split(seed, params):
    X, y = mixed(150, seed)
    X = X[:, :4].round(1)
    params = params | {"min_data_in_bin": 1}
    tree = gbdt.replay(fit(X, y, 1, **params), (X, y)).tree(0)
    for leaf, blocked in zip(tree.leaves, tree.why_stopped()):
        alone = gbdt.Dataset(X[leaf.rows], y[leaf.rows], init_score=np.full(leaf.count, y.mean()))

        def splits(changes, alone=alone):
            return gbdt.train(params | changes, alone, 1).trees[0].gain[:1].tolist()

        if blocked.blocked_by == "no_gain":
            assert not splits(EXACT | {"lambda_l1": 0, "lambda_l2": 0, "min_gain_to_split": 0, "max_delta_step": 0})
            continue
        assert splits(blocked.remedy)
        for name in blocked.remedy.keys() - {"num_leaves", "max_depth"}:  # each of them is needed
            assert not splits({other: value for other, value in blocked.remedy.items() if other != name})


def test_the_remedy_for_num_leaves_is_the_least_that_splits_that_leaf():
    X, y = mixed(600)
    tree = gbdt.replay(fit(X, y, 1, num_leaves=4), (X, y)).tree(0)
    for leaf, blocked in zip(tree.leaves, tree.why_stopped()):
        size = blocked.remedy["num_leaves"]
        pieces = [
            len(set(fit(X, y, 1, num_leaves=n).predict(X[leaf.rows], pred_leaf=True)[:, 0])) for n in (size - 1, size)
        ]
        assert pieces == [1, 2]


def test_the_heap_is_in_the_order_of_popping():
    X, y = mixed()
    tree = gbdt.replay(fit(X, y, 1, num_leaves=12), (X, y)).tree(0)
    for step in tree.steps:
        gains = [each.gain for each in step.heap]
        assert gains == sorted(gains, reverse=True)
        assert step.heap[0].node is step.node
        assert len(gains) <= step.index + 1
        assert_array_equal(step.subtraction(1).sibling.G, step.sibling.histogram(1).G)


def test_dart_rounds_show_the_scores_without_the_dropped_trees():
    X, y = mixed(400)
    run = gbdt.replay(fit(X, y, 9, **TECHNIQUES["dart"]), (X, y))
    index = max(range(9), key=lambda i: len(run.round(i).dropped))
    before = fit(X, y, index, **TECHNIQUES["dart"])
    dropped = run.round(index).dropped
    hidden = sum(before.predict(X, i, 1) - y.mean() * (i == 0) for i in dropped)
    assert len(dropped) > 1
    assert_allclose(run.round(index).scores, before.predict(X) - hidden, atol=1e-12)


def test_schedules_continued_training_init_score_and_your_own_objective(engine):
    X, y = mixed(400)
    X_new, y_new = mixed(300, 1)
    old = gbdt.Dataset(X, y, init_score=X[:, 0])
    new = gbdt.Dataset(X_new, y_new)

    def pseudo_huber(scores, data):
        d = scores - data.get_label()
        return d / np.hypot(1, d), np.hypot(1, d) ** -3

    schedule = gbdt.reset_parameter(eta=lambda i: 0.5 / (i + 1), num_leaves=[9, 3, 5, 4])
    first = gbdt.train({"engine": engine, **TECHNIQUES["dart"]}, old, 4, callbacks=[schedule])
    both = gbdt.train(
        {"engine": engine, "objective": pseudo_huber, "boosting": "dart", "skip_drop": 0, "drop_rate": 0.9},
        new,
        3,
        init_model=first,
    )
    assert all(gbdt.replay(both, old).tree(i).reproduced for i in range(4))
    assert all(gbdt.replay(both, new, objective=pseudo_huber).tree(i).reproduced for i in range(4, 7))
    with pytest.raises(ValueError, match="300 rows.*init_model"):
        gbdt.replay(both, new).tree(0)
    with pytest.raises(ValueError, match="pass it again"):
        gbdt.replay(both, new).tree(5)
    wrong = gbdt.replay(both, new, objective=lambda scores, data: (scores - data.get_label(), np.ones(300))).tree(4)
    assert not wrong.reproduced
    assert "not the model's" in str(wrong.root.math())


def test_other_data_is_refused():
    X, y = mixed(400)
    model = fit(X, y)
    for data, cause in [
        ((X[1:], y[1:]), "399 rows"),
        ((X + 1, y), "features differ"),
        ((X, y + 1e-9), "labels"),
        ((X[::-1], y[::-1]), "order of rows"),
    ]:
        with pytest.raises(ValueError, match=f"not the data.*{cause}"):
            gbdt.replay(model, data)


def test_memory_does_not_grow_with_the_rounds_visited():
    X, y = mixed(5000)
    run = gbdt.replay(fit(X, y, 30, num_leaves=4), (X, y))
    sizes = []
    tracemalloc.start()
    for index in range(30):
        assert run.tree(index).reproduced
        if index in (5, 29):
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] < 1.2 * sizes[0]
