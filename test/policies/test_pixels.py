import numpy as np
import pytest

from f1_follow_line import evaluate, load_policy, train
from f1_follow_line.env import FollowLineVectorEnv
from f1_follow_line.task.observations import Senses


def command(policy, frame):
    zero = np.zeros(1)
    return policy.drive(Senses(np.empty((1, 0)), zero, zero, zero, lambda _: np.uint8(frame)))[0]


def test_the_shipped_policy_laps_tracks_it_never_saw_whatever_their_looks():
    for seed in range(3):
        (result,) = evaluate("pixels", sim="twin", track="oval", variation=1, seed=seed)
        assert result["laps_completed"] == 1 and result["mean_deviation_m"] < 0.05


@pytest.mark.parametrize("source", ["pixels", lambda retinas: [0] * len(retinas)])
def test_whatever_drives_from_pixels_stops_at_the_first_frame_with_no_line(source):
    policy, env = load_policy(source, retina=True), FollowLineVectorEnv(sim="twin")
    env.reset(seed=0, options={"station_m": 5.0})
    (road,) = env.frames()
    assert command(policy, road)[0] >= 2
    bare = np.where(road[..., :1] > 2 * road[..., 1:2].astype(int), road[-1, 0], road)
    noise = np.random.default_rng(0).integers(256, size=road.shape)
    for frame in bare, noise, 0 * road, 0 * road + (150, 30, 20):
        assert command(policy, frame).tolist() == [0, 0]


def test_in_the_dark_it_does_not_move():
    (result,) = evaluate("pixels", sim="twin", light=0)
    assert result["laps_completed"] == 0 and result["mean_speed_mps"] == 0


def test_the_dqn_learns_from_pictures(tmp_path):
    run = train(out=tmp_path / "run", agent="dqn", sim="twin", retina=True, retina_size=(8, 16))
    (result,) = evaluate(run, sim="twin", track="oval")
    assert result["laps_completed"] == 1


def test_a_memory_of_pictures_too_large_to_hold_is_refused(f1):
    words = "--agent", "dqn", "--sim", "twin", "--retina", "--retina-size", 256, 256
    assert "smaller buffer_size or retina_size" in f1("train", *words, "--out", "run").error
