"""Evaluating policies on tracks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

from f1_follow_line.errors import SettingsError
from f1_follow_line.evaluation.laps import Trace, drive_laps
from f1_follow_line.evaluation.metrics import measure
from f1_follow_line.evaluation.reference import reference_lap_time_s
from f1_follow_line.policies.base import Policy
from f1_follow_line.policies.loading import Source, load_policy
from f1_follow_line.settings import usage
from f1_follow_line.sim import for_simulator
from f1_follow_line.sim.fleet import Fleet
from f1_follow_line.system.run_files import SETTINGS
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.selection import load_tracks

POLICYS_OWN = usage.names("actions continuous observe_speed observe_turn retina retina_size bins")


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


def entrants(
    sources: Sequence[Source], config: str | Path | None, given: Mapping[str, Any]
) -> dict[str, Policy]:
    """Return the policies by name, having refused any that could not be driven."""
    if not sources:
        raise SettingsError("give at least one policy to evaluate.")
    named: dict[str, Policy] = {}
    for source in chain.from_iterable(map(_expanded, sources)):
        policy = load_policy(source, config, **given)
        settings = usage.without(usage.ALL - usage.EVALUATION - {"bins"}, policy.settings)
        name = str(source) if isinstance(source, str | Path) else _free_name(source, named)
        named[name] = policy.with_settings(for_simulator(settings, given))
    for settings in {
        (p.settings.track, p.settings.scale): p.settings for p in named.values()
    }.values():
        load_tracks(settings)
    return named


def _expanded(source: Source) -> list[Source]:
    """The parent folder of several seeds stands for all of them."""
    seeds = Path(source).glob(f"seed_*/{SETTINGS}") if isinstance(source, str | Path) else ()
    return [file.parent for file in sorted(seeds)] or [source]


def _free_name(source: object, taken: Collection[str]) -> str:
    name = getattr(source, "__name__", type(source).__name__)
    tries = (f"{name} ({n})" if n > 1 else name for n in count(1))
    return next(each for each in tries if each not in taken)


def drive_all(
    policies: Mapping[str, Policy], laps: int = 1, film: bool = False
) -> Iterator[Result]:
    """Drive each policy on each of the tracks in its settings."""
    with ExitStack() as running:
        current = None
        for name, policy in policies.items():
            settings = usage.without(POLICYS_OWN, policy.settings)
            if settings != current:  # otherwise the last policy's simulator serves again
                running.close()
                fleet = running.enter_context(closing(Fleet(settings, load_tracks(settings))))
                current = settings
            for index, track in enumerate(fleet.tracks):
                (trace,) = drive_laps(fleet, policy, laps, index, film=film)
                metrics = {
                    "policy": name,
                    "sim": settings.sim,
                    "track": track.name,
                    "reverse": trace.reverse,
                    **measure(trace, track, laps),
                    "reference_lap_time_s": reference_lap_time_s(track, policy.settings),
                }
                yield Result(name, policy, track, trace, metrics)
