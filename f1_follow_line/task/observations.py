"""What the car observes and what it can do. Training, evaluation and the driver all use these."""

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.settings import Settings
from f1_follow_line.task.actions import Actions

RETINA_SHAPE = (30, 32, 3)


def observation_size(settings: Settings) -> int:
    return len(settings.look_ahead_m) + settings.observe_speed + settings.observe_turn


class Observer:
    """Turns line offsets, where NaN is a point not seen, into observations in [-1, 1].

    Through a short gap in the nearest point, the last observation holds; after it, the line is
    lost. A missing far point goes to -1 or 1, on the side to which the line was heading.
    """

    def __init__(self, settings: Settings, cars: int = 1) -> None:
        self._settings, self._top_radps = settings, Actions(settings).limits[1] or 1.0
        self._held = np.zeros((cars, len(settings.look_ahead_m)), np.float32)
        self._gap_s: Array = np.full(cars, np.inf)

    def reset(self, cars: Array | slice = slice(None)) -> None:
        self._held[cars], self._gap_s[cars] = 0, np.inf

    def __call__(
        self, offsets: Array, speed_mps: Array, turn_radps: Array, elapsed_s: Array | float
    ) -> tuple[Array, Array]:
        """Return each car's observation, and whether it has lost the line."""
        settings, held = self._settings, self._held
        seen = np.isfinite(offsets)
        np.copyto(held, offsets, where=seen[:, :1])
        for far in range(1, held.shape[1]):
            side = np.copysign(1, held[:, far - 1])
            np.copyto(held[:, far], side, where=seen[:, 0] & ~seen[:, far])
        self._gap_s = np.where(seen[:, 0], 0, self._gap_s + elapsed_s)
        observation = np.minimum(np.maximum(held, -1), 1)
        lost = (self._gap_s > settings.max_gap_s) | (
            np.abs(observation[:, 0]) > settings.max_offset
        )
        if settings.observe_speed:
            share = np.clip(speed_mps / (settings.top_speed_mps * settings.scale), 0, 1)
            observation = np.column_stack([observation, (2 * share - 1).astype(np.float32)])
        if settings.observe_turn:
            share = np.clip(turn_radps / self._top_radps, -1, 1)
            observation = np.column_stack([observation, share.astype(np.float32)])
        return observation, lost


def retina(frame: Array) -> Array:
    """Shrink an RGB frame to the small picture that is observed in place of offsets."""
    import cv2

    return cv2.resize(frame, RETINA_SHAPE[1::-1], interpolation=cv2.INTER_AREA)


def mirror_signs(settings: Settings) -> Array:
    """Return what multiplies an observation to swap left and right."""
    motion = [1] * settings.observe_speed + [-1] * settings.observe_turn
    return np.array([-1] * len(settings.look_ahead_m) + motion, np.float32)
