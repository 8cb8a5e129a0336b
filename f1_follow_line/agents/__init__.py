"""What learns. A built-in agent is a file here, of the name that the `agent` setting lists."""

import importlib

from f1_follow_line.agents.base import Agent, Learner
from f1_follow_line.errors import SettingsError
from f1_follow_line.settings import AGENTS
from f1_follow_line.system.plugins import load_plugin

__all__ = ["Agent", "Learner", "agent_class"]


def agent_class(name: str) -> type[Learner]:
    if name in AGENTS:
        members = vars(importlib.import_module(f"{__name__}.{name}")).items()
        return next(v for k, v in members if k.lower() == name and isinstance(v, type))
    found = load_plugin("agent", name, list(AGENTS))
    if not (isinstance(found, type) and issubclass(found, Learner)):
        raise SettingsError(f"agent {name} must be a subclass of f1_follow_line.agents.Agent.")
    return found
