"""Long runs: memory must stay level, and every frame must be its own step's."""

import time
from collections.abc import Iterator
from contextlib import closing

import numpy as np
import psutil

from benchmarks.tools import Row, memory_mb
from f1_follow_line.env import FollowLineVectorEnv
from f1_follow_line.sim.base import Starts
from f1_follow_line.sim.twin import Twin
from f1_follow_line.track.centre_line import Track

STEPS, EPISODE_STEPS, REAL_TIME_S = 200_000, 99, 600
WARM_UP = 0.1
# A frame from one step ago is off by 0.05 or more in a turn, and a pixel is 0.013.
STALE_OFFSET = 0.025


def _stale(env: FollowLineVectorEnv, track: Track, poses: np.ndarray, offsets: np.ndarray) -> int:
    """Count the frames whose offset is not the one that geometry gives for their true pose."""
    stations, reverse = map(np.array, zip(*map(track.bearings, poses), strict=True))
    cars = np.arange(len(poses))
    twin = Twin(env.settings, [track], len(poses))
    twin.reset(Starts(cars, 0 * cars, stations, reverse, poses, cars.astype(np.uint64)))
    return int((np.abs(twin.reading.offsets[:, 0] - offsets) > STALE_OFFSET).sum())


def _soak(what: str, steps: int, **given: object) -> Iterator[Row]:
    def everything_mb() -> float:
        return memory_mb([psutil.Process(), *psutil.Process().children(recursive=True)])

    poses, offsets = np.ones((steps, 3)), np.ones(steps)
    resets, rng = 0, np.random.default_rng(0)
    with closing(FollowLineVectorEnv(**given)) as env:
        observation, _ = env.reset(seed=0)
        began = time.monotonic()
        for step in range(steps):
            offset = observation[:, 0] + rng.uniform(-0.1, 0.1)  # weave, so that frames differ
            observation, _, lost, truncated, info = env.step((offset < -0.06) + 2 * (offset > 0.06))
            poses[step], offsets[step] = info["pose"][0], info["offsets"][0, 0]
            resets += int(lost[0] or truncated[0])
            if step == int(WARM_UP * steps):
                warm_mb = everything_mb()
        seconds, last_mb = time.monotonic() - began, everything_mb()
    detail = f"{warm_mb:.0f} to {last_mb:.0f} MB over {steps:,} steps and {resets:,} resets"
    yield Row(f"{what}, memory growth", detail, 100 * (last_mb / warm_mb - 1), 5, "%", at_most=True)
    detail = f"{np.isfinite(offsets).sum():,} checked, in {seconds:.0f} s"
    yield Row(
        f"{what}, stale frames", detail, _stale(env, env.tracks[0], poses, offsets), 0, "", True
    )


def lockstep() -> Iterator[Row]:
    return _soak("lockstep", STEPS, sim="gazebo", episode_steps=EPISODE_STEPS)


def real_time() -> Iterator[Row]:
    return _soak("real time", 20 * REAL_TIME_S, sim="realtime", episode_steps=10**6)
