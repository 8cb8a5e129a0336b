"""Evaluating policies on tracks."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from f1_follow_line.env import FollowLineVectorEnv
from f1_follow_line.evaluation.laps import Trace, drive_laps
from f1_follow_line.evaluation.metrics import measure
from f1_follow_line.evaluation.reference import reference_lap_time_s
from f1_follow_line.policies.base import Policy
from f1_follow_line.settings import NetworkSettings, Settings, TrainingSettings
from f1_follow_line.sim import check_simulator
from f1_follow_line.system.run_files import SETTINGS
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.selection import load_tracks


@dataclass
class Result:
    name: str  # as the user gave it
    policy: Policy
    track: Track
    trace: Trace
    metrics: dict[str, Any]

    @property
    def run_folder(self) -> Path | None:
        """The run that the policy came from, if it was named by that or by a file in it."""
        path = Path(self.name)
        places = [path] if path.is_dir() else path.parents[:2] if path.is_file() else []
        return next((place for place in places if (place / SETTINGS).is_file()), None)


def lap_settings(settings: Settings) -> Settings:
    """Laps take the named tracks, the plain reward, and as many steps as they need."""
    alike = dict(TrainingSettings()) | dict(NetworkSettings())
    alike["seed"] = settings.seed  # the rest would only stop policies from sharing a simulator
    return settings.replace(**alike, episode_steps=10**12, generated_tracks=0, reward="default")


def check(policies: Mapping[str, Policy]) -> None:
    """Refuse now what would otherwise fail after the first policies have driven."""
    each = [lap_settings(policy.settings) for policy in policies.values()]
    for settings in each:
        check_simulator(settings)
    for settings in {(s.track, s.scale): s for s in each}.values():
        load_tracks(settings)


def evaluate(policies: Mapping[str, Policy], laps: int = 1, film: bool = False) -> Iterator[Result]:
    """Drive each policy on each of the tracks in its settings."""
    with ExitStack() as running:
        current = None
        for name, policy in policies.items():
            settings = lap_settings(policy.settings)
            if settings != current:  # otherwise the last policy's simulator serves again
                running.close()
                env = FollowLineVectorEnv(config=settings)
                running.enter_context(closing(env))
                current = settings
            for index, track in enumerate(env.tracks):
                trace = drive_laps(env, policy, laps, index, film)
                metrics = {
                    "policy": name,
                    "sim": settings.sim,
                    "track": track.name,
                    "reverse": trace.reverse,
                    **measure(trace, track, laps),
                    "reference_lap_time_s": reference_lap_time_s(track, settings),
                }
                yield Result(name, policy, track, trace, metrics)
