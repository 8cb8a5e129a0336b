import keras
import numpy as np
import pytest

from f1_follow_line import evaluate, load_policy, train
from f1_follow_line.agents.ppo import Rollout, advantages
from f1_follow_line.evaluation.metrics import is_good_lap


def worked_out(ends):
    """Rewards 1, 2, 4, 8. Every state is worth 2, and every next state 6. Gamma and lambda are 1/2.

    In `ends`, L is a lost line, T a time limit, and R the step that only restarts the car.
    """
    flags = [np.array([[end == mark] for end in ends]) for mark in "LTR"]
    steps = Rollout(None, None, None, None, np.array([[1.0], [2], [4], [8]]), *flags)
    return advantages(steps, np.full((4, 1), 2), np.full((4, 1), 6), 0.5, 0.5).ravel().tolist()


def test_an_advantage_sums_the_surprises_ahead():
    # The surprises are reward + 3 - 2, and each step further on counts a quarter as much.
    assert worked_out("....") == [2 + 4.8125 / 4, 3 + 7.25 / 4, 5 + 9 / 4, 9]


def test_a_time_limit_bootstraps_and_nothing_crosses_the_reset():
    assert worked_out(".TR.") == [2 + 3 / 4, 3, 0, 9]


def test_a_lost_line_is_worth_nothing_more():
    assert worked_out(".LR.") == [2 + 0 / 4, 2 - 2, 0, 9]


def test_the_end_of_a_round_is_a_time_limit_with_no_restarting_step():
    assert worked_out(".T..") == [2 + 3 / 4, 3, 5 + 9 / 4, 9]


@pytest.mark.parametrize("given", [{}, {"continuous": True, "look_ahead_m": [1, 2]}])
def test_it_learns_to_lap_logs_its_losses_and_saves_a_plain_keras_file(tmp_path, given):
    run = train(tmp_path, agent="ppo", sim="twin", seed=11, **given)
    assert is_good_lap(evaluate(run, sim="twin")[0])
    log = next((run / "tensorboard").iterdir()).read_bytes()
    for name in "policy_loss", "value_loss", "entropy", "approx_kl", "explained_variance":
        assert f"train/{name}".encode() in log
    policy = load_policy(run)
    seen = np.random.default_rng(0).uniform(-1, 1, (9, *policy.observation.space.shape))
    by_keras = keras.models.load_model(run / "best.h5")(seen).numpy()
    assert policy.outputs(seen) == pytest.approx(by_keras, abs=1e-4)


def test_with_mirror_it_answers_a_mirror_image_with_the_opposite_turn(tmp_path):
    task = {"continuous": True, "look_ahead_m": [1, 2], "observe_speed": True}
    policy = load_policy(train(tmp_path, agent="ppo", sim="twin", steps=500, **task))
    (speed, turn), image = policy.outputs(np.float32([[0.1, 0.3, 0.5], [-0.1, -0.3, 0.5]]))
    assert image == pytest.approx([speed, -turn], abs=1e-5) and abs(turn) > 0.01
