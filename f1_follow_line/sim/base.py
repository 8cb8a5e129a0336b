"""What every simulator offers. Everything is a batch: the first axis of an array is the car."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple, Protocol

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.settings.reading import gazebo_installed
from f1_follow_line.task.starts import Starts


class Library(NamedTuple):
    is_installed: Callable[[], object]
    missing: str


GAZEBO = Library(
    gazebo_installed,
    "Gazebo's Python modules (Jetty or Harmonic), which are not installed. Use ./run in a "
    "checkout, or sim=twin. With ROS, run apt upgrade: older builds of gz_sim_vendor lack them.",
)
RCLPY = Library(partial(find_spec, "rclpy"), "rclpy. Use ./run in a checkout, or source ROS 2.")


class SimulatorKind(NamedTuple):
    """What a simulator can do. Other code asks this, and never tests its name."""

    about: str
    maker: str  # MODULE:CLASS of a Simulator, which takes (settings, tracks, cars)
    honours: frozenset[str]  # of usage.OF_SIMULATORS
    needs: tuple[Library, ...] = ()
    max_cars: int | None = None
    can_be_placed: bool = True  # or it is someone else's robot, which starts where it stands
    lockstep: bool = True  # it waits for each command, and so repeats; or it runs over ROS topics
    draws: bool = False  # its `pictures(size)` draws every car's at once, at any (height, width)
    in_process: bool = False  # so it can be copied


class Reading(NamedTuple):
    """The latest of every car. The simulator goes on writing to these arrays."""

    offsets: Array  # (cars, distances); NaN where the line is not seen
    speed_mps: Array  # from the wheels
    turn_radps: Array  # to the left
    pose: Array  # (cars, 3): true x, y and heading
    time_s: Array  # simulated time since the episode began

    @classmethod
    def empty(cls, cars: int, distances: int) -> "Reading":
        speed, turn, time = np.zeros((3, cars))
        return cls(np.full((cars, distances), np.nan), speed, turn, np.zeros((cars, 3)), time)


class Simulator(Protocol):
    @property
    def reading(self) -> Reading: ...

    def reset(self, starts: Starts) -> None: ...

    def step(self, commands: Array, moving: Array) -> None:
        """Hold (m/s, rad/s) commands for one frame. Cars not `moving` are about to be reset."""

    def frame(self, car: int) -> Array:
        """Return the RGB picture behind this car's latest reading."""

    def close(self) -> None: ...
