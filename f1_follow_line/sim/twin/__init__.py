"""The twin: a compiled model of the same car, track and camera."""

from f1_follow_line.settings import usage
from f1_follow_line.sim.base import SimulatorKind

KIND = SimulatorKind(
    about="the twin, a model of the car and its camera (not Gazebo)",
    maker=f"{__name__}.simulator:Twin",
    honours=usage.OF_OUR_WORLD - {"look"} | usage.names("pace variation hazards dynamics"),
    draws=True,
    in_process=True,
)
