"""The classical baseline: a PID controller on the offsets, which slows for corners."""

from typing import Any, NamedTuple, Self

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.policies.base import Policy, numbers, plain_pickle
from f1_follow_line.settings import Settings


class Gains(NamedTuple):
    """The last axis of each is the look-ahead distance. A first axis gives each car its own."""

    proportional: Array  # curvature in 1/m, for each unit of offset
    integral: Array
    derivative: Array
    slowing: Array  # speed is the top speed over the root of 1 + the sum of slowing * |offset|


class PidPolicy(Policy):
    kind = "pid"
    MEMORY_S = 1.0  # the integral leaks, so that it cannot wind up

    def __init__(self, settings: Settings, gains: Gains) -> None:
        super().__init__(settings)
        self.gains = gains
        self.reset()

    def reset(self) -> None:
        self._before: Array | None = None
        self._sum: Array | float = 0.0

    def act(self, observations: Array) -> Array:
        settings, gains, dt = self.settings, self.gains, self.settings.period_s
        offsets = observations[:, : len(settings.look_ahead_m)]
        change = 0.0 if self._before is None else (offsets - self._before) / dt
        self._before, self._sum = offsets, self._sum * (1 - dt / self.MEMORY_S) + offsets * dt
        terms = (
            gains.proportional * offsets + gains.integral * self._sum + gains.derivative * change
        )
        speed = settings.top_speed_mps / np.sqrt(1 + (gains.slowing * np.abs(offsets)).sum(axis=1))
        return self.actions.for_commands(speed, -terms.sum(axis=1) * speed)

    def checkpoint(self) -> bytes:
        gains = {name: gain.tolist() for name, gain in self.gains._asdict().items()}
        return plain_pickle(self.kind, self.settings, gains=gains)

    @classmethod
    def from_checkpoint(cls, settings: Settings, saved: dict[str, Any]) -> Self:
        gains = [saved["gains"][name] for name in Gains._fields]
        return cls(settings, Gains(*numbers(gains, (len(gains), len(settings.look_ahead_m)))))
