"""Which nodes drive a policy, and with what parameters: the same for `f1 drive` and for launch."""

from typing import Any

from f1_follow_line.errors import SettingsError
from f1_follow_line.policies.loading import load_policy
from f1_follow_line.ros.node_group import choose_namespace
from f1_follow_line.settings import Settings
from f1_follow_line.sim import check_simulator

DEFAULT_POLICY = "qlearning"


def require_driving_sim(settings: Settings) -> None:
    if settings.sim not in ("realtime", "ros"):
        raise SettingsError(
            f"sim is {settings.sim}, and the driver needs realtime or ros. "
            "`f1 evaluate` drives in the others."
        )


def plan_drive(
    policy: str, config: str | None, given: dict[str, Any]
) -> tuple[list[str], dict[str, Any]]:
    """Check everything, and return the nodes to start, in order, and the parameters of them all."""
    settings = load_policy(policy, config, **given).settings
    if given.get("sim") is None and settings.sim != "ros":  # a preset's sim is for training
        settings = settings.replace(sim="realtime")
    require_driving_sim(settings)
    check_simulator(settings)
    nodes = ["driver"] if settings.retina else ["perception", "driver"]
    if settings.sim == "realtime":
        from f1_follow_line.track.selection import (
            load_tracks,  # brings SciPy, which the driver must not
        )

        load_tracks(settings)
        nodes.insert(0, "simulator")
    chosen = {"policy": policy, "sim": settings.sim, "namespace": choose_namespace(settings)}
    return nodes, {**given, **chosen, **({"config": config} if config else {})}
