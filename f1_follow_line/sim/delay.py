"""Commands on their way to the wheels, in Gazebo and the twin alike."""

import math

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.settings import Settings


class Delay:
    """Holds commands back by whole periods. The simulator switches to each after `rest_s` more."""

    def __init__(self, settings: Settings, cars: int, most_extra_s: float = 0.0) -> None:
        self._delay_s, self._period_s = settings.delay_s, settings.period_s
        self._longest_s = self._delay_s + most_extra_s
        self._queue = np.zeros((math.ceil(self._longest_s / self._period_s) + 2, cars, 2))
        self._newest, self._cars = 0, np.arange(cars)
        self._periods, self.rest_s = np.zeros(cars, int), np.zeros(cars)

    def reset(self, cars: Array, extra_s: Array | float = 0.0) -> None:
        """Empty these cars' queues, and give each more delay: up to a period, or `most_extra_s`."""
        self.rest_s[cars] = extra_s
        if self._longest_s:
            self._queue[:, cars] = 0
            self._periods[cars], self.rest_s[cars] = divmod(self._delay_s + extra_s, self._period_s)

    def __call__(self, commands: Array) -> Array:
        if not self._longest_s:
            return commands
        self._newest = (self._newest + 1) % len(self._queue)
        self._queue[self._newest] = commands
        return self._queue[self._newest - self._periods, self._cars]
