"""The Gymnasium environments, over any simulator."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from f1_follow_line.errors import SettingsError
from f1_follow_line.geometry import Array
from f1_follow_line.rewards import CAMERA_ONLY, Step, load_reward
from f1_follow_line.settings import Settings
from f1_follow_line.settings.reading import load_settings
from f1_follow_line.sim import make_simulator
from f1_follow_line.system import seeding
from f1_follow_line.task import observations as task
from f1_follow_line.task.actions import Actions
from f1_follow_line.task.progress import TrueLine
from f1_follow_line.task.starts import Grid, Starts
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.selection import load_tracks

Info = dict[str, Any]
ON_THE_LINE = {"track": 0, "station_m": 0.0, "reverse": False}  # reset's options


class FollowLineVectorEnv(VectorEnv):
    """Many cars, each as in `FollowLineEnv`.

    The step after a car's episode ends ignores its action and starts the next episode.
    `reset(seed=s)` gives car i the episodes that a single environment has with seed s + i.
    """

    metadata = {  # noqa: RUF012
        "render_modes": ["rgb_array"],
        "render_fps": 20,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        config: str | Path | Settings | None = None,
        tracks: Sequence[Track] | None = None,
        **given: Any,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise SettingsError(f"render_mode is {render_mode!r}: use 'rgb_array', or gui=True.")
        if "max_episode_steps" in given:  # Gymnasium's name for it
            given["episode_steps"] = given.pop("max_episode_steps")
        sources = (None, dict(config)) if isinstance(config, Settings) else (config,)
        self.settings = settings = load_settings(*sources, num_envs=num_envs, **given)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.metadata = {**self.metadata, "render_fps": settings.rate_hz}
        self.single_observation_space, self.single_action_space = _spaces(settings)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

        self.tracks = tracks or load_tracks(settings)
        self.commands = Actions(settings)
        self._reward = load_reward(settings.reward)
        self._observer = task.Observer(settings, num_envs)
        self._grid = Grid(settings, self.tracks)
        self._keys: Array | None = None
        self._ended: Array = np.zeros(num_envs, bool)
        self._steps = np.zeros(num_envs, np.int64)
        self._everyone = np.ones(num_envs, bool)
        self._true_line = TrueLine(self._grid.track_set, num_envs)
        self._follows = settings.retina or self._reward not in CAMERA_ONLY
        self._on_track: tuple[Array, Array] = (np.full(num_envs, np.nan),) * 2
        self._time_s: Array = np.zeros(num_envs)
        self._due_s = 0.0
        self.simulator = make_simulator(settings, self.tracks, num_envs)

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: Info | None = None
    ) -> tuple[Array, Info]:
        """`options` may give `station_m`, `track` or `reverse`, to start exactly on the line."""
        cars = np.arange(self.num_envs)
        if seed is None and self._keys is None:
            seed = int(self.np_random.integers(2**62))
        if seed is not None:
            seeds = np.array(seed, np.uint64)
            if not seeds.ndim:
                super().reset(seed=int(seeds))
                seeds = seeds + cars.astype(np.uint64)
            self._keys = seeds.reshape(self.num_envs)
        keys = self._next_keys(cars)
        if options and options.keys() & ON_THE_LINE:
            where = (options.get(name, default) for name, default in ON_THE_LINE.items())
            self._start(self._grid.place(cars, keys, *where))
        else:
            self._start(self._grid.draw(cars, keys))
        self._ended[:] = False
        observation, _, _ = self._observe()
        return observation, self._info()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        if self._keys is None:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        actions = self._checked(actions)
        commands = self.commands(actions)
        restarting = self._ended.nonzero()[0]
        self.simulator.step(commands, ~self._ended)
        self._steps += 1
        if len(restarting):
            self._start(self._grid.draw(restarting, self._next_keys(restarting)))

        observation, offsets, lost = self._observe()
        info = self._info()
        lost[restarting] = False
        motion = info["speed_mps"], info["pose"], *self._on_track
        step = Step(offsets, actions, commands, *motion, lost, self.settings)
        reward = self._reward(step)
        reward[restarting] = 0
        truncated = (self._steps >= self.settings.episode_steps) & ~lost
        self._ended = lost | truncated
        if self.settings.pace:
            self._keep_pace(self.settings.period_s / self.settings.pace)
        return observation, reward, lost, truncated, info

    def _checked(self, actions: Any) -> Array:
        actions = np.asarray(actions)
        if actions.shape == self.action_space.shape:
            if self.settings.continuous and np.isfinite(actions).all():
                return actions
            whole = actions.dtype.kind in "iu"
            if whole and actions.min() >= 0 and actions.max() < len(self.settings.actions):
                return actions
        raise ValueError(f"each car's action must be in {self.single_action_space}: got {actions}.")

    def _next_keys(self, cars: Array) -> Array:
        assert self._keys is not None
        self._keys[cars] = keys = seeding.mix(self._keys[cars])
        return keys

    def _start(self, starts: Starts) -> None:
        self.simulator.reset(starts)
        self._observer.reset(starts.cars)
        self._steps[starts.cars] = 0
        if self.settings.sim == "ros":  # another robot starts from where it stands
            pose = self.simulator.reading.pose[0]
            station_m, reverse = self.tracks[starts.track[0]].bearings(pose)
            starts = starts._replace(station_m=np.array([station_m]), reverse=np.array([reverse]))
        self._true_line.reset(starts)

    def _observe(self) -> tuple[Array, Array, Array]:
        """Return the observation, the offsets behind it, and which cars have lost the line."""
        reading, settings = self.simulator.reading, self.settings
        if self._follows:
            self._on_track = self._true_line.follow(reading.pose)
        self._offsets = reading.offsets
        if settings.retina:
            self._offsets = self._true_line.offsets(reading.pose, settings.distances_m)
        elapsed_s, self._time_s = reading.time_s - self._time_s, reading.time_s.copy()
        observation, lost = self._observer(
            self._offsets, reading.speed_mps, reading.turn_radps, elapsed_s
        )
        offsets = observation[:, : len(settings.look_ahead_m)]
        if settings.retina:
            observation = np.array([task.retina(frame) for frame in self.frames()])
        return observation, offsets, lost

    def _info(self) -> Info:
        reading = self.simulator.reading._replace(offsets=self._offsets)
        info = {}
        for name, values in zip(reading._fields, reading, strict=True):
            info[name], info[f"_{name}"] = values.copy(), self._everyone
        return info

    def _keep_pace(self, interval_s: float) -> None:
        now = time.monotonic()
        self._due_s = max(self._due_s + interval_s, now)
        time.sleep(self._due_s - now)

    def frames(self) -> tuple[Array, ...]:
        return tuple(self.simulator.frame(car) for car in range(self.num_envs))

    def render(self) -> tuple[Array, ...] | None:
        return self.frames() if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        if hasattr(self, "simulator"):
            self.simulator.close()


class FollowLineEnv(gymnasium.Env):
    """An F1 car follows a line that it sees through its camera, deciding 20 times a second.

    Actions: 0 is (3 m/s, straight on), 1 is (2 m/s, 1 rad/s left), 2 is (2 m/s, 1 rad/s right).
    Observation: how far right of the car the line lies 1 m ahead, over that distance, in [-1, 1].
    Reward: for speed and for centring, at most 1 a step; -10 for losing the line.
    Start: at rest, anywhere on the track, either way round, up to 0.15 m and 0.15 rad off.
    End: terminated when the line is lost, truncated after 200 steps.
    Info: the true `pose`, `speed_mps`, `turn_radps`, `time_s` and the raw `offsets`, NaN if unseen.

    `config` is a preset or a YAML file, and any setting can be given by name.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **given: Any) -> None:
        self.cars = FollowLineVectorEnv(1, render_mode, **given)
        self.settings, self.render_mode = self.cars.settings, render_mode
        self.metadata = {**self.metadata, "render_fps": self.settings.rate_hz}
        self.observation_space = self.cars.single_observation_space
        self.action_space = self.cars.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        observation, info = self.cars.reset(seed=seed, options=options)
        return observation[0], _first(info)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        observation, reward, lost, truncated, info = self.cars.step(np.asarray(action)[None])
        return observation[0], float(reward[0]), bool(lost[0]), bool(truncated[0]), _first(info)

    def render(self) -> Any:
        return self.cars.frames()[0] if self.render_mode else None

    def close(self) -> None:
        self.cars.close()


def _first(info: Info) -> Info:
    return {name: values[0] for name, values in info.items() if name[0] != "_"}


def _spaces(settings: Settings) -> tuple[spaces.Box, spaces.Space[Any]]:
    seen = (
        spaces.Box(0, 255, task.RETINA_SHAPE, np.uint8)
        if settings.retina
        else spaces.Box(-1, 1, (task.observation_size(settings),), np.float32)
    )
    if settings.continuous:
        return seen, spaces.Box(-1, 1, (2,), np.float32)
    return seen, spaces.Discrete(len(settings.actions))
