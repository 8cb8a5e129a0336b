"""Someone else's robot or world, over ROS topics."""

from f1_follow_line.settings import RobotSettings, usage
from f1_follow_line.sim.base import RCLPY, SimulatorKind

KIND = SimulatorKind(
    about="a running ROS graph",
    maker=f"{__name__}.simulator:RosSimulator",
    honours=usage.names(RobotSettings),
    needs=(RCLPY,),
    max_cars=1,
    can_be_placed=False,
    lockstep=False,
)
