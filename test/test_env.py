"""The environment on the twin. test_gazebo.py holds what only Gazebo can show."""

import copy
import os
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from running import SOURCE

from f1_follow_line.errors import SettingsError, SimulatorError
from f1_follow_line.settings import Settings
from f1_follow_line.sim import fleet
from f1_follow_line.task.actions import Actions
from f1_follow_line.task.line_watch import LineWatch
from f1_follow_line.task.observations import Offsets, Senses

ID, NAN = "f1_follow_line:F1FollowLine-v0", np.nan


def make(**given):
    return gymnasium.make(ID, sim="twin", **given)


def make_vec(cars, **given):
    return gymnasium.make_vec(ID, num_envs=cars, sim="twin", **given)


@pytest.mark.parametrize(
    "given", [{}, {"continuous": True, "observe_speed": True, "look_ahead_m": [1, 3]}]
)
def test_gymnasiums_checker_has_no_complaint(given):
    with warnings.catch_warnings(action="error"):
        check_env(make(render_mode="rgb_array", **given).unwrapped)


def test_starts_are_spread_over_every_track_both_ways_with_some_error():
    env = make_vec(1000, track=["oval", "default"], start_error_m=0.2, start_error_rad=0.1)
    observation, info = env.reset(seed=0)
    poses, (oval, _) = info["pose"], env.tracks
    station, aside = np.transpose([oval.locate(pose) for pose in poses])
    askew = poses[:, 2] - oval.pose_at(station)[:, 2]
    on_oval = (np.abs(aside) < 0.201) & (np.abs(np.sin(askew)) < 0.101)
    assert on_oval.mean() == pytest.approx(0.5, abs=0.1)
    assert np.histogram(station[on_oval], 8, (0, oval.length_m))[0].min() > 35
    assert (np.cos(askew[on_oval]) < 0).mean() == pytest.approx(0.5, abs=0.1)
    assert aside[on_oval].std() == pytest.approx(0.2 / 3**0.5, rel=0.15)
    assert np.sin(askew[on_oval]).std() == pytest.approx(0.1 / 3**0.5, rel=0.15)
    assert np.isfinite(info["offsets"]).all()
    assert np.abs(observation).max() < 0.6


def test_options_put_the_car_on_the_line():
    env = make(track=["default", "oval"])
    oval = env.unwrapped.cars.tracks[1]
    pose = env.reset(options={"track": 1, "reverse": True})[1]["pose"]
    assert pose[:2] == pytest.approx(oval.points[0])
    assert np.cos(pose[2] - oval.headings[0]) == pytest.approx(-1)


def test_a_step_limit_truncates_and_a_lost_line_terminates():
    env = make(episode_steps=3)
    env.reset(seed=0)
    assert [env.step(0)[2:4] for _ in range(3)] == [(False, False)] * 2 + [(False, True)]
    env = make()
    env.reset(seed=0)
    ends = [env.step(1) for _ in range(60)]
    observation, _, _, truncated, _ = next(end for end in ends if end[2])
    assert not truncated
    assert observation[0] > 0.7  # after turning left, the line is to the right


def test_a_car_in_a_batch_has_the_episodes_of_a_single_environment():
    given = {"episode_steps": 20, "variation": 1, "track": ["oval", "eight"]}
    batch, single = make_vec(3, **given), make(**given)
    actions = np.random.default_rng(0).integers(3, size=(150, 3))
    actions[75:] = 1  # circling loses the line
    assert batch.reset(seed=10)[0][2] == single.reset(seed=12)[0]
    ended, endings = False, set()
    for action in actions:
        *got, info = batch.step(action)
        if ended:
            observation, alone = single.reset()
            expected = [observation, 0, False, False]
        else:
            *expected, alone = single.step(action[2])
        assert [column[2] for column in got] == expected
        assert (info["pose"][2] == alone["pose"]).all()
        assert info["time_s"][2] == alone["time_s"]
        ended = any(expected[2:])
        endings.add(tuple(expected[2:]))
    assert endings == {(False, False), (True, False), (False, True)}


@pytest.mark.parametrize(
    ("continuous", "action"), [(False, 3), (False, -1), (False, 0.5), (True, [0, NAN]), (True, 1)]
)
def test_an_impossible_action_is_refused(continuous, action):
    env = make(continuous=continuous).unwrapped
    env.reset()
    with pytest.raises(ValueError, match="action must be in"):
        env.step(action)


def test_pace_waits_out_each_period_and_changes_nothing(monkeypatch):
    class Clock:
        now = 100.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    monkeypatch.setattr(fleet, "time", clock := Clock())
    poses = []
    for env in make(), make(pace=0.5):
        env.reset(seed=0)
        poses.append([env.step(step % 3)[4]["pose"].tolist() for step in range(11)])
    assert poses[0] == poses[1]
    assert clock.now == pytest.approx(101)  # ten waits of 0.05 s at half speed


def test_the_example_reward_works_through_gymnasium():
    env = make(reward=f"{SOURCE}/examples/smooth_reward.py:reward")
    env.reset(seed=0)
    observation, reward, *_ = env.step(1)
    assert reward == pytest.approx(2 / 3 * (1 - abs(observation[0])) - 0.1)


@pytest.mark.parametrize("result", ["1.0", "step.speed_mps * float('nan')", "'good'"])
def test_a_reward_must_give_a_number_for_each_car(tmp_path, result):
    (tmp_path / "mine.py").write_text(f"def reward(step):\n    return {result}")
    env = make(reward=f"{tmp_path}/mine.py:reward")
    env.reset(seed=0)
    with pytest.raises(ValueError, match=r"one finite number|good"):
        env.step(0)


def test_an_unknown_setting_is_named():
    with pytest.raises(SettingsError, match="Did you mean track"):
        make(trak="oval")


def observed(frames, speed_mps=0.0, turn_radps=0.0, **given):
    settings = Settings(max_gap_s=0.12, **given)
    watch, rest = LineWatch(settings), (*np.array([[speed_mps], [turn_radps], [0]]), None)
    each = [watch(np.array([frame]), 0.05) for frame in frames]
    return [(Offsets(settings)(Senses(held, *rest))[0].tolist(), lost[0]) for held, lost in each]


def test_a_short_gap_keeps_the_last_offset_and_a_long_one_loses_the_line():
    seen = observed([[0.5], [NAN], [NAN], [NAN], [0.25]])
    assert seen == [([0.5], False)] * 3 + [([0.5], True), ([0.25], False)]


def test_a_lost_far_point_saturates_on_the_side_that_the_line_was_heading():
    assert observed([[-0.25, NAN, NAN]], look_ahead_m=[1, 2, 3]) == [([-0.25, -1, -1], False)]


def test_an_offset_past_the_limit_is_a_lost_line():
    assert [lost for _, lost in observed([[-0.85], [-0.95]], max_offset=0.9)] == [False, True]


def test_speed_is_observed_from_minus_one_at_rest_to_one_at_the_top():
    assert observed([[0.0]], 2.25, observe_speed=True) == [([0, 0.5], False)]


def test_the_turn_is_observed_as_a_share_of_the_sharpest_action():
    given = {"observe_speed": True, "observe_turn": True, "actions": [[3, 0], [2, -4]]}
    assert observed([[0.25]], 3, -1, **given) == [([0.25, 1, -0.25], False)]
    assert observed([[0.25]], 3, 5, **given) == [([0.25, 1, 1], False)]


def test_a_mirror_image_swaps_offsets_and_turn_but_not_speed():
    given = {"look_ahead_m": [1, 2], "observe_speed": True, "observe_turn": True}
    ((left, _),) = observed([[-0.25, -0.5]], 2, 0.5, **given)
    ((right, _),) = observed([[0.25, 0.5]], 2, -0.5, **given)
    assert Offsets(Settings(**given)).mirrored(np.array(left)).tolist() == right


def test_actions_are_the_documented_commands():
    assert Actions(Settings())(np.arange(3)).tolist() == [[3, 0], [2, 1], [2, -1]]
    scaled = Actions(Settings(continuous=True))(np.array([[-1, -1], [0, 0.5], [7, 7]]))
    assert scaled.tolist() == [[0, -1], [1.5, 0.5], [3, 1]]


def test_reset_mask_resets_only_its_cars():
    env, untouched = make_vec(3), make_vec(3)
    for each in env, untouched:
        each.reset(seed=0)
        each.step(np.zeros(3, int))
    info = env.reset(options={"reset_mask": np.array([False, True, False])})[1]
    assert info["time_s"].tolist() == [0.05, 0, 0.05]
    poses = [each.step(np.zeros(3, int))[4]["pose"] for each in (env, untouched)]
    assert (poses[0] == poses[1]).all(axis=1).tolist() == [True, False, True]


def test_a_seed_of_none_in_a_list_leaves_that_car_its_own_episodes():
    env, unseeded = make_vec(2), make_vec(2)
    env.reset(seed=7), unseeded.reset(seed=7)
    first, second = env.reset(seed=[1, None])[1]["pose"]
    assert (first == make().reset(seed=1)[1]["pose"]).all()
    assert (second == unseeded.reset()[1]["pose"][1]).all()


@pytest.mark.parametrize("maker", [make, lambda: make_vec(2)])
def test_np_random_and_its_seed_decide_the_episodes(maker):
    env = maker().unwrapped
    unseeded = env.reset()[1]["pose"]
    assert (env.reset(seed=env.np_random_seed)[1]["pose"] == unseeded).all()
    poses = []
    for seed in 1, 1, 2:
        env.np_random = np.random.default_rng(seed)
        poses.append(env.reset()[1]["pose"].tolist())
    assert poses[0] == poses[1] != poses[2]


def test_each_info_mask_is_its_own():
    env = make_vec(2)
    info = env.reset(seed=0)[1]
    info["_pose"][:] = False
    assert info["_time_s"].all() and env.step(np.zeros(2, int))[4]["_pose"].all()


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copied_twin_goes_on_as_the_original_does(copied):
    env = make(observe_speed=True, reward=f"{SOURCE}/examples/smooth_reward.py:reward")
    env.reset(seed=0)
    twins = env, copied(env)
    ours, theirs = ([each.step(0)[0].tolist() for _ in range(5)] for each in twins)
    assert ours == theirs and ours[-1][1] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"station": 3}, "Did you mean station_m"),
        ({"track": 1}, "0 for default"),
        ({"track": -1}, "track is -1"),
        ({"track": "oval"}, "its place in the setting"),
        ({"station_m": NAN}, "metres along the line"),
        ({"reverse": "no"}, "True or False"),
    ],
)
def test_a_bad_reset_option_is_named(options, message):
    with pytest.raises(SettingsError, match=message):
        make().reset(options=options)


def test_a_gazebo_cannot_be_forked_copied_or_used_after_closing():
    env = gymnasium.make(ID, sim="gazebo").unwrapped
    env.reset(seed=0)
    if (child := os.fork()) == 0:
        try:
            env.step(0)
        except SimulatorError as error:
            env.close()
            os._exit(0 if "fork" in str(error) else 1)
        os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert env.step(0)[4]["time_s"] == 0.05
    with pytest.raises(SimulatorError, match="cannot be copied"):
        copy.deepcopy(env)
    env.close()
    with pytest.raises(SimulatorError, match="has been closed"):
        env.step(0)


def test_reset_mask_takes_each_cars_own_station():
    env = make_vec(3)
    env.np_random = np.random.default_rng(0)
    env.reset(seed=env.np_random_seed)
    options = {"reset_mask": np.array([False, False, True]), "station_m": [0, 5, 9]}
    assert env.reset(options=options)[1]["pose"][2] == pytest.approx(env.tracks[0].pose_at(9))
