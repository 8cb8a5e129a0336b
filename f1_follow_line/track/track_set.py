"""Several tracks in shared arrays, so that one operation serves cars on any of them."""

from collections.abc import Sequence

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.track.centre_line import Track


class TrackSet:
    def __init__(self, tracks: Sequence[Track]) -> None:
        self.poses = np.concatenate([np.column_stack([t.points, t.headings]) for t in tracks])
        self.counts = np.array([len(track.points) for track in tracks])
        self.firsts = self.counts.cumsum() - self.counts
        self.spacings_m = np.array([track.spacing_m for track in tracks])

    def point(self, track: Array, station_m: Array) -> Array:
        """Return the number, within its track, of the point nearest to each station."""
        return np.rint(station_m / self.spacings_m[track]).astype(int) % self.counts[track]

    def pose(self, track: Array, point: Array) -> Array:
        return self.poses.take(self.firsts[track] + point, axis=0)
