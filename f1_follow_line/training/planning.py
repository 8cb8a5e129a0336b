"""From what the user asked for to a training's settings, with every refusal made at once."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from f1_follow_line.agents import Learner, agent_class
from f1_follow_line.errors import SettingsError
from f1_follow_line.policies.base import FIXED
from f1_follow_line.rewards import REWARDS
from f1_follow_line.settings import AGENTS, Settings, usage
from f1_follow_line.settings.reading import load_settings, with_absolute_paths
from f1_follow_line.sim import for_simulator
from f1_follow_line.training.loop import MIN_ROUND
from f1_follow_line.training.run_folder import load_states, saved_settings

TRAINING_DEFAULTS = {"variation": 1.0}
UNCHANGEABLE = (*FIXED, "bins", "network", "hidden_layers", "dueling", "buffer_size")

Config = str | Path | None


class Plan(NamedTuple):
    settings: Settings
    agent: type[Learner]


def plan_training(config: Config, given: Mapping[str, Any]) -> Plan:
    agent = agent_class(load_settings(config, None, True, **given).agent)
    settings = load_settings(config, {**TRAINING_DEFAULTS, **agent.defaults}, True, **given)
    return _checked(settings, agent, given)


def plan_resumed(path: Path, config: Config, given: Mapping[str, Any]) -> Plan:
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
        done = int(load_states(path)[1].get("run.steps", 0))
        base |= {"steps": done + Settings().steps, "num_envs": 1, "generated_tracks": 0}
    settings = load_settings(config, base, True, **given)
    for name in UNCHANGEABLE:
        if getattr(settings, name) != getattr(saved, name):
            raise SettingsError(
                f"{name} cannot change on resuming: {path} has {getattr(saved, name)}."
            )
    if settings.agent.split(":")[-1] != saved.agent.split(":")[-1]:
        raise SettingsError(f"agent cannot change on resuming: {path} has {saved.agent}.")
    return _checked(settings, agent_class(settings.agent), given)


def _checked(settings: Settings, agent: type[Learner], given: Mapping[str, Any]) -> Plan:
    usage.refuse_ignored("training", usage.ALL - usage.TRAINING, settings, given)
    usage.refuse_ignored(f"agent={settings.agent}", agent.ignores(settings), settings, given)
    agent.check(settings)
    for_simulator(settings, given, settings.num_envs)
    if settings.steps < MIN_ROUND * settings.num_envs:
        raise SettingsError(f"steps must be at least {MIN_ROUND} for each of the num_envs cars.")
    return Plan(with_absolute_paths(settings), agent)
