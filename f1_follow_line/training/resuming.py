"""Picking a run up from its folder."""

from pathlib import Path
from typing import Any

import numpy as np

from f1_follow_line.agents import AGENTS
from f1_follow_line.errors import CheckpointError, SettingsError
from f1_follow_line.geometry import Array
from f1_follow_line.policies.base import FIXED
from f1_follow_line.policies.loading import SUFFIXES
from f1_follow_line.rewards import REWARDS
from f1_follow_line.settings import Settings
from f1_follow_line.settings.reading import load_settings, with_absolute_paths
from f1_follow_line.system.run_files import SETTINGS
from f1_follow_line.training import run_folder as runs
from f1_follow_line.training.loop import Progress, checkpoint_name

UNCHANGEABLE = (*FIXED, "bins", "network", "hidden_layers", "dueling", "buffer_size")
HARMLESS = ("steps", "gui", "pace", "namespace")  # these do not alter what is learned


def saved_settings(path: Path) -> Settings:
    if not (path / SETTINGS).is_file():
        raise CheckpointError(f"{path}: not a run folder, as it has no {SETTINGS}.")
    return load_settings(path / SETTINGS)


def resumed_settings(path: Path, config: str | None, given: dict[str, Any]) -> Settings:
    """Return the run's settings with the user's changes."""
    saved = saved_settings(path)
    base: dict[str, Any] = {**dict(saved), "gui": False, "pace": None}
    for name, built_in in (("agent", AGENTS), ("reward", REWARDS)):
        if base[name].lower() not in built_in and name not in given:
            raise SettingsError(
                f"{path} was trained with your own {name}. Code runs only when you name it, "
                f"so add --{name} {base[name]}"
            )
    if load_settings(config, base, True, **given).sim != saved.sim:
        # Another simulator gets one car, the named tracks, and a default budget more.
        done = int(runs.load_states(path)[1].get("run.steps", 0))
        base |= {"steps": done + Settings().steps, "num_envs": 1, "generated_tracks": 0}
    settings = with_absolute_paths(load_settings(config, base, True, **given))
    for name in UNCHANGEABLE:
        if getattr(settings, name) != getattr(saved, name):
            raise SettingsError(
                f"{name} cannot change on resuming: {path} has {getattr(saved, name)}."
            )
    if settings.agent.split(":")[-1] != saved.agent.split(":")[-1]:
        raise SettingsError(f"agent cannot change on resuming: {path} has {saved.agent}.")
    return settings


def resume(folder: runs.RunFolder, settings: Settings) -> tuple[Progress, dict[str, Array]]:
    """Return where to go on from, and the agent's state there.

    A repeatable run goes back to its last whole round, to end exactly as if never stopped.
    """
    saved = saved_settings(folder.path)
    same = saved.model_dump(exclude=set(HARMLESS)) == settings.model_dump(exclude=set(HARMLESS))
    whole, latest = runs.load_states(folder.path)
    state = whole if same and settings.sim in ("gazebo", "twin") else latest
    if latest and settings.steps < latest["run.steps"]:
        raise SettingsError(
            f"steps is the run's total, and {folder.path} is past {settings.steps}."
        )
    if state and not same:
        state["run.best_score"] = np.array(-np.inf)  # the old scores are not comparable
    if state and not (same and state is whole):
        folder.save_state(state, whole_round=True)
    (folder.path / runs.CUT_SHORT).unlink(missing_ok=True)
    if not state:
        return Progress(), {}
    progress = Progress.take_from(state)
    for suffix in SUFFIXES:
        best = folder.path / checkpoint_name(progress.best_step, suffix)
        if best.exists():
            folder.write(f"best{suffix}", best.read_bytes())
    return progress, state
