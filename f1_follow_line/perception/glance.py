"""Whether a small picture shows a line at all. A policy that drives from pixels cannot tell."""

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.settings import rgb

SIZE = 24, 40  # height and width; the lower half is read
WIDTHS_PX = 3, 9  # a stripe must end within one of these, on both sides
CONTRAST, OVER_NOISE = 0.07, 4.0  # times a pixel's brightness, and the ground's median deviation
LEAST_ROWS, MOST_SLANT_PX = 5, 3
DARK = 20  # a pixel no brighter than this has little colour to judge by


def _likeness(pixels: Array, colour: str) -> tuple[Array, Array]:
    """Return how strongly each pixel has the colour, and that less what it has of other hues."""
    paint = np.array(rgb(colour), float)
    if np.ptp(paint) < DARK:  # white or black
        likeness = pixels.mean(axis=-1) * np.copysign(0.3, paint.mean() - 127)
        return likeness, likeness
    hue = (paint - paint.mean()) / np.linalg.norm(paint - paint.mean())
    along, across = pixels @ hue, pixels @ np.cross(hue, [3**-0.5] * 3)
    return along, np.maximum(along - np.abs(across), 0)


def shows_line(pictures: Array, colour: str) -> Array:
    """Say of each picture of SIZE whether a stripe of this colour runs through several rows."""
    ground = pictures[:, SIZE[0] // 2 :].astype(float)
    rough, likeness = _likeness(ground, colour)
    noise = np.median(np.abs(rough - np.median(rough, axis=2, keepdims=True)), axis=(1, 2))
    far, width = WIDTHS_PX[-1], SIZE[1]
    padded = np.pad(likeness, ((0, 0), (0, 0), (far, far)), "edge")
    sides = [
        np.maximum(padded[..., far - px :][..., :width], padded[..., far + px :][..., :width])
        for px in WIDTHS_PX
    ]
    least = np.maximum(CONTRAST * (ground.max(axis=3) + DARK), OVER_NOISE * noise[:, None, None])
    stripe = likeness - np.min(sides, axis=0) > least
    # Count the stripe's rows along the best path up the picture, less those where it is missing.
    within_reach = np.abs(np.subtract.outer(range(width), range(width))) <= MOST_SLANT_PX
    count, seen = np.zeros((len(pictures), width), np.int8), np.zeros(len(pictures), bool)
    for row in stripe.swapaxes(0, 1):
        count = (count[:, None] * within_reach).max(axis=2) + np.where(row, 1, -1)
        seen |= count.max(axis=1) >= LEAST_ROWS
    return seen
