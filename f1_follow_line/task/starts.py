"""Where episodes start."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.settings import Settings
from f1_follow_line.system import seeding
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.track_set import TrackSet


class Starts(NamedTuple):
    """Where some of the cars begin an episode, at rest."""

    cars: Array
    track: Array  # indices into the simulator's tracks
    station_m: Array
    reverse: Array
    pose: Array  # near that station, in the track's own frame
    seed: Array  # uint64, for all of the episode's noise


class Grid:
    """Draws starts anywhere on any track, either way round, a little off the line."""

    def __init__(self, settings: Settings, tracks: Sequence[Track]) -> None:
        self._settings, self._tracks = settings, tracks
        self.track_set = TrackSet(tracks)

    def draw(self, cars: Array, keys: Array) -> Starts:
        which, where, way, aside, askew = seeding.uniform(keys, 5)
        track = (which * len(self._tracks)).astype(int)
        point = (where * self.track_set.counts[track]).astype(int)
        reverse = way < 0.5
        pose = self.track_set.pose(track, point)
        left_m = (2 * aside - 1) * self._settings.start_error_m
        pose[:, 0] -= left_m * np.sin(pose[:, 2])
        pose[:, 1] += left_m * np.cos(pose[:, 2])
        pose[:, 2] += np.pi * reverse + (2 * askew - 1) * self._settings.start_error_rad
        station_m = point * self.track_set.spacings_m[track]
        return Starts(cars, track, station_m, reverse, pose, seeding.mix(~keys))

    def place(
        self, cars: Array, keys: Array, track: Array, station_m: Array, reverse: Array
    ) -> Starts:
        """Return starts exactly on the line. A single value serves for every car."""
        _, track, station_m, reverse = np.broadcast_arrays(cars, track, station_m, reverse)
        each = zip(track, station_m, reverse, strict=True)
        pose = np.array([self._tracks[index].pose_at(*where) for index, *where in each])
        return Starts(cars, track, station_m, reverse, pose, seeding.mix(~keys))
