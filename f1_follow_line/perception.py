"""From a frame to the points where the line crosses chosen rows."""

import colorsys
import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from f1_follow_line.camera import Camera
from f1_follow_line.geometry import Array
from f1_follow_line.settings import Settings, rgb

MIN_CHROMA = 24.0  # of 255; the darkest red lines have about 70, and the palest pink 50
MIN_CONTRAST = 50.0  # of 255, for white and black lines
HUE_REACH_RAD = (math.radians(-50), math.radians(22))  # from red: takes in pink, but not brown
MAX_WIDTH = 0.45  # of the frame; anything wider lies across the road
MAX_TINT_STEP = 0.16  # between the ground on the two sides; road to grass is about 0.4
MAX_JUMP = 0.6  # in offset, between frames; the kerbs are 1.5 away
MAX_SLOPE = 2.5  # metres aside for each metre ahead, between one point and the next


class Run(NamedTuple):
    """Where a row has the line's colour."""

    x: float
    width: int


@cache
def _colour_filter(colour: str) -> Array:
    """Return weights on RGB whose smaller result says how strongly a pixel has this colour."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in rgb(colour)))
    if saturation < 0.2:
        return np.full((1, 3), (1 if lightness > 0.5 else -1) / 3, np.float32)
    # Each row is one edge of a wedge of hues. Greys give zero, however bright.
    primaries = 2 * np.pi * (np.arange(3) / 3 - hue)
    return np.array([np.sin(e - primaries) / np.sin(e) for e in HUE_REACH_RAD], np.float32)


def _strength(strip: Array, weights: Array) -> Array:
    edges = weights @ strip.T
    return np.minimum(edges[0], edges[1]) if len(edges) == 2 else edges[0] - np.median(edges[0])


def _roughness(values: Array) -> float:
    """Estimate the noise's standard deviation; the few real edges add little."""
    return 0.9 * cv2.norm(values[2:], values[:-2], cv2.NORM_L1) / max(len(values) - 2, 1)


def _between_like_ground(strip: Array, start: int, end: int) -> bool:
    """The line has road on both sides. A kerb has road on one side and grass on the other."""
    width = end - start
    margin = 1 + width // 4
    sides = (
        strip[max(start - margin - 2 * width, 0) : max(start - margin, 1)],
        strip[min(end + margin, len(strip) - 1) : end + margin + 2 * width],
    )
    # Tint, not brightness, so that a shadow's edge or a chequered line makes no difference.
    tints = []
    for side in sides:
        red, green, blue, _ = cv2.mean(side[None])
        level = (red + green + blue) / 3 + 40
        tints.append(((red - green) / level, (blue - green) / level))
    return math.dist(*tints) < MAX_TINT_STEP


def _runs(frame: Array, row: int, colour: str) -> list[Run]:
    """Return every stretch of one row that could be the line."""
    weights = _colour_filter(colour)
    floor = MIN_CHROMA if len(weights) == 2 else MIN_CONTRAST
    strip = frame[row].astype(np.float32)
    strength = _strength(strip, weights)
    columns = len(strip)
    if (noise := _roughness(strength)) > floor / 5:
        reach = min(int(noise / 20) + 1, row, len(frame) - 1 - row, 3)
        size = 2 * (columns // 320) + 3
        rows = frame[row - reach : row + reach + 1].mean(axis=0, dtype=np.float32)
        strip = cv2.blur(rows[None], (size, 1))[0]
        strength = _strength(strip, weights)
        floor = max(floor, 4.5 * noise / math.sqrt(size * (2 * reach + 1)))

    above = strength > floor
    changes = ((above[1:] != above[:-1]).nonzero()[0] + 1).tolist()
    # A stretch that touches the picture's side has no known middle, so it is left out.
    changes = changes[int(above[0]) :]
    stretches: list[list[int]] = []
    for start, end in zip(changes[::2], changes[1::2], strict=False):
        if stretches and start - stretches[-1][1] <= columns // 200:
            stretches[-1][1] = end
        else:
            stretches.append([start, end])

    runs = []
    for start, end in stretches:
        if end - start <= MAX_WIDTH * columns and _between_like_ground(strip, start, end):
            # The pixels on either side are partly covered, which gives the fraction.
            cover = np.maximum(strength[start - 1 : end + 1], 0)
            moments = cv2.moments(cover[None])
            runs.append(Run(start - 1 + moments["m10"] / moments["m00"], end - start))
    # Specks beside a real line are noise.
    widest = max((run.width for run in runs), default=0)
    return [run for run in runs if 6 * run.width >= widest]


def find_line(
    frame: Array, row: float, colour: str = "red", near: float | None = None, reach: float = np.inf
) -> float:
    """Return the column at which the line crosses a fractional row of an RGB frame, or NaN.

    Of several lines it takes the nearest to column `near` (by default the middle), and none
    that is over `reach` pixels from there.
    """
    height, width = frame.shape[:2]
    expected = (width - 1) / 2 if near is None else near

    def first_seen(rows: Sequence[int]) -> tuple[int, float] | None:
        for each in rows:
            if 0 <= each < height:
                found = [run.x for run in _runs(frame, each, colour)]
                x = min(found, key=lambda x: abs(x - expected), default=math.nan)
                if abs(x - expected) <= reach:
                    return each, x
        return None

    upper, lower = math.floor(row), math.ceil(row)
    above = first_seen([upper])
    below = above if lower == upper else first_seen([lower])
    if not (above and below):
        # A start line may hide it here: bridge the gap, if the line shows on both sides.
        steps = sorted({math.ceil(height * part) for part in (0.004, 0.01, 0.02, 0.04, 0.07)})
        seen = above or below
        below = below or first_seen([lower + step for step in steps])
        above = above or (below and first_seen([upper - step for step in steps]))
        if not (above and below):
            return seen[1] if seen else math.nan
    if above[0] == below[0]:
        return above[1]
    return above[1] + (below[1] - above[1]) * (row - above[0]) / (below[0] - above[0])


class LineTracker:
    """Reads the line's offsets at the look-ahead distances, keeping to the line it was on."""

    def __init__(self, settings: Settings, camera: Camera | None = None) -> None:
        self.camera = camera or Camera.from_settings(settings)
        self.colour = settings.detect_colour or settings.line_colour
        self.distances_m = settings.distances_m
        self.rows = [self.camera.row(distance) for distance in self.distances_m]
        self._per_px = [self.camera.offset_per_px(distance) for distance in self.distances_m]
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
        expected, reach = (0.0, np.inf) if self._last is None else (self._last, MAX_JUMP)
        before_m = before_aside_m = 0.0
        for i, (distance, per_px) in enumerate(zip(self.distances_m, self._per_px, strict=True)):
            near = self.camera.centre_column + expected / per_px
            x = find_line(frame, self.rows[i], self.colour, near, reach / per_px)
            if math.isnan(x):
                break
            self.columns[i] = x
            offsets[i] = (x - self.camera.centre_column) * per_px
            if i + 1 < len(offsets):  # expect the line to run straight on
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


def draw_points(frame: Array, rows: Sequence[float], columns: Sequence[float]) -> Array:
    """Return a copy of an RGB frame with the rows that were read and the points found."""
    picture = np.array(frame, order="C")
    height, width = picture.shape[:2]
    thickness = max(1, height // 300)
    for row, x in zip(rows, columns, strict=True):
        y = round(row)
        cv2.line(picture, (0, y), (width, y), (255, 220, 0), thickness)
        if not math.isnan(x):
            radius = max(3, height // 50)
            cv2.circle(picture, (round(x), y), radius, (0, 255, 120), thickness, cv2.LINE_AA)
    return picture
