"""`f1 sweep`."""

import logging
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from f1_follow_line.errors import F1Error, SettingsError
from f1_follow_line.policies.loading import SUFFIXES
from f1_follow_line.rewards import load_reward
from f1_follow_line.settings import Settings
from f1_follow_line.settings.reading import dump_settings
from f1_follow_line.sim import simulator_kind
from f1_follow_line.sim.car import fitted_dynamics
from f1_follow_line.sweeps import ranking as sweep_ranking
from f1_follow_line.sweeps.file import Sweep, read_sweep
from f1_follow_line.sweeps.ranking import Candidate
from f1_follow_line.sweeps.runner import TRIALS, check_ray, run_trials, saved_record
from f1_follow_line.sweeps.trial import packed
from f1_follow_line.system.run_files import new_folder, require_unused
from f1_follow_line.track.library import load_track
from f1_follow_line.training.planning import plan_training
from f1_follow_line.training.run_folder import RunFolder

log = logging.getLogger(__name__)


def sweep(file: Path, out: Path | None, address: str | None) -> None:
    plan = read_sweep(file)
    try:
        candidates = plan_candidates(plan)
    except F1Error as error:
        raise SettingsError(f"{file}: {error}") from None
    check_ray(address)
    out = out or new_folder("sweep")
    if not (out / TRIALS).is_dir():
        require_unused(out)
    with RunFolder(out) as folder:
        (out / TRIALS).mkdir(exist_ok=True)
        try:
            _run_missing(candidates, out, address)
        except KeyboardInterrupt:
            log.info("Stopped. To go on, run the same command with --out %s", out)
            raise
        _conclude(sweep_ranking.ranked(candidates, plan.rank_by), plan.rank_by, folder)


def plan_candidates(plan: Sweep) -> list[Candidate]:
    """Return every combination's trials, having refused any that could not start."""
    check_track = cache(load_track)

    def checked(choices: dict[str, Any]) -> Settings:
        settings = plan_training(plan.config, plan.settings | choices).settings
        if not simulator_kind(settings).lockstep or settings.gui:
            raise SettingsError("a sweep runs with sim twin or gazebo, and with no gui.")
        load_reward(settings.reward)
        fitted_dynamics(settings.dynamics)
        for name in (*settings.track, *plan.tracks):
            check_track(name)
        return settings

    for choices in plan.extremes():
        checked(choices)
    # A range of whole numbers can give the same settings twice.
    each = list(dict.fromkeys(map(checked, plan.combinations())))
    tracks = plan.tracks or tuple(dict.fromkeys(name for one in each for name in one.track))
    return [
        Candidate(
            settings,
            [*plan.grid, *plan.ranges],
            [packed(settings.replace(seed=seed), tracks, plan.laps) for seed in plan.seeds],
        )
        for settings in each
    ]


def _run_missing(candidates: list[Candidate], out: Path, address: str | None) -> None:
    """Give every candidate its records. A trial that failed before is tried again."""
    labels = {trial.name: each.label for each in candidates for trial in each.trials}
    trials = {trial.name: trial for each in candidates for trial in each.trials}
    saved = {name: saved_record(out, trial) for name, trial in trials.items()}
    records = {name: record for name, record in saved.items() if record and "error" not in record}
    sims = ", ".join(sorted({str(each.settings.sim) for each in candidates}))
    log.info("sim=%s: sweeping %d trials into %s, %d done", sims, len(trials), out, len(records))
    if missing := [trial for name, trial in trials.items() if name not in records]:
        with closing(run_trials(missing, out, address)) as running:
            for trial, record in running:
                records[trial.name] = record
                log.info(
                    "%d of %d: %s, seed %d: %s",
                    *(len(records), len(trials), labels[trial.name], trial.settings.seed),
                    f"FAILED: {record['error']}"
                    if "error" in record
                    else ", ".join(lap["ending"] for lap in record["tracks"]),
                )
    for each in candidates:
        each.records = [records[trial.name] for trial in each.trials]


def _conclude(ranking: list[Candidate], key: str, folder: RunFolder) -> None:
    out = folder.path
    print(sweep_ranking.as_text(ranking))
    folder.write("ranking.csv", sweep_ranking.ranking_csv(ranking))
    folder.write("trials.csv", sweep_ranking.trials_csv(ranking))
    folder.write("ranking.png", sweep_ranking.ranking_plot(ranking))
    for name in ("best_settings.yaml", *(f"best{suffix}" for suffix in SUFFIXES)):
        (out / name).unlink(missing_ok=True)
    if not (best := sweep_ranking.best_trial(ranking, key)):
        raise F1Error(f"every trial failed. The errors are in {out / TRIALS}.")
    candidate, trial, record = best
    suffix, seed = record["suffix"], trial.settings.seed
    folder.write(f"best{suffix}", (out / TRIALS / f"{trial.name}{suffix}").read_bytes())
    folder.write(
        "best_settings.yaml", dump_settings(candidate.settings.replace(seed=seed)).encode()
    )
    log.info("The best policy is from %s, seed %d: f1 evaluate %s", candidate.label, seed, out)
