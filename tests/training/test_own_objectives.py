"""An `Objective` in the parameters, and `check_objective` on each way of writing a loss."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import OBJECTIVES, fit, mixed, objective_params, run_python, same_trees
from numpy.testing import assert_allclose, assert_array_equal

import gbdt
from gbdt.objectives import Logistic, Objective, Softmax, SquaredError
from gbdt.techniques import losses


class Counts(Objective):
    """Poisson's loss, written afresh."""

    def start_score(self, label, weight=None):
        return np.log([np.average(label, weights=weight)])

    def transform(self, scores):
        return np.exp(scores)

    def derivatives(self, scores, label):
        return np.exp(scores) - label, np.exp(scores) * np.exp(0.7)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_a_stock_objective_equals_its_name(name):
    X, y = mixed(300, objective=name)
    params = objective_params(name)
    model = fit(X, y, 3, **params | {"objective": losses.OBJECTIVES[name]()})
    assert model.model_to_string() == fit(X, y, 3, **params).model_to_string()
    assert gbdt.replay(model, (X, y)).tree(2).reproduced


def test_a_subclass_brings_its_start_score_and_link_which_the_saved_model_keeps(engine):
    X, y = mixed(300, objective="poisson")
    weight = np.arange(300) % 3 + 1.0
    model = fit(X, y, 4, weight, objective=Counts(), engine=engine)
    loaded = gbdt.Booster(model_str=model.model_to_string())
    assert_array_equal(loaded.predict(X), fit(X, y, 4, weight, objective="poisson", max_step=0).predict(X))
    data = gbdt.Dataset(X, y, weight=weight)
    assert gbdt.replay(loaded, data, objective=Counts()).tree(3).reproduced
    with pytest.raises(ValueError, match="Objective: pass it again"):
        gbdt.replay(loaded, data)


@pytest.mark.parametrize("stock", [SquaredError, Logistic])
def test_a_subclass_of_a_stock_objective_is_not_taken_for_it(stock, engine):
    class Timid(stock):
        def derivatives(self, scores, label):
            g, h = super().derivatives(scores, label)
            return g, 2 * h

    X, y = mixed(300, objective=stock.name)
    timid, usual = (
        fit(X, y, 1, objective=each, engine=engine, boost_from_average=False) for each in (Timid(), stock())
    )
    assert_allclose(timid.trees[0].leaf_value, usual.trees[0].leaf_value / 2)


def test_its_last_word_on_leaves_counts_and_is_explained():
    class Signs(SquaredError):
        def leaf_values(self, values, leaves, scores, label, weight):
            return np.sign(values)

    X, y = mixed(300)
    tree = gbdt.replay(fit(X, y, 2, objective=Signs()), (X, y), objective=Signs()).tree(1)
    assert tree.reproduced
    assert {leaf.output for leaf in tree.leaves} == {-0.1, 0.1}
    assert "your own objective" in str(tree.leaves[0].math())


@pytest.mark.parametrize("link", [lambda F: F**3, lambda F: F.clip(-100, 100)])
def test_a_link_that_a_file_cannot_hold_is_refused(link):
    class Linked(SquaredError):
        transform = staticmethod(link)

    with pytest.raises(ValueError, match="transform that a model file cannot hold"):
        fit(*mixed(300), objective=Linked())


def test_an_objective_in_cv_an_estimator_and_by_hand():
    pytest.importorskip("sklearn")
    X, y = mixed(300, objective="poisson")
    expected = fit(X, y, 2, objective=Counts())
    estimator = gbdt.GBDTRegressor(objective=Counts(), n_estimators=2).fit(X, y)
    assert same_trees(estimator.booster_, expected)
    assert gbdt.replay(estimator, (X, y)).tree(1).reproduced
    by_hand = gbdt.by_hand({"objective": Counts()}, (X, y)).grow()
    assert [leaf.output for leaf in by_hand.leaves] == expected.trees[0].leaf_value.tolist()
    own, stock = (gbdt.cv({"objective": each, "metric": "l2"}, gbdt.Dataset(X, y), 2) for each in (Counts(), "poisson"))
    assert own == stock


NEW_LOSS = """
class Squares(LogLink):
    name = "squares"

    def loss(self, predictions, label):
        return (np.log(predictions) - np.log1p(label)) ** 2 / 2

    def derivatives(self, scores, label):
        return scores - np.log1p(label), 1.0

OBJECTIVES[Squares.name] = Squares
"""


def test_a_new_loss_touches_one_file(tmp_path):
    package = shutil.copytree(
        Path(gbdt.__file__).parent, tmp_path / "gbdt", ignore=shutil.ignore_patterns("__pycache__")
    )
    with (package / "techniques" / "losses.py").open("a") as file:
        file.write(NEW_LOSS)
    code = f"""
        import sys; sys.path.insert(0, {str(tmp_path)!r})
        import numpy as np, pytest, gbdt
        from helpers import mixed
        X, y = mixed(300, objective="poisson")
        model = gbdt.train({{"objective": "squares"}}, gbdt.Dataset(X, y), 3, [gbdt.Dataset(X, y)])
        F = model.predict(X, raw_score=True)
        assert (gbdt.Booster(model_str=model.model_to_string()).predict(X) == np.exp(F)).all()
        assert model.best_score["valid_0"]["squares"] == pytest.approx(np.mean((F - np.log1p(y)) ** 2) / 2)
        with pytest.raises(ValueError, match="squares"):
            gbdt.train({{"objective": "squares"}}, gbdt.Dataset(X, -1 - y))
        print(gbdt.replay(model, (X, y)).prediction(0))
    """
    assert "e^F" in run_python(code)


@pytest.mark.parametrize("factor", [1, 2])
@pytest.mark.parametrize(
    "written",
    [
        lambda factor: lambda scores, targets: (scores - targets, factor),
        lambda factor: lambda scores, dataset: (scores - dataset, np.full(len(scores), factor)),
        lambda factor: lambda scores, dataset: (scores - dataset.get_label(), np.full(len(scores), factor)),
        lambda factor: lambda y_true, y_pred: (y_pred - y_true, np.full(len(y_true), factor)),
        lambda factor: lambda y, label: (y - label, factor),
    ],
)
def test_check_objective_takes_each_convention(written, factor):
    assert gbdt.check_objective(written(factor), loss=lambda F, t: (F - t) ** 2 / 2).ok == (factor == 1)


def test_check_objective_takes_an_objective():
    assert gbdt.check_objective(Logistic(), loss=lambda F, y: np.logaddexp(0, F) - y * F)
    assert "2.01 times" in str(gbdt.check_objective(Counts()))


def test_check_objective_takes_a_class_and_several_classes():
    assert gbdt.check_objective(Logistic)
    assert "1.5 times" in str(gbdt.check_objective(Softmax(gbdt.Params(num_class=3))))


def test_its_methods_cannot_spoil_the_training_or_the_callers_arrays():
    class Careless(Counts):
        name = "a name of its own"

        def start_score(self, label, weight=None):
            start = super().start_score(label, weight)
            label.sort()
            return start

        def transform(self, scores):
            return np.exp(scores, out=scores)

        def leaf_values(self, values, leaves, scores, label, weight):
            scores -= label
            return values

    X, y = mixed(300, objective="poisson")
    data = gbdt.Dataset(X, y)
    model = gbdt.train({"objective": Careless, "metric": "l2", "verbosity": -1}, data, 3, [data])
    assert_array_equal(y, mixed(300, objective="poisson")[1])
    assert same_trees(model, fit(X, y, 3, objective=Counts()))
    assert gbdt.replay(model, data, objective=Careless).tree(2).reproduced


def test_its_own_leaf_values_obey_monotone_constraints_and_refuse_the_part():
    class Medians(SquaredError):
        def leaf_values(self, values, leaves, scores, label, weight):
            return [np.median((label - scores)[rows]) for rows in leaves]

    X, y = mixed(300)
    X = np.nan_to_num(X[:, :2])
    model = fit(X, y, 30, objective=Medians(), monotone_constraints=[0, -1], min_data_in_leaf=3)
    grid = np.stack(np.meshgrid(X[:40, 0], np.sort(X[:, 1]), indexing="ij"), axis=-1)
    assert (np.diff(model.predict(grid.reshape(-1, 2)).reshape(40, -1)) <= 1e-12).all()
    with pytest.raises(ValueError, match="sets the leaves itself.*'leaf_value'"):
        gbdt.train({"objective": Medians()}, gbdt.Dataset(X, y), parts={"leaf_value": lambda G, H, params: -G})


def test_a_replay_with_another_objective_differs():
    X, y = mixed(300, objective="poisson")
    assert not gbdt.replay(fit(X, y, 2), (X, y), objective=Counts()).tree(1).reproduced
