"""What a racer may meet elsewhere, given to some of its training episodes."""

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.settings import Settings
from f1_follow_line.sim.twin import model
from f1_follow_line.system import seeding

MAX_DELAY_S = 0.11
AT_ONCE = np.array([0.2, 10, 10, 0.25, 6, 30])  # times the fitted dynamics: no lag, and no limits
LEAST_SIGHT_M = 3.0
WALL_M = (1.0, 3.0)  # from the line


class Hazards:
    """Each comes by itself, in a share `hazards` of the episodes."""

    def __init__(self, settings: Settings, cars: int) -> None:
        self._share, self._distances_m = settings.hazards, np.array(settings.distances_m)
        self._sight_m, self._wall_m = np.full((2, cars), np.inf)

    def draw(self, cars: Array, seeds: Array, parameters: Array) -> None:
        chance, size = seeding.uniform(~seeds, 8).reshape(2, 4, -1)
        late, prompt, short, walled = chance < self._share
        parameters[model.DELAY, cars[late]] = MAX_DELAY_S * np.sqrt(size[0, late])
        parameters[: model.DELAY, cars[prompt]] *= AT_ONCE[:, None] ** np.sqrt(size[1, prompt])
        sight_m = LEAST_SIGHT_M + size[2] * (self._distances_m[-1] - LEAST_SIGHT_M)
        self._sight_m[cars] = np.where(short, sight_m, np.inf)
        self._wall_m[cars] = np.where(walled, np.interp(size[3], (0, 1), WALL_M), np.inf)

    def hide(self, cars: Array, offsets: Array) -> None:
        _hide(cars, self._distances_m, self._sight_m, self._wall_m, offsets)


@model.compiled
def _hide(cars: Array, distances: Array, sight: Array, wall: Array, offsets: Array) -> None:
    """A far point is behind a wall if the ray to it passes a nearer point further off than that."""
    for i in cars:
        hidden = False
        for far in range(1, len(distances)):
            hidden |= distances[far] > sight[i]
            for near in range(far):
                hidden |= abs(offsets[i, far] - offsets[i, near]) * distances[near] > wall[i]
            if hidden:
                offsets[i, far] = np.nan
