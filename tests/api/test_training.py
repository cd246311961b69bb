import signal
import sys
import threading
import time

import numpy as np
import pytest
from helpers import TECHNIQUES, fit, linear, mixed, r2, run_python, same_trees
from numpy.testing import assert_array_equal

import gbdt

X, y = mixed(600)
VALID = mixed(600, seed=1)


def test_history_is_the_metric_of_each_rounds_predictions(engine):
    history = {}
    train_set = gbdt.Dataset(X, y)
    model = gbdt.train(
        {"engine": engine}, train_set, 5, [train_set, gbdt.Dataset(*VALID)], callbacks=[gbdt.record_evaluation(history)]
    )
    assert list(history) == ["training", "valid_1"]
    assert history["valid_1"]["l2"] == [
        np.mean((model.predict(VALID[0], num_iteration=i) - VALID[1]) ** 2) for i in range(1, 6)
    ]
    assert (model.best_iteration, model.best_score["valid_1"]["l2"]) == (0, history["valid_1"]["l2"][-1])


def test_early_stopping_from_params_and_its_messages(capsys):
    params = {"early_stopping_rounds": 3, "learning_rate": 0.8}
    model = gbdt.train(
        params, gbdt.Dataset(X, y), 100, gbdt.Dataset(*VALID), "held out", callbacks=[gbdt.log_evaluation(2)]
    )
    assert model.num_trees() == model.best_iteration < 10
    printed = capsys.readouterr().out
    assert "[2]\theld out's l2: " in printed
    assert f"best iteration is:\n[{model.best_iteration}]" in printed


def test_early_stopping_needs_something_to_watch_and_can_be_reused():
    stop = gbdt.early_stopping(2, verbose=False)
    with pytest.raises(ValueError, match="needs a validation set"):
        gbdt.train({}, gbdt.Dataset(X, y), callbacks=[stop])
    rounds = [
        gbdt.train({"eta": eta}, gbdt.Dataset(X, y), 50, gbdt.Dataset(*VALID), callbacks=[stop]).best_iteration
        for eta in (0.8, 0.2, 0.8)
    ]
    assert rounds[0] == rounds[2] < rounds[1]


def test_your_own_callback_can_look_and_stop():
    seen = []

    def watch(env):
        seen.append((env.iteration, env.model.current_iteration(), env.model.predict(X[:1])[0]))
        if env.iteration == 2:
            raise gbdt.EarlyStopException(1, [])

    model = gbdt.train({}, gbdt.Dataset(X, y), callbacks=[watch])
    assert seen == [(i, i + 1, fit(X, y, i + 1).predict(X[:1])[0]) for i in range(3)]
    assert model.num_trees() == 2


def test_schedules():
    model = gbdt.train(
        {}, gbdt.Dataset(X, y), 3, callbacks=[gbdt.reset_parameter(eta=[0.5, 0.4, 0.3], num_leaves=lambda i: i + 2)]
    )
    assert [(len(tree.leaf_value), tree.shrinkage) for tree in model.trees] == [(2, 1), (3, 0.4), (4, 0.3)]
    with pytest.raises(ValueError, match="max_bin cannot change"):
        gbdt.train({}, gbdt.Dataset(X, y), 2, callbacks=[gbdt.reset_parameter(max_bin=[9, 9])])


@pytest.mark.parametrize(
    ("params", "cause"),
    [({"metric": "auc"}, "auc does not suit the labels"), ({"metric": "multi_error"}, "num_class=1")],
)
def test_a_metric_that_does_not_suit(params, cause):
    with pytest.raises(ValueError, match=cause):
        gbdt.train(params, gbdt.Dataset(X, y), valid_sets=gbdt.Dataset(*VALID))


@pytest.mark.parametrize("technique", ["plain", "bagging", "goss", "columns", "mimic"])
def test_continuing_equals_not_stopping(technique, tmp_path):
    params = TECHNIQUES[technique]
    first = fit(X, y, 5, **params)
    first.save_model(tmp_path / "model")
    for start in first, tmp_path / "model":
        assert same_trees(gbdt.train(params, gbdt.Dataset(X, y), 5, init_model=start), fit(X, y, 10, **params))
    assert first.num_trees() == 5


def test_continuing_on_other_data_and_not_under_another_link():
    table, label = linear()
    new = table[:, 0] > 0
    assert (
        r2(
            gbdt.train({"eta": 0.5}, gbdt.Dataset(table[new], label[new]), 5, init_model=fit(table, label)).predict(
                table[new]
            ),
            label[new],
        )
        > 0.9
    )
    with pytest.raises(ValueError, match="init_model has objective 'binary"):
        gbdt.train({}, gbdt.Dataset(table, label > 0), init_model=fit(table, label > 0, objective="binary"))


def test_update_and_rollback():
    booster = gbdt.Booster({}, gbdt.Dataset(X, y)).add_valid(gbdt.Dataset(*VALID), "v")
    assert booster.predict(X[:1]) == [0]
    assert [booster.update() for _ in range(4)] == [False] * 4
    assert same_trees(booster.rollback_one_iter(), fit(X, y, 3))
    booster.update(fobj=lambda scores, data: (scores - data.get_label(), np.ones(600)))
    assert_array_equal(booster.predict(X), fit(X, y, 4).predict(X))
    assert gbdt.Booster({"min_gain_to_split": 1e9}, gbdt.Dataset(X, y)).update() is True
    with pytest.raises(ValueError, match="keep_training_booster"):
        fit(X, y).update()


def test_eval_methods_agree():
    valid = gbdt.Dataset(*VALID)
    booster = gbdt.train({"metric": "l1"}, gbdt.Dataset(X, y), 3, [valid], ["v"], keep_training_booster=True)
    assert (
        booster.eval_valid()
        == booster.eval(valid, "v")
        == [("v", "l1", np.abs(booster.predict(VALID[0]) - VALID[1]).mean(), False)]
    )
    assert booster.eval_train() == [("training", "l1", np.abs(booster.predict(X) - y).mean(), False)]


def test_cv_is_the_mean_of_its_folds_and_leaves_no_row_out():
    folds = []
    result = gbdt.cv(
        {}, gbdt.Dataset(X, y), 3, nfold=7, fpreproc=lambda *fold: folds.append(fold) or fold, return_cvbooster=True
    )
    assert sorted(np.concatenate([valid.get_label() for _, valid, _ in folds])) == sorted(y)
    losses = [
        np.mean((fit(a.get_data(), a.get_label(), 3).predict(b.get_data()) - b.get_label()) ** 2) for a, b, _ in folds
    ]
    assert (result["valid l2-mean"][-1], result["valid l2-stdv"][-1]) == pytest.approx(
        (np.mean(losses), np.std(losses))
    )
    assert len(result["cvbooster"].predict(X)) == 7


def test_cv_stratifies_classes_stops_early_and_takes_your_folds():
    label = np.arange(600) < 30
    shares = []
    gbdt.cv(
        {"objective": "binary"},
        gbdt.Dataset(X, label),
        1,
        fpreproc=lambda *fold: shares.append(fold[1].get_label().sum()) or fold,
    )
    assert shares == [6] * 5
    halves = [(np.arange(300), np.arange(300, 600)), (np.arange(300, 600), np.arange(300))]
    result = gbdt.cv(
        {"eta": 0.8, "early_stopping_round": 2, "verbose": -1},
        gbdt.Dataset(X, y),
        folds=iter(halves),
        metrics="mae",
        eval_train_metric=True,
    )
    assert list(result) == ["train l1-mean", "train l1-stdv", "valid l1-mean", "valid l1-stdv"]
    assert result["valid l1-mean"][-1] == min(result["valid l1-mean"])


@pytest.mark.parametrize("boosting", ["gbdt", "dart"])
def test_ctrl_c_stops_promptly_and_keeps_the_finished_rounds(boosting):
    params = {"boosting": boosting, "learning_rate": 1e-3, "engine": "numpy"}
    signalled = []
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.03, lambda: (signalled.append(rounds[-1]), signal.raise_signal(signal.SIGINT)))
    rounds = []

    def count(env):
        rounds.append(env.iteration)
        if env.iteration == 2:
            timer.start()

    with pytest.raises(KeyboardInterrupt) as caught:
        gbdt.train(params, gbdt.Dataset(X, y), 10**6, callbacks=[count])
    signal.signal(signal.SIGINT, previous)
    model = caught.value.booster
    assert 3 <= model.num_trees() <= signalled[0] + 10
    assert same_trees(model, fit(X, y, model.num_trees(), **params))


@pytest.mark.parametrize(("quiet_seconds", "verbosity", "shown"), [(2, 1, False), (0, 1, True), (0, -1, False)])
def test_the_progress_bar_is_for_long_work(quiet_seconds, verbosity, shown, monkeypatch, capsys):
    pytest.importorskip("tqdm")
    monkeypatch.setattr("gbdt.progress.QUIET_SECONDS", quiet_seconds)
    gbdt.train(
        {"verbosity": verbosity, "engine": "numpy"}, gbdt.Dataset(X, y), 3, callbacks=[lambda env: time.sleep(0.001)]
    )
    captured = capsys.readouterr()
    assert (captured.out, "round" in captured.err) == ("", shown)


def test_long_work_without_tqdm(monkeypatch):
    monkeypatch.setattr("gbdt.progress.QUIET_SECONDS", 0)
    monkeypatch.setitem(sys.modules, "tqdm", None)
    assert gbdt.train({}, gbdt.Dataset(X, y), 3).num_trees() == 3


def test_a_missing_package_is_named():
    code = """
        import sys
        sys.modules.update(dict.fromkeys(["numba", "sklearn", "matplotlib", "pandas"]))
        import gbdt
        from helpers import fit, linear
        model = fit(*linear())
        jobs = lambda: fit(*linear(), engine="numba"), lambda: gbdt.GBDTRegressor, lambda: gbdt.plot_tree(model)
        for job in *jobs, model.trees_to_dataframe:
            try:
                job()
            except ImportError as error:
                print(str(error).split("pip install ")[1].split(")")[0])
    """
    assert run_python(code).split() == ["numba", "scikit-learn", "matplotlib", "pandas"]
