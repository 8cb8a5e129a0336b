"""Finding the stripes of one colour that cross one row of a picture."""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.settings import rgb

MIN_CHROMA = 16.0  # of 255; dark red has 76 and pink 57, until JPEG smears a thin line
MIN_CONTRAST = 40.0  # of 255, for white and black
RED_HUES_DEG, OTHER_HUES_DEG = (-50, 18), (-22, 22)  # red takes in pink, but not brown
MAX_WIDTH = 0.45  # of the picture; anything wider lies across the road
MAX_TINT_STEP = 0.13  # between the ground on the two sides; road to gravel is about 0.17
NOISE_MARGIN = 4.5  # standard deviations
SLANTS = (0, 0.5, -0.5, 1, -1, 1.5, -1.5, 2, -2, 3, -3)  # columns for each row

Colour = tuple[float, ...]


class Stripe(NamedTuple):
    x: float
    width: int
    strength: float  # how much more of the colour it has than the ground
    paint: Colour
    left: Colour  # the ground beside it
    right: Colour
    on_even_ground: bool  # the two sides are alike in brightness too

    def lies_on(self, ground: Colour) -> bool:
        return all(math.dist(side, ground) < MIN_CONTRAST for side in (self.left, self.right))


@cache
def _tests(colour: str) -> tuple[Array, bool]:
    """Return three rows of weights on RGB, and whether the colour is white or black.

    The first row measures how strongly a pixel has the colour. The others must be positive too.
    """
    wanted = np.array(rgb(colour))
    if np.ptp(wanted) < 40:
        return np.eye(3, dtype=np.float32) * (1 if wanted.mean() > 127 else -1), True
    primaries = np.radians([0, 120, 240])
    hue = np.angle(wanted @ np.exp(1j * primaries))
    limits = np.radians(RED_HUES_DEG if abs(hue) < 0.1 else OTHER_HUES_DEG)
    # Greys give zero, however bright, and each edge gives zero at one limit of hue.
    edges = [np.sin(hue + limit - primaries) / np.sin(limit) for limit in limits]
    return np.array([np.cos(hue - primaries), *edges], np.float32), False


def _noise(values: Array) -> float:
    """Estimate the standard deviation from a median, which the few real edges do not move."""
    samples = values[:: 4 + len(values) // 320]  # apart, as JPEG and blur join neighbours
    steps = np.abs(samples[1:] - samples[:-1])
    steps.sort()
    return 1.05 * float(steps[len(steps) // 2]) if len(steps) else 0.0


def _denoised(frame: Array, row: int, reach: int) -> Array:
    """Average the rows nearby, at each column along the slant that keeps edges sharpest."""
    reach = min(reach, row, len(frame) - 1 - row)
    band = frame[row - reach : row + reach + 1].astype(np.float32)
    size = band.shape[1], len(band)
    averages = []
    for slant in SLANTS:
        shear = np.array([[1, -slant, slant * reach], [0, 1, 0]], np.float32)
        upright = cv2.warpAffine(band, shear, size, borderMode=cv2.BORDER_REFLECT)
        averages.append(cv2.reduce(upright, 0, cv2.REDUCE_AVG)[0])
    strips = cv2.blur(np.array(averages), (3, 1))
    slopes = np.square(cv2.Sobel(strips, -1, 1, 0, ksize=1)).sum(axis=2)
    sharpest = cv2.blur(slopes, (6 * reach + 9, 1)).argmax(axis=0)
    return strips[sharpest, np.arange(size[0])]


def _stretches(inside: Array) -> list[list[int]]:
    """Return where each run of True starts and ends, joining those that a pinhole splits."""
    changes = [0] * bool(inside[0]) + ((inside[1:] != inside[:-1]).nonzero()[0] + 1).tolist()
    stretches: list[list[int]] = []
    for start, end in zip(changes[::2], [*changes[1::2], len(inside)], strict=False):
        if stretches and start - stretches[-1][1] <= 1 + len(inside) // 200:
            stretches[-1][1] = end
        else:
            stretches.append([start, end])
    return stretches


def _mean(pixels: Array) -> Colour:
    return tuple(cv2.mean(pixels[None])[:3])


def _tint(colour: Colour) -> tuple[float, float]:
    """What is left of a colour without its brightness, which shadows and chequers change."""
    red, green, blue = colour
    level = (red + green + blue) / 3 + 80
    return (red - green) / level, (blue - green) / level


def _middle(strip: Array, start: int, end: int, contrast: list[float]) -> float:
    """Weigh each pixel by how much of it is paint. Brightness counts, as JPEG keeps it sharp."""
    first = max(start - 2, 0)
    cover = strip[first : end + 2].dot(np.array(contrast, np.float32)).tolist()
    ground, paint = max(cover[0], cover[-1]), max(cover)
    least, most = 0.85 * ground + 0.15 * paint, 0.7 * (paint - ground)
    total = moment = 0.0
    for column, value in enumerate(cover, first):
        if value > least:
            weight = value - least if value < least + most else most
            total, moment = total + weight, moment + weight * column
    return moment / total if total else (start + end - 1) / 2


def _is_echo(scores: Array, start: int, end: int) -> bool:
    """JPEG rings faintly within a block of a bold stripe or kerb."""
    return bool(scores[max(start - 16, 0) : end + 16].max() > 2.5 * scores[start:end].max())


def find_stripes(frame: Array, row: float, colour: str) -> list[Stripe]:
    """Return, from left to right, the stripes with the same ground on both sides.

    That leaves out a kerb beside grass or gravel, and anything cut by the picture's side.
    A fractional row is a blend of the two nearest.
    """
    tests, grey = _tests(colour)
    floor = MIN_CONTRAST if grey else MIN_CHROMA
    upper, part = int(row), row % 1
    strip = frame[upper].astype(np.float32)
    if part:
        strip = cv2.addWeighted(strip, 1 - part, frame[upper + 1].astype(np.float32), part, 0)
    columns = len(strip)
    scores = tests.dot(strip.T)
    if (noise := _noise(scores[0])) > floor / NOISE_MARGIN:
        strip = _denoised(frame, round(row), min(1 + int(noise / 5), 5))
        scores = tests.dot(strip.T)
        floor = max(floor, NOISE_MARGIN * _noise(scores[0]))
    if grey:  # against the road, which fills most of the middle of the row
        scores -= np.median(scores[:, columns // 8 : columns - columns // 8], axis=1)[:, None]
        scores[1:] -= floor
    inside = (scores[0] > floor) & (np.minimum(scores[1], scores[2]) > 0)

    stripes = []
    red, green, blue = tests[0].tolist()
    for start, end in _stretches(inside):
        width = end - start
        if start == 0 or end == columns or width > MAX_WIDTH * columns:
            continue
        gap, span = 1 + min(width // 4, 4), width + 4
        left = _mean(strip[max(start - gap - span, 0) : start - min(gap, start // 2)])
        right = _mean(strip[end + min(gap, (columns - end) // 2) : end + gap + span])
        if math.dist(_tint(left), _tint(right)) > MAX_TINT_STEP:
            continue
        paint = _mean(strip[start:end])
        inner, *outer = (red * r + green * g + blue * b for r, g, b in (paint, left, right))
        if (strength := inner - max(outer)) < floor:
            continue
        if strength < 4 * floor and _is_echo(scores[0], start, end):
            continue
        contrast = [p - (one + other) / 2 for p, one, other in zip(paint, left, right, strict=True)]
        even = math.dist(left, right) < MIN_CONTRAST
        if not (even or grey):  # brightness would mislead
            contrast = [red, green, blue]
        x = _middle(strip, start, end, contrast)
        stripes.append(Stripe(x, width, strength, paint, left, right, even))
    return stripes
