"""The racing policy beside the minimum time and the racing PID, and what it survives.

F1_RACER may name another policy than `race`, and F1_TRACKS a folder of imported tracks to add.
"""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.tools import Row
from f1_follow_line import evaluate, load_policy
from f1_follow_line.env import FollowLineVectorEnv
from f1_follow_line.sim.car import Dynamics
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.generator import generate_track
from f1_follow_line.track.library import load_track, shipped_tracks

RACER, LAPS = os.environ.get("F1_RACER", "race"), 2
AT_ONCE = Dynamics(0.01, 100, 100, 0.01, 100, 100)


def rows() -> Iterator[Row]:
    """Lap times are of flying laps in Gazebo."""
    added = Path(os.environ["F1_TRACKS"]).glob("*.csv") if "F1_TRACKS" in os.environ else ()
    tracks = [*shipped_tracks(), *sorted(map(str, added))]
    results = evaluate(RACER, "race_pid", sim="gazebo", track=tracks, laps=LAPS)
    ours, theirs = ([r for r in results if r["policy"] == name] for name in (RACER, "race_pid"))
    gaps = []
    for race, pid in zip(ours, theirs, strict=True):
        lap_s, pid_s = (np.mean(each["lap_times_s"][1:] or np.inf) for each in (race, pid))
        name, least_s = race["track"], race["minimum_lap_time_s"]
        gaps.append(100 * (lap_s / least_s - 1))
        detail = f"{lap_s:.2f} and {least_s:.2f} s"
        yield Row(f"{name}, over the minimum", detail, gaps[-1], 4, "%", at_most=True)
        yield Row(f"{name}, over the PID", f"{pid_s:.2f} s", lap_s / pid_s, 1, at_most=True)
        yield Row(
            f"{name}, from the line", race["ending"], race["max_deviation_m"], 0.7, " m", True
        )
    yield Row("over the minimum", "on average", float(np.mean(gaps)), 2, "%", at_most=True)


@threadpool_limits.wrap(1)  # BLAS's threads only spin on a network this small
def _losses(what: str, tracks: Sequence[Track], km: float, **given: Any) -> Row:
    policy = load_policy(RACER, sim="twin")
    near_the_line = {"start_error_m": 0.1, "start_error_rad": 0.05, "episode_steps": 2000}
    settings = policy.settings.replace(**near_the_line, **given)
    env = FollowLineVectorEnv(256, config=settings, tracks=tracks)
    observation, lost, driven_km = env.reset(seed=0)[0], 0, 0.0
    while driven_km < km:
        observation, _, losing, _, info = env.step(policy.act(observation))
        lost += int(losing.sum())
        driven_km += info["speed_mps"].sum() * settings.period_s / 1000
    detail = f"{lost} in {driven_km:,.0f} km of the twin"
    return Row(f"lines lost, {what}", detail, 1000 * lost / driven_km, 1, " in 1,000 km", True)


def hazards() -> Iterator[Row]:
    shipped = list(map(load_track, shipped_tracks()))
    sharp = [generate_track(seed, 300, 0.9, corner_m=1.2) for seed in range(100, 110)]
    yield _losses("with the varying car", shipped, 5000, variation=1)
    yield _losses(f"in corners down to {min(t.min_radius_m for t in sharp):.1f} m", sharp, 1000)
    yield _losses("with 0.1 s of delay", shipped, 1000, delay_s=0.1)
    yield _losses("with every hazard in a third of the episodes", shipped, 1000, hazards=0.33)
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "at_once.json")).write_text(json.dumps(AT_ONCE._asdict()))
        yield _losses("with a car that answers at once", shipped, 1000, dynamics=file)
