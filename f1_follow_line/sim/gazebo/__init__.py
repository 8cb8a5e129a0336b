"""Gazebo: its world, the child process that steps it, and the client of that process."""

from f1_follow_line.settings import usage
from f1_follow_line.sim.base import GAZEBO, SimulatorKind

KIND = SimulatorKind(
    about="Gazebo in lockstep",
    maker=f"{__name__}.client:Gazebo",
    honours=usage.OF_OUR_WORLD | usage.names("gui pace"),
    needs=(GAZEBO,),
    max_cars=64,
)
