"""From a frame to the points where the line crosses chosen rows."""

import math
from collections.abc import Iterable

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.perception.camera import Camera
from f1_follow_line.perception.line_search import search
from f1_follow_line.perception.stripes import Colour, find_stripes
from f1_follow_line.settings import Settings

FINE_ROW = 0.015  # rows nearer than this share of the distance show much the same line
MAX_JUMP = 0.6  # in offset, between frames; the kerbs are 1.5 away
MAX_SLOPE = 2.5  # metres aside for each metre ahead, between one point and the next


def find_line(
    frame: Array,
    row: float,
    colour: str = "red",
    near: float | None = None,
    reach: float = np.inf,
    road: Colour | None = None,
    blend: bool = False,
) -> float:
    """Return the column at which the line crosses a fractional row of an RGB frame, or NaN.

    A line that is expected within `reach` pixels of column `near` is read from one row or two.
    Otherwise it takes a search of the rows around, and the line nearest the middle wins.
    With the `road`'s colour, only a line on that ground counts and there is no search: far off,
    a kerb is no wider than the line. `blend` reads two rows as one, where they differ little.
    """
    expected = (frame.shape[1] - 1) / 2 if near is None else near

    def nearest(columns: Iterable[float]) -> float:
        within = [x for x in columns if abs(x - expected) <= reach]
        return min(within, key=lambda x: abs(x - expected), default=math.nan)

    def read(each: float) -> float:
        stripes = find_stripes(frame, each, colour)
        if road:
            return nearest(stripe.x for stripe in stripes if stripe.lies_on(road))
        x = nearest(stripe.x for stripe in stripes if stripe.on_even_ground)
        return nearest(stripe.x for stripe in stripes) if math.isnan(x) else x

    rows = [row] if blend else sorted({math.floor(row), math.ceil(row)})
    seen = [math.nan] if near is None else [read(each) for each in rows]
    if math.isnan(seen[0]) and math.isnan(seen[-1]) and not road:
        return nearest(search(frame, row, colour))
    x = seen[0] + (row - rows[0]) * (seen[-1] - seen[0])
    if road and math.isnan(seen[-1]):  # the line cannot reach the far row but not the near one
        return math.nan
    return nearest(seen) if math.isnan(x) else x


def _road_colour(frame: Array, row: int) -> Colour:
    """Sample several rows from this one down, as the start line may fill any one of them."""
    step = max((len(frame) - row) // 5, 1)
    return tuple(np.median(frame[row::step, ::8], axis=(0, 1)).tolist())


class LineTracker:
    """Reads the line's offsets at the look-ahead distances, keeping to the line it was on."""

    def __init__(self, settings: Settings, camera: Camera | None = None) -> None:
        self.camera = camera or Camera.from_settings(settings)
        self.colour = settings.detect_colour or settings.line_colour
        self.distances_m = settings.distances_m
        self.rows = [self.camera.row(distance) for distance in self.distances_m]
        self._per_px = [self.camera.offset_per_px(distance) for distance in self.distances_m]
        next_rows = [self.camera.project(d * (1 + FINE_ROW), 0)[1] for d in self.distances_m]
        self._blend = (np.subtract(self.rows, next_rows) > 1).tolist()
        self._patience = round(1 / settings.period_s)
        self.reset()

    def reset(self) -> None:
        self.columns = [math.nan] * len(self.rows)
        self._last: float | None = None
        self._misses = 0

    def __call__(self, frame: Array) -> Array:
        """Return one offset for each distance: NaN from the first that is not seen onwards."""
        offsets = np.full(len(self.rows), np.nan)
        self.columns = [math.nan] * len(self.rows)
        expected, reach = self._last, np.inf if self._last is None else MAX_JUMP
        before_m = before_aside_m = 0.0
        road = None
        for i, (distance, per_px) in enumerate(zip(self.distances_m, self._per_px, strict=True)):
            near = None if expected is None else self.camera.centre_column + expected / per_px
            x = find_line(
                frame, self.rows[i], self.colour, near, reach / per_px, road, self._blend[i]
            )
            if math.isnan(x):
                break
            self.columns[i] = x
            offsets[i] = (x - self.camera.centre_column) * per_px
            if i + 1 < len(offsets):  # expect the line to run straight on
                road = road or _road_colour(frame, round(self.rows[0]))
                aside_m, next_m = offsets[i] * distance, self.distances_m[i + 1]
                slope = (aside_m - before_aside_m) / (distance - before_m)
                expected = (aside_m + slope * (next_m - distance)) / next_m
                reach = MAX_SLOPE * (next_m - distance) / next_m
                before_m, before_aside_m = distance, aside_m
        if not math.isnan(offsets[0]):
            self._last, self._misses = offsets[0], 0
        elif (misses := self._misses + 1) > self._patience:
            self.reset()  # the car may have been put back on the line somewhere else
        else:
            self._misses = misses
        return offsets
