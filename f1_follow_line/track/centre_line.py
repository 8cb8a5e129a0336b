"""A closed centre line, and where things are along it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from f1_follow_line.geometry import Array, seen_from


@dataclass(frozen=True, eq=False)
class Track:
    """Evenly spaced points, in metres, with the first not repeated.

    A station is a distance along the line from the first point, where the start line is.
    """

    name: str
    points: Array

    @cached_property
    def _chords(self) -> Array:
        return np.roll(self.points, -1, axis=0) - self.points

    @cached_property
    def length_m(self) -> float:
        return float(np.hypot(*self._chords.T).sum())

    @cached_property
    def spacing_m(self) -> float:
        return self.length_m / len(self.points)

    @cached_property
    def headings(self) -> Array:
        dx, dy = (self._chords + np.roll(self._chords, 1, axis=0)).T
        return np.arctan2(dy, dx)

    @cached_property
    def curvature(self) -> Array:
        """In 1/m at each point, positive to the left."""
        chords = self._chords @ [1, 1j]
        return np.angle(chords / np.roll(chords, 1)) / self.spacing_m

    @property
    def min_radius_m(self) -> float:
        return float(1 / np.abs(self.curvature).max())

    @property
    def turning_rad(self) -> float:
        """The integral of the absolute curvature."""
        return float(np.abs(self.curvature).sum() * self.spacing_m)

    def pose_at(self, station_m: ArrayLike, reverse: ArrayLike = False) -> Array:
        """Return poses on the line, facing along it or, with `reverse`, against it."""
        whole, part = np.divmod(np.asarray(station_m) / self.spacing_m, 1)
        index = whole.astype(int) % len(self.points)
        xy = self.points[index] + part[..., None] * self._chords[index]
        heading = self.headings[index] + part * self.curvature[index] * self.spacing_m
        return np.concatenate([xy, (heading + np.pi * np.asarray(reverse))[..., None]], axis=-1)

    def bearings(self, pose: Array) -> tuple[float, bool]:
        """Return the station nearest to a car, and whether it faces against the track."""
        station_m, _ = self.locate(pose)
        return station_m, bool(np.cos(pose[2] - self.pose_at(station_m)[2]) < 0)

    def locate(self, xy: Array) -> tuple[float, float]:
        """Return the station of the whole line's nearest point, and how far `xy` is to its left."""
        index = np.hypot(*(self.points - xy[:2]).T).argmin()
        ahead, left = seen_from(np.append(self.points[index], self.headings[index]), xy)
        return float(index * self.spacing_m + ahead), float(left)
