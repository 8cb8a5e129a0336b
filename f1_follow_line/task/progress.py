"""Where each car truly is on its line: for rewards, and for tasks in which nothing detects it."""

import numpy as np

from f1_follow_line.geometry import Array, seen_from
from f1_follow_line.task.starts import Starts
from f1_follow_line.track.track_set import TrackSet


class TrueLine:
    """Follows every car along its own stretch, from one step to the next."""

    def __init__(self, tracks: TrackSet, cars: int) -> None:
        self._tracks = tracks
        self._track, self._direction = np.zeros(cars, int), np.ones(cars)
        self._station_m = np.zeros(cars)

    def reset(self, starts: Starts) -> None:
        self._track[starts.cars], self._station_m[starts.cars] = starts.track, starts.station_m
        self._direction[starts.cars] = np.where(starts.reverse, -1, 1)

    def follow(self, poses: Array) -> tuple[Array, Array]:
        """Return how far along the line each car has moved, and how far to its left it is."""
        tracks, track, before_m = self._tracks, self._track, self._station_m
        spacing_m = tracks.spacings_m[track]
        for _ in range(3):  # slide along the tangent, which settles quickly
            nearest = tracks.pose(track, tracks.point(track, self._station_m))
            ahead, left = seen_from(nearest, poses)
            self._station_m = np.rint(self._station_m / spacing_m) * spacing_m + ahead
        return (self._station_m - before_m) * self._direction, left * self._direction

    def offsets(self, poses: Array, distances_m: tuple[float, ...]) -> Array:
        """Sight the points those distances further on; NaN if over 45 degrees to the side."""
        track = self._track[:, None]
        stations_m = self._station_m[:, None] + self._direction[:, None] * distances_m
        points = self._tracks.pose(track, self._tracks.point(track, stations_m))
        ahead, left = seen_from(poses[:, None], points)
        return np.divide(-left, ahead, out=np.full_like(left, np.nan), where=np.abs(left) < ahead)
