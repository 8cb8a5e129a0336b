"""Where episodes start."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from f1_follow_line.errors import SettingsError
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


class StartingPlaces:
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

    def on_the_line(
        self, cars: Array, keys: Array, track: Any, station_m: Any, reverse: Any
    ) -> Starts:
        """Return starts exactly on the line. A single value serves for every car."""
        names = [each.name for each in self._tracks]
        if np.asarray(track).dtype.kind not in "iu" or not np.isin(track, range(len(names))).all():
            listed = ", ".join(f"{i} for {name}" for i, name in enumerate(names[:5]))
            raise SettingsError(f"track is {track!r}: give its place in the setting ({listed}).")
        if np.asarray(station_m).dtype.kind not in "iuf" or not np.isfinite(station_m).all():
            raise SettingsError(f"station_m is {station_m!r}: give metres along the line.")
        if not np.isin(reverse, (0, 1)).all():
            raise SettingsError(f"reverse is {reverse!r}: give True or False.")
        _, track, station_m, reverse = np.broadcast_arrays(cars, track, station_m, reverse)
        each = zip(track, station_m, reverse, strict=True)
        pose = np.array([self._tracks[index].pose_at(*where) for index, *where in each])
        pose = pose.reshape(-1, 3)  # even for no cars
        return Starts(cars, track, station_m, reverse, pose, seeding.mix(~keys))
