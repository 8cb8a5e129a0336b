"""What every simulator offers. Everything is a batch: the first axis of an array is the car."""

from typing import NamedTuple, Protocol

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.task.starts import Starts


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
    reading: Reading

    def reset(self, starts: Starts) -> None: ...

    def step(self, commands: Array, moving: Array) -> None:
        """Hold (m/s, rad/s) commands for one frame. Cars not `moving` are about to be reset."""

    def frame(self, car: int) -> Array:
        """Return the RGB picture behind this car's latest reading."""

    def close(self) -> None: ...
