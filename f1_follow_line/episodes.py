"""Where episodes start."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from f1_follow_line import seeding
from f1_follow_line.car import TIGHTEST_CORNER_M
from f1_follow_line.geometry import Array
from f1_follow_line.settings import Settings
from f1_follow_line.sim.base import Starts
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.generator import generate_track
from f1_follow_line.track.library import load_track
from f1_follow_line.track.track_set import TrackSet

TIGHTEST_TRAINED_M = 2.85
FIRST_GENERATED_SEED = 1_000_000  # far from the seeds that people type


def _for_training(number: int, difficulty: float) -> Track:
    """The hardest are shrunk, to corners a little tighter than any imported circuit's."""
    track = generate_track(FIRST_GENERATED_SEED + number, 300, difficulty)
    shrink = max(1 - 0.3 * difficulty**2, TIGHTEST_TRAINED_M / track.min_radius_m)
    return Track(track.name, track.points * shrink)


def load_tracks(settings: Settings) -> list[Track]:
    if count := settings.generated_tracks:
        return [_for_training(i, math.sqrt((i + 0.5) / count)) for i in range(count)]
    tracks = [load_track(name, TIGHTEST_CORNER_M * settings.scale) for name in settings.track]
    # Files of the same name go by their paths.
    count_of = Counter(track.name for track in tracks)
    each = zip(tracks, settings.track, strict=True)
    return [t if count_of[t.name] == 1 else Track(path, t.points) for t, path in each]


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
