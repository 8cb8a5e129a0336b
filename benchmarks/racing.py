"""The racing policy in Gazebo, beside the racing PID, on tracks that neither was tuned on."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.tools import Row, on_all_cores
from f1_follow_line.evaluation.results import evaluate
from f1_follow_line.policies.loading import load_policy
from f1_follow_line.track.library import shipped_tracks

LAPS = 10
PID_LAPS = 2


def _drive(job: tuple[str, str, int]) -> dict[str, Any]:
    name, track, laps = job
    (result,) = evaluate({name: load_policy(name, sim="gazebo", track=track)}, laps)
    flying = result.metrics["lap_times_s"][1:] or [float("inf")]
    return result.metrics | {"flying_s": sum(flying) / len(flying)}


def rows() -> Iterator[Row]:
    """F1_TRACKS may name a folder of imported tracks to add. Lap times are of flying laps."""
    imported = (
        sorted(Path(os.environ["F1_TRACKS"]).glob("*.csv")) if "F1_TRACKS" in os.environ else []
    )
    tracks = [*shipped_tracks(), *map(str, imported)]
    drivers = ("race", LAPS), ("race_pid", PID_LAPS)
    results = on_all_cores(
        _drive, [(name, track, laps) for track in tracks for name, laps in drivers]
    )
    for race, pid in zip(results, results, strict=True):
        name, lap_s, reference_s = race["track"], race["flying_s"], race["reference_lap_time_s"]
        detail = f"{race['mean_speed_mps']:.1f} m/s, at most {race['max_deviation_m']:.2f} m off"
        yield Row(f"{name}", detail, race["laps_completed"], LAPS, " laps")
        detail = f"{lap_s:.2f} and {reference_s:.2f} s"
        yield Row(
            f"{name}, time over the reference's", detail, lap_s / reference_s, 1.15, at_most=True
        )
        detail = f"{pid['flying_s']:.2f} s, {pid['laps_completed']} of {PID_LAPS} laps"
        yield Row(f"{name}, time over the PID's", detail, lap_s / pid["flying_s"], 1, at_most=True)
