"""A simple picture of what the twin's camera would see. It is for people; nothing drives by it."""

import math

import cv2
import numpy as np

from f1_follow_line.geometry import Array, seen_from
from f1_follow_line.perception.camera import Camera
from f1_follow_line.settings import Settings, rgb
from f1_follow_line.track.centre_line import Track

SKY, GRASS, ROAD = (205, 226, 246), (98, 145, 92), (66, 66, 68)
AHEAD_M = np.geomspace(1, 41, 80) - 2  # from behind the car, finest where it is nearest
NEAREST_M = 0.05
FRACTION_BITS = 4
DRAWN_WIDTH = 480  # OpenCV fattens thin shapes, so small pictures are drawn larger first


def draw_view(
    settings: Settings, track: Track, station_m: float, direction: int, pose: Array
) -> Array:
    size = settings.image_width, settings.image_height
    finer = math.ceil(DRAWN_WIDTH / size[0])
    camera = Camera.from_settings(settings, (finer * size[1], finer * size[0]))
    picture = np.full((camera.height, camera.width, 3), GRASS, np.uint8)
    horizon = camera.centre_row - camera.focal_y_px * math.tan(camera.pitch_rad)
    picture[: max(math.ceil(horizon), 0)] = SKY
    line = track.pose_at(
        station_m + direction * AHEAD_M[: np.searchsorted(AHEAD_M, track.length_m / 2)]
    )
    to_left = np.column_stack([-np.sin(line[:, 2]), np.cos(line[:, 2])])
    bands = (settings.road_width_m, ROAD), (settings.line_width_m, rgb(settings.line_colour))
    for width_m, colour in bands:
        edges = line[:, :2] + np.array([-0.5, 0.5])[:, None, None] * width_m * to_left
        ahead, left = seen_from(pose, edges)
        visible = ahead.max(axis=0) > NEAREST_M
        pixels = np.stack(camera.project(np.maximum(ahead, NEAREST_M), left), axis=-1)
        right, other = (pixels.clip(-1e5, 1e5) * 2**FRACTION_BITS).astype(np.int32)
        for i in np.flatnonzero(visible[1:] | visible[:-1]):
            quad = np.array([right[i], right[i + 1], other[i + 1], other[i]])
            cv2.fillConvexPoly(picture, quad, colour, shift=FRACTION_BITS)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
