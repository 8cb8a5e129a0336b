"""Seeded photographs of a line on a floor, by cameras that differ as people's do."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from f1_follow_line.perception.camera import Camera

PAINTS = {
    "red": [(200, 25, 25), (130, 15, 20), (215, 60, 45), (235, 70, 110)],
    "yellow": [(240, 215, 40), (225, 185, 55), (200, 225, 40), (240, 230, 140)],
    "blue": [(20, 50, 190), (70, 150, 230), (25, 45, 120)],
    "green": [(30, 160, 60), (20, 110, 60)],
    "white": [(245, 245, 245), (225, 222, 210)],
    "black": [(20, 20, 20), (45, 45, 55), (50, 42, 38)],
}
DARK = [(45, 45, 48), (85, 85, 88), (95, 90, 60), (60, 70, 85), (105, 70, 45), (125, 125, 120)]
LIGHT = [(215, 215, 210), (165, 150, 160), (190, 140, 95), (200, 185, 155), (150, 150, 150)]
SIZES = [(160, 120), (320, 240), (320, 180), (640, 480)]


class Photo(NamedTuple):
    frame: np.ndarray
    colour: str
    labels: list  # of (row, column or NaN, half the line's width)


def pinhole(size=(160, 120), fov_rad=math.pi / 2, height_m=0.35, pitch_rad=0.2):
    focal = size[0] / 2 / math.tan(fov_rad / 2)
    return Camera(*size, focal, focal, (size[0] - 1) / 2, (size[1] - 1) / 2, height_m, pitch_rad)


def floor_of(camera):
    """Return where each pixel's ray meets the floor, ahead and to the right, and if it does."""
    down = (np.arange(camera.height)[:, None] - camera.centre_row) / camera.focal_y_px
    across = (np.arange(camera.width) - camera.centre_column) / camera.focal_x_px
    cos, sin = math.cos(camera.pitch_rad), math.sin(camera.pitch_rad)
    drop = sin + down * cos
    depth = camera.height_m / np.maximum(drop, 1e-3)
    return np.broadcast_arrays(depth * (cos - down * sin), depth * across, drop > 1e-3)


def arc(ahead, right, aside_m=0.0, heading_rad=0.0, curvature=0.0):
    """Return how far points lie to the right of an arc from beside the lens, and along it."""
    cos, sin, bend = (
        math.cos(heading_rad),
        math.sin(heading_rad),
        curvature + 1e-7 * (abs(curvature) < 1e-8),
    )
    forward, side = ahead * cos + (right - aside_m) * sin, (right - aside_m) * cos - ahead * sin
    turned = np.arctan2(forward * bend, 1 - side * bend)
    return (1 - np.hypot(forward * bend, 1 - side * bend)) / bend, turned / bend


def band(away_m, width_m):
    """Return the share of each pixel that lies within a band round the zero of `away_m`."""
    per_px = np.hypot(*np.gradient(away_m)) + 1e-9
    right, left = (np.clip((away_m + s * width_m / 2) / per_px, -0.5, 0.5) for s in (1, -1))
    return right - left


def _blotches(rng, shape, cells):
    coarse = rng.standard_normal(cells).astype(np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _pattern(rng, ahead, right, line_m):
    """Return the brightness of a plain, tiled, planked or carpeted floor."""
    kind, angle = rng.integers(4), rng.uniform(-0.6, 0.6)
    across, along = arc(ahead, right, rng.uniform(), angle)
    shade = 1 + 0.03 * _blotches(rng, ahead.shape, (6, 8))
    if kind == 1:
        size = line_m * rng.uniform(6, 14)
        for axis in across, along:
            shade *= 1 - 0.3 * band((axis + size / 2) % size - size / 2, line_m / 5)
    if kind == 2:
        shade *= rng.uniform(0.88, 1.12, 64)[(across / line_m / 2.5).astype(int) % 64]
        shade *= rng.uniform(0.95, 1.05, 64)[(across / line_m * 4).astype(int) % 64]
    if kind == 3:
        shade *= 1 + 0.08 * _blotches(rng, ahead.shape, (60, 80))
    return shade


def _through_the_lens(rng, pixels):
    """Add shadow, glare, tint, exposure, vignetting, blur, noise and JPEG."""
    height, width = pixels.shape[:2]
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    if rng.random() < 0.4:
        angle = rng.uniform(0, 2 * np.pi)
        edge = (x * np.cos(angle) + y * np.sin(angle) - rng.uniform(0, 0.6)) / rng.uniform(
            0.01, 0.3
        )
        pixels *= 1 - rng.uniform(0.2, 0.55) * np.clip(edge, 0, 1)[..., None]
    if rng.random() < 0.4:
        (gx, gy), (wide, tall) = rng.uniform(-0.7, 0.7, 2), rng.uniform((0.08, 0.2), (0.3, 0.7))
        pixels += (
            rng.uniform(25, 80)
            * np.exp(-(((x - gx) / wide) ** 2) - ((y - gy) / tall) ** 2)[..., None]
        )
    pixels *= rng.uniform(0.55, 1.15) * rng.uniform(0.88, 1.12, 3)
    pixels *= 1 - rng.uniform(0, 0.25) * (x * x + y * y)[..., None]
    pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.3, 0.3 + width / 200))
    pixels += rng.uniform(0, 7) * rng.standard_normal(pixels.shape, np.float32)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 96))]
    _, data = cv2.imencode(".jpg", pixels.clip(0, 255).astype(np.uint8)[..., ::-1], quality)
    return cv2.imdecode(data, cv2.IMREAD_COLOR)[..., ::-1]


def photo(seed, bare=False):
    """Draw a solid or dashed line, or with `bare` none, and label up to three rows."""
    rng = np.random.default_rng(seed)
    colour = str(rng.choice(list(PAINTS)))
    floors = {"black": LIGHT, "white": DARK, "yellow": DARK + LIGHT[1:2]}.get(colour, DARK + LIGHT)
    camera = pinhole(SIZES[rng.integers(4)], rng.uniform(1, 2), 0.2, rng.uniform(0.1, 1.1))
    ahead, right, ground = floor_of(camera)
    line_m = rng.uniform(0.015, 0.06)
    pixels = (_pattern(rng, ahead, right, line_m)[..., None] * rng.choice(floors)).astype("f")
    away, along = arc(ahead, right, *rng.uniform(-1, 1, 3) * (0.08, 0.35, 1.2))
    dash_m = line_m * rng.uniform(2.5, 6) if rng.random() < 0.3 else 1e3
    cover = band(away, line_m) * (along % (1.6 * dash_m) < dash_m) * (abs(along) < 1.2) * (not bare)
    pixels += (cover[..., None] * (rng.choice(PAINTS[colour]) - pixels)).astype("f")
    room = rng.uniform(30, 220, (5, 14, 1)) + rng.normal(0, 20, (5, 14, 3))
    room = cv2.resize(room, ahead.shape[::-1], interpolation=cv2.INTER_NEAREST)
    wall = ~ground | (ahead > 2.5)
    pixels[wall] = room[wall]

    labels = []
    rows = np.flatnonzero(ahead[:, 0] < 0.9)
    for row in rng.choice(rows, 3, replace=False).tolist():
        inside = np.flatnonzero(abs(away[row]) < line_m / 2)
        once = 2 < len(inside) < camera.width / 2 and np.ptp(inside) < len(inside)
        whole = once and inside[0] > 0 and inside[-1] < camera.width - 1
        if bare:
            labels.append((row, math.nan, 0))
        elif whole and cover[row, inside].min() > 0.3:
            labels.append((row, inside.mean(), len(inside) / 2))
    return Photo(_through_the_lens(rng, pixels), colour, labels)


def score(finder, photos):
    """Return the share of rows with a line that are read within it, and the lines made up."""
    right, made_up = [], 0
    for frame, colour, labels in photos:
        for row, column, half_width in labels:
            found = finder(frame, row, colour)
            if math.isnan(column):
                made_up += not math.isnan(found)
            else:
                right.append(abs(found - column) <= half_width)
    return np.mean(right), made_up
