"""Finding the line with no hint of where it is, or where a start line hides it.

One row cannot tell a line from a red kerb, so each stripe is followed up and down the picture.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.perception.stripes import MIN_CONTRAST, Stripe, find_stripes

NEARBY = (0.004, 0.012, 0.025, 0.04, 0.06, 0.085, 0.115, 0.15)  # of the picture's height
MAX_SLANT = 8  # columns for each row, while a trail's direction is not known
MIN_TRAIL = 5  # of the 17 rows; JPEG's blocks make shorter ones

Trail = dict[int, Stripe]  # by row


class Crossing(NamedTuple):
    x: float
    width: int
    has_white_blocks: bool


def search(frame: Array, row: float, colour: str) -> list[float]:
    """Return the columns at which lines cross a fractional row."""
    upper, lower = math.floor(row), math.ceil(row)
    steps = [0, *(math.ceil(part * len(frame)) for part in NEARBY)]
    rows = {upper - step for step in steps} | {lower + step for step in steps}
    stripes = {r: find_stripes(frame, r, colour) for r in sorted(rows) if 0 <= r < len(frame)}

    crossings = []
    for trail in _trails(stripes):
        if len(trail) < min(MIN_TRAIL, len(stripes)) or _edges_the_road(trail):
            continue
        clear = _clear_part(trail)
        blocks = any(_has_white_block(frame[r], r, clear) for r in stripes.keys() - clear.keys())
        if not min(clear) <= row <= max(clear):
            clear = trail
        closest = min(clear, key=lambda each: abs(each - row))
        x = float(np.interp(row, sorted(clear), [clear[each].x for each in sorted(clear)]))
        hidden = min(clear) < row < max(clear) and _under_white(frame[upper], x, clear[closest])
        if blocks or hidden or upper in trail or lower in trail:
            crossings.append(Crossing(x, clear[closest].width, blocks))
    inner = _without_road_edges(sorted(crossings), frame.shape[1])
    return [crossing.x for crossing in inner if not crossing.has_white_blocks]


def _trails(stripes: dict[int, list[Stripe]]) -> Iterator[Trail]:
    """Join the rows' stripes into trails, the boldest first."""
    free = {row: list(found) for row, found in stripes.items()}
    seeds = [(row, stripe) for row, found in stripes.items() for stripe in found]
    for start, seed in sorted(seeds, key=lambda pair: -pair[1].strength):
        if seed not in free[start]:
            continue
        free[start].remove(seed)
        trail = {start: seed}
        for tried, row in enumerate(sorted(free.keys() - {start}, key=lambda r: abs(r - start))):
            x, _, reach = _expected(trail, row)
            near = [each for each in free[row] if abs(each.x - x) < reach + each.width / 2]
            if near:
                trail[row] = min(near, key=lambda stripe: abs(stripe.x - x))
                free[row].remove(trail[row])
            elif len(trail) == 1 and tried == 2:  # with no direction, it cannot cross a gap
                break
        yield trail


def _expected(trail: Trail, row: int) -> tuple[float, int, float]:
    """Return the column and width that a trail should have at a row, and how far it may stray."""
    nearest = sorted(trail, key=lambda each: abs(each - row))[:4]
    last, before = nearest[0], nearest[-1]
    x, width, *_ = trail[last]
    slant = (x - trail[before].x) / (last - before or 1)
    swerve = MAX_SLANT if last == before else 1 + abs(slant) / 2
    return x + slant * (row - last), width, width / 2 + abs(row - last) * swerve


def _clear_part(trail: Trail) -> Trail:
    """Leave out what looks unlike the boldest stripe, as where JPEG smears red into white."""
    boldest = max(trail.values(), key=lambda stripe: stripe.strength)
    allowed = MIN_CONTRAST / 2 + math.dist(boldest.paint, boldest.left) / 3
    alike = {row: s for row, s in trail.items() if math.dist(s.paint, boldest.paint) < allowed}
    road = np.median([(*s.left, *s.right) for s in trail.values()], axis=0).tolist()
    on_road = {r: s for r, s in alike.items() if math.dist(s.left + s.right, road) < MIN_CONTRAST}
    return on_road or alike


def _edges_the_road(trail: Trail) -> bool:
    """Say whether the ground is mostly paler on one side, which the tint alone does not show."""
    return 3 * sum(stripe.on_even_ground for stripe in trail.values()) < len(trail)


def _has_white_block(pixels: Array, row: int, trail: Trail) -> bool:
    """Say whether a trail turns white here. A start line would have more white beside it."""
    x, width, _ = _expected(trail, row)
    if not 0 <= x <= len(pixels) - 1:
        return False
    size = width // 4 * 2 + 3
    brightness = np.convolve(pixels.mean(axis=1), np.ones(size) / size, "same")
    stripe = next(iter(trail.values()))
    road, block = np.mean(stripe.left + stripe.right), brightness[round(x)]
    aside = np.abs(np.arange(len(brightness)) - x)
    beside = brightness[(aside > width + 2) & (aside < max(3 * width + 8, len(aside) / 10))].max(
        initial=0
    )
    is_white = block > max(road, np.mean(stripe.paint)) + MIN_CONTRAST / 2
    return bool(is_white and beside < (road + block) / 2)


def _under_white(pixels: Array, x: float, stripe: Stripe) -> bool:
    """Say whether something white lies near column x, as a start line does."""
    reach = len(pixels) // 12
    around = pixels[max(round(x) - reach, 0) : round(x) + reach + 1]
    return bool(around.min(axis=1).max() > min(*stripe.left, *stripe.right) + MIN_CONTRAST / 2)


def _without_road_edges(crossings: list[Crossing], columns: int) -> list[Crossing]:
    """The outermost two are kerbs if they are alike in width, with the car well between them."""
    if len(crossings) > 1:
        left, *between, right = crossings
        span = right.x - left.x
        if abs(left.x + right.x - columns) < 0.6 * span and 0.6 < left.width / right.width < 1.67:
            return between
    return crossings
