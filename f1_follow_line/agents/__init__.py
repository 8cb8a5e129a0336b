"""What learns. Agents are named by import strings, so TensorFlow loads only when it is used."""

import os
import pkgutil

from f1_follow_line.agents.base import Agent
from f1_follow_line.errors import SettingsError
from f1_follow_line.policies.table import table_shape
from f1_follow_line.settings import Settings
from f1_follow_line.system.plugins import load_plugin

AGENTS = {
    "qlearning": "f1_follow_line.agents.qlearning:QLearning",
    "dqn": "f1_follow_line.agents.dqn:DQN",
    "alvinn": "f1_follow_line.agents.alvinn:Alvinn",
}

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")


def check_agent(settings: Settings) -> None:
    """Refuse a wrong name or setting before any slow import."""
    if settings.agent not in AGENTS:
        agent_class(settings.agent)
    elif settings.agent == "alvinn":
        if not (settings.retina and settings.continuous):
            raise SettingsError("alvinn needs retina and continuous to be true.")
    elif settings.retina or settings.continuous:
        raise SettingsError(f"{settings.agent} needs retina and continuous to be false.")
    elif settings.agent == "qlearning":
        table_shape(settings)


def agent_class(name: str) -> type[Agent]:
    if name in AGENTS:
        return pkgutil.resolve_name(AGENTS[name])
    found = load_plugin("agent", name, list(AGENTS))
    if not (isinstance(found, type) and issubclass(found, Agent)):
        raise SettingsError(f"agent {name} must be a subclass of f1_follow_line.agents.Agent.")
    return found
