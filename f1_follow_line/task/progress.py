"""Where each car truly is on its line: for rewards, for laps, and where nothing detects it."""

import numpy as np

from f1_follow_line.geometry import Array, seen_from
from f1_follow_line.task.starts import Starts
from f1_follow_line.track.track_set import TrackSet


class Odometer:
    """Follows each car's own stretch, over crossings and the start line. Going back counts back."""

    def __init__(self, tracks: TrackSet, cars: int) -> None:
        self._tracks = tracks
        self.track, self.direction = np.zeros(cars, int), np.ones(cars)
        self.station_m = np.zeros(cars)
        self.advance_m: Array = np.zeros(cars)  # along the line, in the last step
        self.deviation_m: Array = np.zeros(cars)  # to the driver's left

    def reset(self, starts: Starts) -> None:
        self.track[starts.cars], self.station_m[starts.cars] = starts.track, starts.station_m
        self.direction[starts.cars] = np.where(starts.reverse, -1, 1)

    def update(self, poses: Array) -> None:
        tracks, track, before_m = self._tracks, self.track, self.station_m
        spacing_m = tracks.spacings_m[track]
        for _ in range(3):  # slide along the tangent, which settles quickly
            nearest = tracks.pose(track, tracks.point(track, self.station_m))
            ahead, left = seen_from(nearest, poses)
            self.station_m = np.rint(self.station_m / spacing_m) * spacing_m + ahead
        self.advance_m = (self.station_m - before_m) * self.direction
        self.deviation_m = left * self.direction

    def offsets(self, poses: Array, distances_m: tuple[float, ...]) -> Array:
        """Sight the points those distances further on; NaN if over 45 degrees to the side."""
        track = self.track[:, None]
        stations_m = self.station_m[:, None] + self.direction[:, None] * distances_m
        points = self._tracks.pose(track, self._tracks.point(track, stations_m))
        ahead, left = seen_from(poses[:, None], points)
        return np.divide(-left, ahead, out=np.full_like(left, np.nan), where=np.abs(left) < ahead)
