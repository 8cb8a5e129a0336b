"""Driving a policy round a track, and keeping a trace of it."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from f1_follow_line.env import FollowLineVectorEnv
from f1_follow_line.evaluation.odometer import Odometer
from f1_follow_line.geometry import Array
from f1_follow_line.policies.base import Policy

STALL_S = 10.0  # a car must average STALL_SHARE of its top speed along the track over this long
STALL_SHARE = 0.05
FILM_STEPS = 400


@dataclass
class Trace:
    """One row for the start, and one after each step. A command is the one that led to its row."""

    time_s: Array
    pose: Array
    speed_mps: Array
    offsets: Array
    command: Array
    progress_m: Array
    station_m: Array
    deviation_m: Array  # to the left of the line, as the track runs
    decision_s: Array
    wall_s: Array
    reverse: bool
    ending: str
    frames: list[Array]  # RGB, for the first rows


def drive_laps(
    env: FollowLineVectorEnv, policy: Policy, laps: int, track: int = 0, film: bool = False
) -> Trace:
    """Drive one car from rest at the start line until it has done its laps or cannot go on."""
    settings, line = env.settings, env.tracks[track]
    start = {"track": track, "station_m": 0.0, "reverse": settings.reverse}
    observation, info = env.reset(seed=settings.seed, options=start)
    policy.reset()
    # Another robot cannot be put on the start line: it goes from where it stands.
    known = settings.sim != "ros"
    odometer = Odometer(line, info["pose"][0], *((settings.reverse, 0.0) if known else ()))
    top_mps = min(settings.top_speed_mps * settings.scale, settings.max_speed or np.inf)
    rows, began = [], time.perf_counter()
    frames: list[Array] = []
    command, decision_s, lost = np.zeros(2), np.nan, False
    milestone_m = milestone_s = 0.0
    ending = ""
    while True:
        now_s, pose = info["time_s"][0], info["pose"][0]
        odometer.update(pose)
        sensed = now_s, pose, info["speed_mps"][0], info["offsets"][0], command
        place = odometer.progress_m, odometer.station_m, odometer.deviation_m
        rows.append((*sensed, *place, decision_s, time.perf_counter() - began))
        if film and len(frames) < FILM_STEPS:
            frames.append(env.simulator.frame(0))
        if odometer.progress_m > milestone_m + STALL_SHARE * top_mps * STALL_S:
            milestone_m, milestone_s = odometer.progress_m, now_s

        if abs(odometer.deviation_m) > settings.road_width_m * settings.scale / 2:
            ending = "left the road"
        elif odometer.progress_m >= laps * line.length_m:
            ending = "finished"
        elif lost:
            ending = "lost the line"
        elif now_s > milestone_s + STALL_S:
            ending = "made no progress"
        if ending:
            columns: list[Any] = [np.array(column) for column in zip(*rows, strict=True)]
            return Trace(*columns, odometer.reverse, ending, frames)  # type: ignore[call-arg]

        before = time.perf_counter()
        action = policy.act(observation)
        decision_s = time.perf_counter() - before
        command = env.commands(action)[0]
        observation, _, (lost,), _, info = env.step(action)
