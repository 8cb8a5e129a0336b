"""Drawing shapes on the ground as fonts are drawn.

Each edge adds its change of colour to the pixels where it crosses a row, and a sum along the row
then fills the shapes. A change is one integer of four 16-bit lanes: red, green, blue and road.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

from f1_follow_line.geometry import Array

STEPS = 64  # a pixel's height is covered in this many parts, so that edges are smooth
LEVELS = 4  # of circles, round 1, 8, 64 and 512 neighbouring quadrilaterals
EDGE = np.dtype([("x", "f8"), ("per_step", "f8"), ("top", "i8"), ("bottom", "i8"), ("paint", "i8")])

Point = tuple[float, float]  # on the ground: metres ahead of the car, and to its left
u64 = np.uint64  # an index that cannot be negative needs no test
_OPTIONS: Any = {"error_model": "numpy", "fastmath": {"nnan", "nsz"}}
compiled: Any = njit(**_OPTIONS, cache=True, nogil=True)
# Counting references to the arrays would cost more than these small functions' work.
inner: Any = register_jitable(**_OPTIONS, _nrt=False, forceinline=True)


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
def on_ground(view: View, x: float, y: float) -> Point:
    x, y = x - view.x, y - view.y
    return x * view.cos + y * view.sin, y * view.cos - x * view.sin


@inner
def find_in_view(
    view: View, circles: Array, first: int, end: int, margin_m: float, found: Array
) -> int:
    """List in `found[0]` those of these quadrilaterals that may show, and return how many.

    Only blocks in view are opened, so a long track costs no more.
    """
    spread = view.width / 2 / view.focal_x
    count = ((end - 1) >> 3 * LEVELS) - (first >> 3 * LEVELS) + 1
    for i in range(count):
        found[LEVELS % 2, i] = (first >> 3 * LEVELS) + i
    for level in range(LEVELS - 1, -1, -1):
        parents, kept, count = found[1 - level % 2, :count], found[level % 2], 0
        least, most = first >> 3 * level, (end - 1) >> 3 * level
        for parent in parents:
            for block in range(u64(max(8 * parent, least)), u64(min(8 * parent + 7, most) + 1)):
                ahead, left = on_ground(view, circles[level, block, 0], circles[level, block, 1])
                radius = circles[level, block, 2] + margin_m
                depth = ahead * view.cos_pitch + view.height_m * view.sin_pitch
                beside = abs(left) - spread * (depth + radius)
                kept[u64(count)] = block  # a branch here would often be mispredicted
                count += max(view.near_m - ahead, ahead - view.far_m, beside) < radius
    return count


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
def list_edge(view: View, edges: Array, count: int, start: Point, end: Point, paint: int) -> int:
    """List an edge that has the paint on its left, unless it is level, and return the new count.

    Listing has no branches, so the processor works on several edges' divisions at once.
    """
    slope = (end[1] - start[1]) / (end[0] - start[0] + 1e-12)
    start_x, start_y = _project(view, start[0], start[1], slope)
    end_x, end_y = _project(view, end[0], end[1], slope)
    edge, up = edges[u64(count)], start_y > end_y
    edge.x, edge.per_step = end_x if up else start_x, (end_x - start_x) / (end_y - start_y + 1e-12)
    edge.top, edge.bottom = min(start_y, end_y), max(start_y, end_y)
    edge.paint = -paint if up else paint
    return count + (start_y != end_y)


@inner
def add_edge(view: View, edge: Any, changes: Array) -> None:
    x, per_step, top, bottom, paint = edge.x, edge.per_step, edge.top, edge.bottom, edge.paint
    width = view.width
    while top < bottom:
        steps, row_begins = min(top | (STEPS - 1), bottom - 1) + 1 - top, top // STEPS * width
        middle, length, whole = x + per_step * steps / 2, abs(per_step) * steps, steps
        if not view.smooth:
            to_centre = STEPS // 2 - top % STEPS
            middle, length = np.rint(x + per_step * to_centre), 0.0
            whole = STEPS if 0 <= to_centre < steps else 0
        # Across the row the paint comes in as a ramp. Most are short enough to call a step.
        begin, done = middle - length / 2 - 0.5, 0
        if min(begin + length, width) - max(begin, -0.5) < 1.5:
            middle = min(max(middle, 0.0), width)
            first = int(middle)
            done, last = int(whole * (first + 1 - middle) + 0.5), first + 1
            changes[u64(row_begins + first)] += done * paint
        else:
            last, rate = int(min(begin + length + 1, width)), whole / length
            for column in range(int(max(begin + 1, 0.0)), last):
                part = int((column - begin) * rate + 0.5)
                changes[u64(row_begins + column)] += (part - done) * paint
                done = part
        # At the right edge this is the next row's first pixel, where the row's sum ends at zero.
        changes[u64(row_begins + last)] += (whole - done) * paint
        x, top = x + per_step * steps, top + steps


@inner
def ground_ahead(view: View, row: float) -> float:
    """Return how far ahead the ground in a row is, or infinity for the sky."""
    down = (row - view.height / 2) / view.focal_y
    fall = view.sin_pitch + down * view.cos_pitch
    return view.height_m * (view.cos_pitch - down * view.sin_pitch) / fall if fall > 0 else math.inf
