"""Drawing shapes on the ground as fonts are drawn.

Each edge adds its change of colour to the pixels where it crosses a row, and a sum along the row
then fills the shapes. A change is one integer of four 16-bit lanes: red, green, blue and road.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from f1_follow_line.geometry import Array

STEPS = 64  # a pixel's height is covered in this many parts, so that edges are smooth
LEVELS = 4  # of circles, round 1, 8, 64 and 512 neighbouring quadrilaterals

_OPTIONS: Any = {"cache": True, "error_model": "numpy", "fastmath": {"nnan", "nsz"}}
compiled: Any = njit(**_OPTIONS, nogil=True)
# Counting references to the arrays would cost more than these small functions' work.
inner: Any = njit(**_OPTIONS, _nrt=False, forceinline=True)  # type: ignore[call-overload]


class View(NamedTuple):
    """One car's camera. Here a pixel's corners are at whole numbers."""

    x: float
    y: float
    cos: float
    sin: float
    height_m: float
    cos_pitch: float
    sin_pitch: float
    focal_x: float
    focal_y: float
    width: int
    height: int
    near_m: float  # the ground is drawn between these distances ahead
    far_m: float
    smooth: bool  # or a pixel shows only what lies at its centre, as Gazebo's do


def circles_round(quads: Array) -> Array:
    """Return (level, block, 3): the centre and radius of each block of quadrilaterals."""
    circles = np.zeros((LEVELS, len(quads), 3))
    low, high = quads.min(axis=1), quads.max(axis=1)
    for level in circles:
        level[: len(low)] = np.column_stack([low + high, np.hypot(*(high - low).T)]) / 2
        eighths = np.arange(0, len(low), 8)
        low, high = np.minimum.reduceat(low, eighths), np.maximum.reduceat(high, eighths)
    return circles


@inner
def on_ground(view: View, x: float, y: float) -> tuple[float, float]:
    """Return how far ahead of the car a point is, and how far to its left."""
    x, y = x - view.x, y - view.y
    return x * view.cos + y * view.sin, y * view.cos - x * view.sin


@inner
def next_in_view(view: View, circles: Array, index: int, end: int, margin_m: float) -> int:
    """Skip whole blocks that are out of the picture, so that a long track costs no more."""
    level, spread = LEVELS - 1, view.width / 2 / view.focal_x
    while level >= 0 and index < end:
        size, block = 1 << 3 * level, index >> 3 * level
        if index & (size - 1) == 0:
            ahead, left = on_ground(view, circles[level, block, 0], circles[level, block, 1])
            radius = circles[level, block, 2] + margin_m
            depth = ahead * view.cos_pitch + view.height_m * view.sin_pitch
            beside = abs(left) - spread * (depth + radius)
            if max(view.near_m - ahead, ahead - view.far_m, beside) > radius:
                index, level = index + size, LEVELS
        level -= 1
    return index


@inner
def _project(view: View, ahead: float, left: float, slope: float) -> tuple[float, int]:
    """Return the column, and the row in STEPS, of an edge's end, cut to the ground in view."""
    cut = min(max(ahead, view.near_m), view.far_m)
    nearness = 1 / (cut * view.cos_pitch + view.height_m * view.sin_pitch)
    drop = view.height_m * view.cos_pitch - cut * view.sin_pitch
    column = view.width / 2 - view.focal_x * (left + (cut - ahead) * slope) * nearness
    row = int((view.height / 2 + view.focal_y * drop * nearness) * STEPS + 0.5)
    return column, min(max(row, 0), view.height * STEPS)


@inner
def add_edge(
    view: View, changes: Array, start: tuple[float, float], end: tuple[float, float], paint: int
) -> None:
    """Add an edge between two points on the ground. The paint lies to its left."""
    slope = (end[1] - start[1]) / (end[0] - start[0] + 1e-12)
    x, top = _project(view, start[0], start[1], slope)
    last_x, bottom = _project(view, end[0], end[1], slope)
    if top > bottom:
        x, top, last_x, bottom, paint = last_x, bottom, x, top, -paint
    per_step = (last_x - x) / max(bottom - top, 1)
    while top < bottom:
        row = top // STEPS
        steps = min((row + 1) * STEPS, bottom) - top
        # Across the row the paint comes in as a ramp, which is at least one pixel long.
        middle, length = x + per_step * steps / 2, max(abs(per_step) * steps, 1.0)
        whole, to_centre = steps, row * STEPS + STEPS // 2 - top
        if not view.smooth:
            middle, length = x + per_step * to_centre, 1e-6
            whole = STEPS if 0 <= to_centre < steps else 0
        begin = middle - length / 2 - 0.5
        first = int(min(max(begin + 1, 0.0), view.width))
        last = int(min(max(begin + length + 1, 0.0), view.width))
        done, rate = 0, whole / length
        for column in range(first, last):
            part = int((column - begin) * rate + 0.5)
            changes[np.uint64(row * view.width + column)] += (part - done) * paint
            done = part
        # At the right edge this is the next row's first pixel, where the row's sum ends at zero.
        changes[np.uint64(row * view.width + last)] += (whole - done) * paint
        x, top = x + per_step * steps, top + steps


@inner
def ground_ahead(view: View, row: float) -> float:
    """Return how far ahead the ground in a row is, or infinity for the sky."""
    down = (row - view.height / 2) / view.focal_y
    fall = view.sin_pitch + down * view.cos_pitch
    return view.height_m * (view.cos_pitch - down * view.sin_pitch) / fall if fall > 0 else math.inf
