"""The real gz.sim8, with the `reset_all` that 8.12 added, done by the world's control service."""

import sys
import sysconfig
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

from gz.msgs10.world_control_pb2 import WorldControl
from gz.transport13 import Node

node = Node()


def reset_all(_):
    request = WorldControl(reset={"all": True}).SerializeToString()
    if not node.request_raw(
        "/world/f1/control", request, "gz.msgs.WorldControl", "gz.msgs.Boolean", 5000
    ):
        raise RuntimeError("Gazebo refused the reset.")


del sys.modules[__name__]  # or the loader would take this module for the real one
spec = PathFinder.find_spec(__name__, [f"{sysconfig.get_path('platlib')}/gz"])
real = module_from_spec(spec)
spec.loader.exec_module(real)
real.Server.reset_all = reset_all
sys.modules[__name__] = real
