"""How far a car has come along its track."""

from f1_follow_line.geometry import Array
from f1_follow_line.track.centre_line import Track


class Odometer:
    """Follows the car's own stretch over crossings and the start line. Going back counts back.

    Without `reverse`, the direction is the one that the car faces. Without `near_m`, the station
    is that of the nearest point of the whole track.
    """

    def __init__(
        self, track: Track, pose: Array, reverse: bool | None = None, near_m: float | None = None
    ) -> None:
        self._track = track
        self.station_m, self.deviation_m = track.locate(pose, near_m)
        if reverse is None:
            reverse = track.bearings(pose)[1]
        self.reverse, self._start_m, self.progress_m = reverse, self.station_m, 0.0

    def update(self, pose: Array) -> None:
        self.station_m, self.deviation_m = self._track.locate(pose, self.station_m)
        self.progress_m = (self.station_m - self._start_m) * (-1 if self.reverse else 1)
