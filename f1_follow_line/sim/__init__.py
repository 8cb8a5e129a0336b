"""The simulators. Each is a folder, whose `KIND` says what it can do without loading it."""

import importlib
import os
import pkgutil
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from f1_follow_line.errors import SettingsError, SimulatorError
from f1_follow_line.perception.camera import Camera
from f1_follow_line.settings import Settings, usage
from f1_follow_line.sim.base import Simulator, SimulatorKind
from f1_follow_line.task.observations import observation_for
from f1_follow_line.track.centre_line import Track


@cache
def simulator_kinds() -> dict[str, SimulatorKind]:
    folders = (each.name for each in pkgutil.iter_modules(__path__) if each.ispkg)
    return {name: importlib.import_module(f"{__name__}.{name}").KIND for name in folders}


def simulator_kind(settings: Settings) -> SimulatorKind:
    if settings.sim not in (kinds := simulator_kinds()):
        raise SettingsError(f"unknown sim {settings.sim}. Use {', '.join(kinds)}.")
    return kinds[settings.sim]


def for_simulator(settings: Settings, given: Mapping[str, Any], cars: int = 1) -> Settings:
    """Return the settings less those that their simulator ignores, which `given` must not name.

    Refuse too, before anything slow starts, a simulator that is missing or cannot do this.
    """
    kind, who = simulator_kind(settings), f"sim={settings.sim}"
    ignored = usage.OF_SIMULATORS - kind.honours
    usage.refuse_ignored(who, ignored, settings, given)
    settings = usage.without(ignored, settings)
    if not observation_for(settings).reads_motion:
        usage.refuse_ignored("the retina", {"observe_speed", "observe_turn"}, settings, given)
    for library in kind.needs:
        if not library.is_installed():
            raise SimulatorError(f"{who} needs {library.missing}")
    if kind.max_cars and cars > kind.max_cars:
        raise SettingsError(f"num_envs is {cars}, and {who} takes up to {kind.max_cars}.")
    if not observation_for(settings).reads_picture:
        usage.refuse_ignored("a task without retina", {"retina_size"}, settings, given)
    if settings.gui and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise SettingsError("gui needs a display, and DISPLAY is not set.")
    if kind.can_be_placed:  # another robot's camera is known only from its frames
        for distance_m in settings.distances_m:
            Camera.from_settings(settings).row(distance_m)
    return settings


def make_simulator(settings: Settings, tracks: Sequence[Track], cars: int) -> Simulator:
    return pkgutil.resolve_name(simulator_kind(settings).maker)(settings, tracks, cars)
