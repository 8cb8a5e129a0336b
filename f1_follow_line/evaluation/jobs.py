"""Sharing drives among the cores. A job's result does not depend on who drives it, or when."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from f1_follow_line.evaluation.laps import Trace, drive_laps
from f1_follow_line.evaluation.metrics import measure
from f1_follow_line.policies.base import Policy
from f1_follow_line.policies.controller import UNUSED
from f1_follow_line.settings import usage
from f1_follow_line.sim import simulator_kind
from f1_follow_line.sim.fleet import Fleet
from f1_follow_line.system.children import in_workers, work
from f1_follow_line.system.processes import usable_cores
from f1_follow_line.track.selection import load_tracks

POLICYS_OWN = UNUSED - {"retina"} | {"bins"}  # no simulator reads these


class Job(NamedTuple):
    """One policy on one track, from some of its starts at once."""

    policy: Any
    reload: Any  # makes it anew in a worker, as not every policy can be pickled
    track: int
    starts: range
    all_starts: int
    laps: int
    film: Callable[[Policy], Any] | None  # makes what films the first car: see report.video.Film


class Driven(NamedTuple):
    metrics: list[dict[str, Any]]  # for each start
    trace: Trace  # of the first
    video: Path | None


class Garage(ExitStack):
    """Keeps the last job's simulator for the next."""

    _serves: object = None

    def drive(self, job: Job) -> Driven:
        policy = job.policy or job.reload()
        settings, cars = usage.without(POLICYS_OWN, policy.settings), len(job.starts)
        if (settings, cars) != self._serves:
            self.close()
            self._fleet = self.enter_context(
                closing(Fleet(settings, load_tracks(policy.settings), cars))
            )
            self._serves = settings, cars
        track, film = self._fleet.tracks[job.track], job.film and job.film(policy)
        stations_m = np.array(job.starts) * track.length_m / job.all_starts
        traces = drive_laps(
            self._fleet, policy, job.laps, job.track, stations_m, film, job.starts[0]
        )
        metrics = [measure(trace, track, job.laps) for trace in traces]
        return Driven(metrics, traces[0], film.save() if film else None)


def drive_jobs(jobs: Sequence[Job]) -> list[Driven]:
    def is_shared(job: Job) -> bool:
        settings = job.policy.settings
        watched = settings.gui or settings.pace
        return bool(job.reload and simulator_kind(settings).lockstep and not watched)

    shared = [index for index, job in enumerate(jobs) if is_shared(job)]
    # One policy's tracks alone get no workers: a sweep evaluates so on every core at once.
    workers = min(len(usable_cores()), sum(jobs[index].track == 0 for index in shared))
    done: dict[int, Driven] = {}
    with tqdm(total=len(jobs), unit="drive", disable=None, leave=False, delay=1) as bar:
        if workers > 1:
            sent = [jobs[index]._replace(policy=None) for index in shared]
            with closing(in_workers("evaluation.jobs", sent, workers)) as answers:
                for index, driven in answers:
                    done[shared[index]] = driven
                    bar.update()
        with Garage() as garage:
            for index in sorted(set(range(len(jobs))) - done.keys()):
                done[index] = garage.drive(jobs[index])
                bar.update()
    return [done[index] for index in range(len(jobs))]


def main() -> None:
    with Garage() as garage:
        work(garage.drive)
