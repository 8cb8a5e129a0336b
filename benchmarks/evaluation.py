"""A leaderboard on one Gazebo and on two, and a robustness study in the twin."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.commands import F1
from benchmarks.tools import Row

CONTROLLERS, STARTS = 30, 32
DELAYS_S = ("0", "0.01", "0.02", "0.03", "0.04", "0.05", "0.075", "0.1")


def _evaluate(cores: int, *words: str) -> tuple[float, list[dict[str, Any]]]:
    """Return the command's seconds from start to exit, and its drives."""
    allowed, began = sorted(os.sched_getaffinity(0))[:cores], time.perf_counter()
    output = subprocess.check_output(
        [*F1, "evaluate", *words, "--json"],
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    return time.perf_counter() - began, json.loads(output)


def study() -> Iterator[Row]:
    words = "--sim", "twin", "--starts", str(STARTS), "--vary", "delay_s", *DELAYS_S
    _evaluate(1, "pid", "--sim", "twin")  # so that Numba's cache is filled
    seconds, drives = _evaluate(2, "qlearning", "dqn", "pid", *words)
    finished = sum(each["ending"] == "finished" for each in drives)
    detail = f"3 policies, 8 values, {STARTS} starts; {finished} of {len(drives)} drives finished"
    yield Row("a robustness study in the twin", detail, seconds, 15, " s", at_most=True)


def leaderboard() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for number in range(CONTROLLERS):
            text = f"def control(view): return {3 + number / 10}, -6 * view.offsets[0]"
            Path(folder, f"student_{number}.py").write_text(text)
        (one_s, alone), (two_s, shared) = (_evaluate(n, folder, "--sim", "gazebo") for n in (1, 2))
    assert [each["lap_times_s"] for each in alone] == [each["lap_times_s"] for each in shared]
    detail = f"{two_s:.0f} s, against {one_s:.0f} s on one, with the same lap times"
    yield Row(f"{CONTROLLERS} controllers on two Gazebos", detail, two_s / one_s, 0.6, at_most=True)
