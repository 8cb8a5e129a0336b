"""Long runs: memory must stay level, and every frame must be its own step's."""

import time
from collections.abc import Iterator
from contextlib import closing

import numpy as np
import psutil

from benchmarks.tools import Row, memory_mb
from f1_follow_line.env import FollowLineVectorEnv
from f1_follow_line.geometry import Array
from f1_follow_line.sim.twin.simulator import Twin
from f1_follow_line.task.starts import Starts

STEPS, EPISODE_STEPS, REAL_TIME_S = 200_000, 99, 600
WARM_UP = 0.1
# A frame from one step ago is off by 0.05 or more in a turn, and a pixel is 0.013.
STALE_OFFSET = 0.025
# The start line's edge can hide half of the line in the row that is read, and shift it as much.
START_LINE_M = 0.25


def _compare(env: FollowLineVectorEnv, poses: Array, offsets: Array) -> tuple[Array, Array]:
    """Return which frames do not match their true pose, and which were read at the start line."""
    track = env.tracks[0]
    stations, reverse = map(np.array, zip(*map(track.bearings, poses), strict=True))
    cars = np.arange(len(poses))
    twin = Twin(env.settings, [track], len(poses))
    twin.reset(Starts(cars, 0 * cars, stations, reverse, poses, cars.astype(np.uint64)))
    read_m = stations + np.where(reverse, -1, 1) * env.settings.distances_m[0]
    at_start = (read_m + START_LINE_M) % track.length_m < 2 * START_LINE_M
    return np.abs(twin.reading.offsets[:, 0] - offsets) > STALE_OFFSET, at_start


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
    wrong, at_start = _compare(env, poses, offsets)
    detail = (
        f"of {np.isfinite(offsets[~at_start]).sum():,}, in {seconds:.0f} s; "
        f"{wrong[at_start].sum()} of the {at_start.sum()} at the start line do not match either"
    )
    yield Row(f"{what}, stale frames", detail, wrong[~at_start].sum(), 0, "", at_most=True)


def lockstep() -> Iterator[Row]:
    return _soak("lockstep", STEPS, sim="gazebo", episode_steps=EPISODE_STEPS)


def real_time() -> Iterator[Row]:
    return _soak("real time", 20 * REAL_TIME_S, sim="realtime", episode_steps=10**6)
