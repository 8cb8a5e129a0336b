"""test_sb3.py runs these. SB3's own vector environment, over single cars, is the reference."""

import numpy as np
import pytest
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

from f1_follow_line import load_policy
from f1_follow_line.env import FollowLineEnv
from f1_follow_line.errors import SettingsError
from f1_follow_line.sb3 import make_vec_env

torch.set_num_threads(1)
TWIN = {"sim": "twin", "track": "oval", "episode_steps": 25}


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"retina": True},
        {"continuous": True, "observe_speed": True, "variation": 1, "reward": "race"},
    ],
)
def test_it_gives_what_their_own_vector_environment_gives(more):
    settings = TWIN | more | {"max_offset": 0.5}
    ours = make_vec_env(5, seed=3, **settings)
    theirs = env_util.make_vec_env(lambda: FollowLineEnv(**settings), 5, seed=3)
    assert np.array_equal(ours.reset(), theirs.reset())
    ours.action_space.seed(0)
    steps = []
    for _ in range(150):
        actions = np.array([ours.action_space.sample() for _ in range(5)])
        steps.append((ours.step(actions), theirs.step(actions)))
    endings = set()
    for (*arrays, infos), (*wanted_arrays, wanted_infos) in steps:  # none was written over
        for array, wanted in zip(arrays, wanted_arrays, strict=True):
            assert array.dtype == wanted.dtype and array == pytest.approx(wanted, abs=1e-6)
        for info, wanted in zip(infos, wanted_infos, strict=True):
            assert info["TimeLimit.truncated"] == wanted["TimeLimit.truncated"]
            assert ("episode" in info) == ("terminal_observation" in info) == ("episode" in wanted)
            if "episode" in info:
                endings.add(info["TimeLimit.truncated"])
                for key in "terminal_observation", "pose":
                    assert info[key] == pytest.approx(wanted[key], abs=1e-6)
                for key in "rl":
                    assert info["episode"][key] == pytest.approx(wanted["episode"][key], abs=1e-3)
    assert endings == {False, True}


def test_a_seed_and_options_hold_for_one_reset():
    env = make_vec_env(3, seed=1, **TWIN)
    first = env.reset()
    assert not np.array_equal(env.reset(), first)
    env.seed(1)
    env.set_options([{}, {"station_m": 5.0}, {}])
    assert (env.reset() == first)[:, 0].tolist() == [True, False, True]


def test_it_renders_every_cars_camera():
    env = make_vec_env(2, **TWIN)
    env.reset()
    tiled, (one, two) = env.render(), env.get_images()
    assert np.array_equal(tiled, np.vstack([one, two])) and not np.array_equal(one, two)


def test_a_setting_that_it_would_ignore_is_refused():
    with pytest.raises(SettingsError, match="does not use gamma"):
        make_vec_env(2, gamma=0.5, **TWIN)


@pytest.mark.parametrize(("kind", "options"), [(PPO, {"n_steps": 32}), (DQN, {})])
@pytest.mark.parametrize("wrapper", [lambda env: env, VecNormalize, VecMonitor])
def test_their_agents_learn_and_log_episodes(kind, options, wrapper):
    env = wrapper(make_vec_env(4, **TWIN))
    model = kind("MlpPolicy", env, seed=0, **options).learn(256)
    assert max(episode["l"] for episode in model.ep_info_buffer) == 25
    assert len(evaluate_policy(model, env, 4, return_episode_rewards=True)[0]) == 4


@pytest.mark.parametrize("continuous", [False, True])
def test_a_whole_policy_exported_with_its_critic_acts_as_it_predicts(tmp_path, continuous):
    class Whole(torch.nn.Module):
        def __init__(self, policy):
            super().__init__()
            self.policy = policy

        def forward(self, observations):
            return self.policy(observations, deterministic=True)

    model = PPO("MlpPolicy", make_vec_env(1, continuous=continuous, **TWIN), seed=0)
    file, seen = tmp_path / "whole.onnx", np.linspace([-1], [1], 100, dtype=np.float32)
    torch.onnx.export(Whole(model.policy), (torch.zeros(1, 1),), file, dynamo=False)
    actions = load_policy(file, continuous=continuous).act(seen)
    assert actions == pytest.approx(model.predict(seen, deterministic=True)[0], abs=1e-6)
