"""The simulators. Each is imported only when chosen, as each needs a heavy library."""

import importlib.util
import os
from collections.abc import Sequence

from f1_follow_line.errors import SettingsError, SimulatorError
from f1_follow_line.perception.camera import Camera
from f1_follow_line.settings import Settings
from f1_follow_line.settings.reading import gazebo_installed
from f1_follow_line.sim.base import Simulator
from f1_follow_line.track.centre_line import Track

MAX_GAZEBOS = 64


def check_simulator(settings: Settings, cars: int = 1) -> None:
    """Refuse, before anything slow starts, a simulator that is missing or cannot do this."""
    sim = settings.sim
    if sim in ("gazebo", "realtime") and not gazebo_installed():
        raise SimulatorError(
            f"sim={sim} needs Gazebo's Python modules (Jetty or Harmonic), which are not "
            "installed. Use ./run in a checkout, install gz_sim_vendor with ROS, or use sim=twin."
        )
    if sim in ("realtime", "ros") and not importlib.util.find_spec("rclpy"):
        raise SimulatorError(f"sim={sim} needs rclpy. Use ./run in a checkout, or source ROS 2.")
    if cars > {"twin": cars, "gazebo": MAX_GAZEBOS}.get(str(sim), 1):
        raise SettingsError(
            f"num_envs is {cars}: gazebo takes up to {MAX_GAZEBOS} cars, realtime and ros one, "
            "and twin any number."
        )
    if sim == "twin" and settings.retina:
        raise SettingsError("this agent needs a camera, and the twin has none. Use sim=gazebo.")
    if sim != "ros" and settings.scale != 1:
        raise SettingsError("scale is for another robot, with sim=ros.")
    if sim in ("gazebo", "twin") and settings.max_speed:
        raise SettingsError("max_speed is for sim=ros or realtime. Here, change `actions`.")
    if sim != "ros" and settings.remap:
        raise SettingsError("remap is for another robot, with sim=ros.")
    if settings.gui and sim in ("twin", "ros"):
        raise SettingsError(f"gui shows Gazebo's window, and sim={sim} starts no Gazebo.")
    if settings.gui and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise SettingsError("gui needs a display, and DISPLAY is not set.")
    if sim != "ros":  # another robot's camera is known only from its frames
        for distance_m in settings.distances_m:
            Camera.from_settings(settings).row(distance_m)


def make_simulator(settings: Settings, tracks: Sequence[Track], cars: int) -> Simulator:
    check_simulator(settings, cars)
    if settings.sim == "twin":
        from f1_follow_line.sim.twin.simulator import Twin

        return Twin(settings, tracks, cars)
    if settings.sim == "gazebo":
        from f1_follow_line.sim.gazebo.client import Gazebo

        return Gazebo(settings, tracks, cars)
    from f1_follow_line.sim.ros import RosSimulator

    return RosSimulator(settings, tracks)
