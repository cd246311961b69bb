import numpy as np
import pytest
from helpers import OBJECTIVES, TECHNIQUES, fit, mixed, objective_params

import gbdt

X, y = mixed(800)
RNG = np.random.default_rng(0)
WIDE = RNG.normal(size=(6000, 5))
RARE = 1.0 * (RNG.random(6000) < 1 / (1 + np.exp(6 - 1.5 * WIDE[:, 0])))


def diverged(model, *data):
    diagnosis = gbdt.replay(model, data[0] if len(data) == 1 else data).diagnose()
    assert "diverged" not in [finding.kind for finding in diagnosis[1:]]
    return diagnosis[0] if diagnosis and diagnosis[0].kind == "diverged" else None


@pytest.mark.parametrize("objective", ["regression", "regression_l1", "huber", "gamma"])
def test_a_learning_rate_that_overshoots(objective):
    table, label = mixed(800, objective=objective)
    finding = diverged(fit(table, label, 20, objective=objective, learning_rate=2.5), table, label)
    assert "learning_rate=2.5" in finding.summary
    assert finding.remedy == {"learning_rate": 0.1}


def test_the_evidence_is_the_true_loss():
    model = fit(X, y, 3, learning_rate=2.5)
    after = np.mean((model.predict(X) - y) ** 2)
    assert f"was {y.var():.5g} after 0 rounds, and {after:.5g} after 3" in diverged(model, X, y).evidence


@pytest.mark.parametrize(
    ("params", "remedy"), [({"max_step": 0}, {"max_step": 2}), ({"mimic_lightgbm": True}, {"max_delta_step": 4})]
)
def test_steps_without_a_bound(params, remedy):
    params = params | {"objective": "binary", "learning_rate": 0.5}
    finding = diverged(fit(WIDE, RARE, 30, **params), WIDE, RARE)
    assert "Hessians" in finding.summary
    assert finding.remedy == remedy
    assert not diverged(fit(WIDE, RARE, 30, **params | remedy), WIDE, RARE)


def test_a_run_that_goes_wrong_later_names_the_rate_that_it_then_had():
    schedule = gbdt.reset_parameter(learning_rate=[0.3] * 10 + [3] * 5)
    model = gbdt.train({"verbosity": -1}, gbdt.Dataset(X, y), 15, callbacks=[schedule])
    finding = diverged(model, X, y)
    assert "learning_rate=3" in finding.summary
    assert "after 10 rounds" in finding.evidence


def test_each_stage_is_judged_on_its_own_data():
    model = gbdt.train({"learning_rate": 0.5}, gbdt.Dataset(X, -y), 10, init_model=fit(X, y, learning_rate=0.5))
    assert not diverged(model, X, y)
    assert not diverged(model, X, -y)


@pytest.mark.parametrize(
    "params",
    [*TECHNIQUES.values(), *map(objective_params, OBJECTIVES), {"objective": "binary", "scale_pos_weight": 50}],
    ids=[*TECHNIQUES, *OBJECTIVES, "weighted_classes"],
)
def test_no_alarm_for_a_run_that_converges(params):
    table, label = mixed(500, objective=params.get("objective"))
    assert not diverged(fit(table, label, 15, **params), table, label)


def test_no_alarm_with_an_init_score_or_a_perfect_fit():
    train_set = gbdt.Dataset(X, y + 100, init_score=np.full(800, 100.0))
    assert not diverged(gbdt.train({}, train_set, 10), train_set)
    assert not diverged(fit(X, X[:, 5], 60, learning_rate=1), X, X[:, 5])


def test_your_own_objective_is_listed_as_not_checked():
    def objective(scores, data):
        return scores - data.get_label(), np.ones(len(scores))

    diagnosis = gbdt.replay(fit(X, y, objective=objective), (X, y), objective).diagnose()
    assert "the training loss, because the loss of your own objective is not known" in diagnosis.unchecked
