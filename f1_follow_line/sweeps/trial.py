"""One trial of a sweep: a training and its laps, on a machine that has none of the user's files."""

import hashlib
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from f1_follow_line.evaluation.metrics import is_good_lap
from f1_follow_line.policies.loading import find_checkpoint
from f1_follow_line.report.api import evaluate
from f1_follow_line.settings import Settings
from f1_follow_line.settings.reading import dump_settings
from f1_follow_line.system.run_files import CHECKS, SETTINGS, read_table
from f1_follow_line.track.library import shipped_tracks
from f1_follow_line.training.api import train
from f1_follow_line.training.loop import checkpoint_name

Metrics = Mapping[str, Any]


@dataclass(frozen=True)
class Trial:
    settings: Settings  # its paths are keys of `files`
    tracks: tuple[str, ...]
    laps: int
    files: Mapping[str, bytes]

    @cached_property
    def name(self) -> str:
        """Depends on all that decides the result, so a changed sweep never reuses a wrong one."""
        described = f"{self.settings.model_dump_json()} {self.tracks} {self.laps}"
        return hashlib.sha256(described.encode()).hexdigest()[:16]


def packed(settings: Settings, tracks: Sequence[str], laps: int) -> Trial:
    """Return a trial that carries the user's track, reward, agent and dynamics files with it."""
    files = {}

    def file(path: str) -> str:
        content = Path(path).expanduser().read_bytes()
        name = f"{hashlib.sha256(content).hexdigest()[:16]}/{Path(path).name}"
        files[name] = content
        return name

    def track(name: str) -> str:
        return name if name in shipped_tracks() else file(name)

    def code(name: str) -> str:
        path, _, attribute = name.rpartition(":")
        return f"{file(path)}:{attribute}" if path else name

    portable = settings.replace(
        track=[track(name) for name in settings.track],
        reward=code(settings.reward),
        agent=code(settings.agent),
        dynamics=settings.dynamics and file(settings.dynamics),
    )
    return Trial(portable, tuple(map(track, tracks)), laps, files)


def run_trial(trial: Trial) -> dict[str, Any]:
    """Train in a scratch folder, and return the measurements with the best checkpoint."""
    with tempfile.TemporaryDirectory(prefix="f1_trial_") as scratch, chdir(scratch):
        for name, content in trial.files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(content)
        Path(SETTINGS).write_text(dump_settings(trial.settings), "utf-8")
        return _judge(trial, train("run", SETTINGS))


def _judge(trial: Trial, run: Path) -> dict[str, Any]:
    # Every trial is judged on the same car and the same noise, as `f1 evaluate` would.
    config, best = run / SETTINGS, find_checkpoint(run)

    def drive(checkpoint: Path, tracks: Sequence[str], laps: int) -> list[dict[str, Any]]:
        return evaluate(checkpoint, config=config, laps=laps, track=tracks, variation=0, seed=0)

    @cache
    def lap_at(step: int) -> Metrics:
        return drive(run / checkpoint_name(step, best.suffix), trial.tracks[:1], 1)[0]

    steps = read_table(run / CHECKS)["step"].astype(int).tolist()
    return {
        "tracks": drive(best, trial.tracks, trial.laps),
        "first_lap_steps": first_lap_steps(steps, lap_at),
        "forgot": forgot(steps, lap_at),
        "suffix": best.suffix,
        "policy": best.read_bytes(),
    }


def first_lap_steps(steps: Sequence[int], lap_at: Callable[[int], Metrics]) -> int | None:
    return next((step for step in steps if lap_at(step)["ending"] == "finished"), None)


def forgot(steps: Sequence[int], lap_at: Callable[[int], Metrics]) -> bool:
    """Say whether an earlier checkpoint drove a good lap and the last does not."""
    return not is_good_lap(lap_at(steps[-1])) and any(is_good_lap(lap_at(s)) for s in steps[:-1])
