"""What the default settings learn, on seeds that they were not tuned on."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.tools import Row, on_all_cores
from f1_follow_line import evaluate, train
from f1_follow_line.evaluation.metrics import is_good_lap

SEEDS = range(100, 110)
AGENTS = ("qlearning", "dqn")
LONG = {"steps": 80_000}
# Each puts one setting back as the original had it.
DEPARTURES = {
    "reward": {"reward": "original"},
    "look-ahead": {"look_ahead_m": 3.35},
    "mirror": {"mirror": False},
    "settle": {"settle": False},
    "settle, over 80,000 steps": {"settle": False, **LONG},
    "double": {"double": False, "agent": "dqn"},
    "epsilon": {"epsilon_start": 0.99, "epsilon_decay": 0.9986, "agent": "dqn"},
}

Lap = dict[str, Any]


def laps(checkpoint: Path, sim: str, directions: tuple[bool, ...] = (False, True)) -> list[Lap]:
    return [evaluate(checkpoint, sim=sim, reverse=reverse)[0] for reverse in directions]


def _trial(job: tuple[str | None, dict[str, Any], str, tuple[str, ...]]) -> list[Lap]:
    config, given, which, sims = job
    directions = (False, True) if len(sims) == 1 else (False,)
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = next(train(Path(folder), config=config, **given).glob(f"{which}.*"))
        return [lap for sim in sims for lap in laps(checkpoint, sim, directions)]


def _trials(
    given: dict[str, Any], which: str, *sims: str, config: str | None = None
) -> list[list[Lap]]:
    jobs = [(config, {"sim": "twin", **given, "seed": seed}, which, sims) for seed in SEEDS]
    return list(on_all_cores(_trial, jobs))


def _row(what: str, trials: list[list[Lap]], target: int) -> Row:
    def spread(key: str, digits: int) -> str:
        values = [lap[key] for trial in lapped for lap in trial] or [np.nan]
        return "{:.{d}f} ({:.{d}f} to {:.{d}f})".format(
            np.median(values), min(values), max(values), d=digits
        )

    lapped = [trial for trial in trials if all(lap["laps_completed"] for lap in trial)]
    detail = (
        f"{len(lapped)} lap, in {spread('lap_time_s', 1)} s, {spread('mean_deviation_m', 3)} m off"
    )
    return Row(
        what, detail, sum(all(map(is_good_lap, trial)) for trial in trials), target, " seeds"
    )


def in_gazebo() -> Iterator[Row]:
    for agent in (*AGENTS, "ppo"):
        yield _row(
            f"{agent} in Gazebo", _trials({"agent": agent, "sim": "gazebo"}, "best", "gazebo"), 10
        )


def forgetting() -> Iterator[Row]:
    for agent in AGENTS:
        yield _row(
            f"{agent}, last of 80,000 steps", _trials({"agent": agent, **LONG}, "last", "twin"), 9
        )


def transfer() -> Iterator[Row]:
    for agent in (*AGENTS, "ppo"):
        trials = _trials({"agent": agent}, "best", "twin", "gazebo")
        yield _row(f"{agent}, from the twin to Gazebo", [trial[1:] for trial in trials], 10)
        times = np.array([[lap["lap_time_s"] or np.nan for lap in trial] for trial in trials])
        gap = np.abs(times[:, 1] / times[:, 0] - 1).max()
        yield Row(f"{agent}, lap times apart", "largest", 100 * gap, 2, "%", at_most=True)


def departures() -> Iterator[Row]:
    """These have no target: they show what each change is worth."""
    for agent in AGENTS:
        for name, change in {"nothing": {}, **DEPARTURES}.items():
            if change.get("agent", agent) == agent:
                trials = _trials({"agent": agent, **change}, "last", "twin")
                yield _row(f"{agent}, original {name}", trials, 0)
        trials = _trials({"agent": agent}, "best", "twin", config="original")
        yield _row(f"{agent}, --config original", trials, 0)
