"""`f1 train`, and the trainer node's work."""

import logging
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from f1_follow_line.errors import SettingsError
from f1_follow_line.settings import Settings
from f1_follow_line.settings.reading import load_settings, with_absolute_paths
from f1_follow_line.system.run_files import new_folder, require_unused

if TYPE_CHECKING:
    from f1_follow_line.training.session import Watch

TRAINING_DEFAULTS = {"variation": 1.0}
log = logging.getLogger(__name__)


def training_settings(config: str | None, given: dict[str, Any]) -> Settings:
    return with_absolute_paths(load_settings(config, TRAINING_DEFAULTS, True, **given))


def train(
    config: str | None,
    given: dict[str, Any],
    out: Path | None = None,
    resume: Path | None = None,
    watch: "Watch | None" = None,
) -> Path:
    """Train one run, and return its folder."""
    if resume:
        from f1_follow_line.training.resuming import resumed_settings

        if out and out.resolve() != resume.resolve():
            raise SettingsError("a resumed run stays in its folder. Copy the folder to branch off.")
        settings, path = resumed_settings(resume, config, given), resume
    else:
        settings = training_settings(config, given)
        path = out or new_folder(settings.agent.split(":")[-1].lower())

    from f1_follow_line.training.session import run_training

    began = time.monotonic()
    progress = run_training(settings, path, bool(resume), watch)
    log.info(
        "Done in %.0f s. The best policy is from step %d: f1 evaluate %s",
        *(time.monotonic() - began, progress.best_step, path),
    )
    return path


def train_seeds(
    config: str | None, given: dict[str, Any], seeds: list[str], out: Path | None
) -> None:
    each = [training_settings(config, {**given, "seed": seed}) for seed in seeds]
    parent = out or new_folder(each[0].agent.split(":")[-1].lower())
    folders = {settings.seed: parent / f"seed_{settings.seed}" for settings in each}
    if len(folders) < len(seeds):
        raise SettingsError("seed: a seed is given twice.")
    for folder in folders.values():
        require_unused(folder)
    for seed, folder in folders.items():
        train(config, {**given, "seed": seed}, folder)
