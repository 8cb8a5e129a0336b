"""Our batch of cars as an environment for Stable-Baselines3 and SBX."""

from typing import Any

import numpy as np

from f1_follow_line.env import FollowLineVectorEnv, Info
from f1_follow_line.geometry import Array
from f1_follow_line.system.extras import extra

vec_env = extra("stable_baselines3.common.vec_env", __name__)


def make_vec_env(num_envs: int = 1, seed: int | None = None, **settings: Any) -> Any:
    """Return a VecEnv with episode statistics. It takes what `gymnasium.make_vec` takes."""
    env = Cars(FollowLineVectorEnv(num_envs, **{"render_mode": "rgb_array", **settings}))
    env.seed(seed)
    return vec_env.VecMonitor(env)


class Cars(vec_env.VecEnv):  # type: ignore[name-defined]
    """Restarts a car in the step that ends its episode, where Gymnasium waits for the next."""

    def __init__(self, cars: FollowLineVectorEnv) -> None:
        self.cars = cars
        super().__init__(cars.num_envs, cars.single_observation_space, cars.single_action_space)
        self.metadata["render_fps"] = cars.metadata["render_fps"]

    def reset(self) -> Array:
        observations, _ = self.cars.reset(seed=self._seeds[0])
        for car, options in enumerate(self._options):
            if options:
                mask = np.arange(self.num_envs) == car
                observations, _ = self.cars.reset(options={**options, "reset_mask": mask})
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[Info]]:
        observations, rewards, lost, truncated, info = self.cars.step(self._actions)
        infos: list[Info] = [{"TimeLimit.truncated": each} for each in truncated.tolist()]
        if (ended := lost | truncated).any():
            for car in ended.nonzero()[0].tolist():
                infos[car] |= {name: each[car] for name, each in info.items() if name[0] != "_"}
                infos[car]["terminal_observation"] = observations[car].copy()
            observations, _ = self.cars.reset(options={"reset_mask": ended})
        return observations, rewards.astype(np.float32), ended, infos

    def get_images(self) -> tuple[Array, ...]:
        return self.cars.frames()

    def close(self) -> None:
        self.cars.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.cars, attr_name) for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def env_method(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError("the cars are one environment: use env.unwrapped.cars.")

    set_attr = env_method
