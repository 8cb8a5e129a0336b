"""From a real camera's frames to those of an upright pinhole camera. It needs no ROS library."""

import logging
import math
from typing import Any

import cv2
import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.perception.camera import Camera
from f1_follow_line.settings import Settings

# In shares of the picture. The nearest wrong resolutions, such as 640x480 for 848x480, are further.
MAX_OFF_CENTRE = 0.12
MAX_COEFFICIENTS = {"": 8, "plumb_bob": 8, "rational_polynomial": 14, "equidistant": 4}

log = logging.getLogger(__name__)


class Lens:
    """Corrects frames of one (height, width). `camera` describes the corrected frames.

    `info` is a CameraInfo, live or from a bag. One that cannot be right is named in the log, and
    `camera_fov_rad` stands in. A `rectified` frame has had its distortion taken out already.
    """

    def __init__(
        self, settings: Settings, size: tuple[int, ...], info: Any = None, rectified: bool = False
    ) -> None:
        height, width = self.size = size[0], size[1]
        camera = Camera.from_settings(settings, self.size)
        self._step = -1 if settings.camera_upside_down else 1
        self._maps: Any = None
        if info is not None and np.any(info.k):  # an uncalibrated camera sends zeros
            try:
                matrix = _matrix(info, self.size, rectified)
                self._maps = None if rectified else _undistortion(info, matrix, self.size)
            except ValueError as error:
                log.warning("Ignoring camera_info, and using camera_fov_rad: %s.", error)
            else:
                (focal_x, _, column), (_, focal_y, row) = matrix[:2].tolist()
                if settings.camera_upside_down:
                    column, row = width - 1 - column, height - 1 - row
                camera = Camera(width, height, focal_x, focal_y, column, row, *camera[6:])
        self.camera = camera

    def __call__(self, frame: Array) -> Array:
        if self._maps:
            whole, fraction = self._maps
            frame = cv2.remap(frame, whole, fraction, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return frame[:: self._step, :: self._step]


def _matrix(info: Any, size: tuple[int, int], rectified: bool) -> Array:
    """Return the intrinsic matrix in the frame's own pixels, or raise a ValueError."""
    matrix = np.reshape(info.p, (3, 4))[:, :3] if rectified else np.reshape(info.k, (3, 3))
    focal, centre, frame = matrix.diagonal()[:2], matrix[:2, 2] + 0.5, np.array(size[::-1])
    binning = max(info.binning_x, 1), max(info.binning_y, 1)
    full = np.array([info.width, info.height]) if info.width and info.height else frame * binning
    roi, sensor = info.roi, "{}x{}".format(*full)
    corner, part = np.array([[roi.x_offset, roi.y_offset], [roi.width, roi.height]])
    part = np.where(part, part, full - corner)
    if not math.hypot(*(centre / full - 0.5)) <= MAX_OFF_CENTRE:
        raise ValueError(
            f"its centre, ({matrix[0, 2]:.0f}, {matrix[1, 2]:.0f}), is far from the middle of "
            f"{sensor}. Calibrate at this resolution"
        )
    if not (0.05 < focal[0] / full[0] < 10 and 0.7 < focal[1] / focal[0] < 1.4):
        raise ValueError(f"no lens has focal lengths of {focal.tolist()} pixels at {sensor}")
    if (corner + part > full).any() or (part <= 0).any():
        raise ValueError(f"its roi lies outside {sensor}")
    zoom = frame / part  # by binning, or because the frames were resized
    if not math.isclose(*(zoom * binning), rel_tol=0.02):
        raise ValueError("it is for {}x{}, and {}x{} has another shape".format(*part, *frame))
    (focal_x, focal_y), (column, row) = focal * zoom, (centre - corner) * zoom - 0.5
    return np.array([[focal_x, 0, column], [0, focal_y, row], [0, 0, 1]])


def _undistortion(info: Any, matrix: Array, size: tuple[int, int]) -> Any:
    """Return OpenCV's maps, or None where there is nothing to correct."""
    model, given = info.distortion_model, np.trim_zeros(np.array(info.d, float), "b")
    fisheye = model == "equidistant"  # which is no pinhole even with all zeros
    if not fisheye and not given.any():
        return None
    if len(given) > MAX_COEFFICIENTS.get(model, 0) or not np.isfinite(given).all():
        raise ValueError(
            f"its distortion, {model} {given.tolist()}, is no valid plumb_bob, "
            "rational_polynomial or equidistant one"
        )
    coefficients = np.pad(given, (0, MAX_COEFFICIENTS[model] - len(given)))
    maps: Any = (cv2.fisheye if fisheye else cv2).initUndistortRectifyMap
    return maps(matrix, coefficients, np.eye(3), matrix, size[::-1], cv2.CV_16SC2)
