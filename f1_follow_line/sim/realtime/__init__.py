"""Our own Gazebo behind the simulator node, which follows the wall clock."""

from f1_follow_line.settings import usage
from f1_follow_line.sim.base import GAZEBO, RCLPY, SimulatorKind

KIND = SimulatorKind(
    about="Gazebo in real time",
    maker=f"{__name__}.simulator:RealtimeSimulator",
    honours=usage.OF_OUR_WORLD | usage.names("gui namespace max_speed stamped"),
    needs=(GAZEBO, RCLPY),
    max_cars=1,
    lockstep=False,
)
