"""The line's offsets from the true pose, for tasks in which nothing detects the line."""

from collections.abc import Sequence

import numpy as np

from f1_follow_line.geometry import Array, seen_from
from f1_follow_line.settings import Settings
from f1_follow_line.sim.base import Starts
from f1_follow_line.track.centre_line import Track


class TrueLine:
    """Sights the points that lie the look-ahead distances further along the line."""

    def __init__(self, settings: Settings, tracks: Sequence[Track], cars: int) -> None:
        self._tracks, self._distances_m = tracks, np.array(settings.distances_m)
        self._track, self._direction = np.zeros(cars, int), np.ones(cars)
        self._station_m = np.zeros(cars)

    def reset(self, starts: Starts) -> None:
        self._track[starts.cars], self._station_m[starts.cars] = starts.track, starts.station_m
        self._direction[starts.cars] = np.where(starts.reverse, -1, 1)

    def __call__(self, poses: Array) -> Array:
        """Return offsets, with NaN for a point more than 45 degrees to the side."""
        offsets = np.full((len(poses), len(self._distances_m)), np.nan)
        for car, pose in enumerate(poses):
            track = self._tracks[self._track[car]]
            self._station_m[car], _ = track.locate(pose, self._station_m[car])
            points = track.pose_at(self._station_m[car] + self._direction[car] * self._distances_m)
            ahead, left = seen_from(pose, points)
            np.divide(-left, ahead, out=offsets[car], where=np.abs(left) < ahead)
        return offsets
