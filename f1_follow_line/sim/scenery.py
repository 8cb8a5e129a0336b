"""What a circuit looks like, as painted quadrilaterals: for Gazebo's world and for the twin."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from f1_follow_line.geometry import Array
from f1_follow_line.settings import Settings
from f1_follow_line.track.centre_line import Track

VIEW_M = 60.0
KERB_WIDTH_M, KERB_STRIPE_M, KERB_RADIUS_M = 0.3, 0.6, 14.0
BARRIER_GAP_M, BARRIER_HEIGHT_M = 1.6, 0.16
START_SQUARE_M = 0.1
PAINTS = {
    "road": (85, 85, 88),
    "kerb": (215, 30, 30),
    "kerb white": (240, 240, 240),
    "white": (240, 240, 240),
    "black": (20, 20, 20),
    "barrier": (150, 160, 175),
}

SKY, GRASS = (0.62, 0.76, 0.92), (0.27, 0.53, 0.24)  # in linear light, as Gazebo takes them

Quads = Iterator[tuple[str, Array]]  # a paint's name and (n, 4, 3) corners


def blotches(rng: np.random.Generator, side: int, size: float) -> Array:
    """Return a square of smooth noise that repeats without a seam, with a deviation of 1."""
    smooth = gaussian_filter(rng.normal(size=(side, side)), size, mode="wrap")
    return (smooth - smooth.mean()) / smooth.std()


def _edge(poses: Array, left_m: float, z_m: float) -> Array:
    x, y, heading = poses.T
    aside = x - left_m * np.sin(heading), y + left_m * np.cos(heading)
    return np.column_stack([*aside, np.full(len(poses), z_m)])


def _strip(right: Array, left: Array) -> Array:
    return np.stack([right[:-1], right[1:], left[1:], left[:-1]], axis=1)


def band(poses: Array, one_m: float, other_m: float, z_m: float) -> Array:
    right, left = sorted((one_m, other_m))
    return _strip(_edge(poses, right, z_m), _edge(poses, left, z_m))


def _stations(track: Track, step_rad: float, longest_m: float) -> Array:
    """Return stations that lie close together in corners and far apart on straights."""
    effort = np.maximum(np.abs(track.curvature) / step_rad, 1 / longest_m) * track.spacing_m
    total = np.append(0, effort.cumsum())
    even = np.linspace(0, total[-1], math.ceil(total[-1]) + 1)
    return np.interp(even, total, np.arange(len(total)) * track.spacing_m)


def start_row_m(settings: Settings) -> float:
    """Return the depth of each of the start line's two rows of squares."""
    return min(START_SQUARE_M, settings.line_width_m)


def scenery(track: Track, settings: Settings) -> Quads:
    """The line lies at height zero, where perception expects it, and the rest just below."""
    half = settings.road_width_m / 2
    line = settings.line_width_m / 2
    yield "road", band(track.pose_at(_stations(track, 0.12, 4.0)), -half, half, -0.004)
    yield "line", band(track.pose_at(_stations(track, 0.04, 1.5)), -line, line, 0.0)

    squares = round(settings.road_width_m / START_SQUARE_M)
    across = np.linspace(-half, half, squares + 1)
    for row in (0, 1):
        poses = track.pose_at(np.array([row - 1, row]) * start_row_m(settings))
        for i in range(squares):
            yield ("white", "black")[(i + row) % 2], band(poses, across[i], across[i + 1], 0.001)

    tree = KDTree(track.points)

    def clear(quads: Array, distance_m: float) -> Array:
        """Where another stretch comes nearer than this one, nothing may stand in its way."""
        return (tree.query(quads[..., :2])[0] > distance_m - 0.05).all(axis=1)

    count = 2 * math.ceil(track.length_m / KERB_STRIPE_M / 2)
    stripes = track.pose_at(np.linspace(0, track.length_m, count + 1))
    bends = np.abs(track.curvature[np.arange(count) * len(track.points) // count])
    posts = track.pose_at(_stations(track, 0.2, 3.0))
    for side in (-1, 1):
        kerb = band(stripes, side * half, side * (half + KERB_WIDTH_M), -0.002)
        wanted = clear(kerb, half) & (bends > 1 / KERB_RADIUS_M)
        yield "kerb", kerb[::2][wanted[::2]]
        yield "kerb white", kerb[1::2][wanted[1::2]]
        aside = half + BARRIER_GAP_M
        wall = _strip(*(_edge(posts, side * aside, z) for z in (-0.01, BARRIER_HEIGHT_M)))
        wall = wall[clear(wall, aside)]
        yield "barrier", np.concatenate([wall, wall[:, ::-1]])
