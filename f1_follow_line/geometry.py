"""Poses and orientations. A pose is (x, y, heading); a quaternion is (x, y, z, w), as in ROS."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def quaternion(heading_rad: ArrayLike) -> Array:
    half = np.asarray(heading_rad) / 2
    zero = np.zeros_like(half)
    return np.stack([zero, zero, np.sin(half), np.cos(half)], axis=-1)


def normalised(q: ArrayLike) -> Array:
    """Return unit quaternions. A zero one, as in an unfilled message, becomes no rotation."""
    q = np.asarray(q)
    largest = np.abs(q).max(axis=-1, keepdims=True)
    # Dividing by the largest part first keeps the squares from under- or overflowing.
    q = q / np.where(largest > 0, largest, 1)
    q[..., 3:] += largest == 0
    return q / np.linalg.norm(q, axis=-1, keepdims=True)


def heading(q: ArrayLike) -> Array:
    x, y, z, w = np.moveaxis(normalised(q), -1, 0)
    return np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def angle_between(p: ArrayLike, q: ArrayLike) -> Array:
    """Return the rotation from p to q, in [0, pi]. Unlike arccos, this is exact near zero."""
    p, q = normalised(p), normalised(q)
    apart, opposed = np.linalg.norm(p - q, axis=-1), np.linalg.norm(p + q, axis=-1)
    return 4 * np.arctan2(np.minimum(apart, opposed), np.maximum(apart, opposed))


def heading_error(a_rad: ArrayLike, b_rad: ArrayLike) -> Array:
    return angle_between(quaternion(a_rad), quaternion(b_rad))


def seen_from(pose: Array, xy: Array) -> tuple[Array, Array]:
    """Return how far ahead of `pose`, and how far to its left, the points `xy` lie."""
    dx, dy = xy[..., 0] - pose[..., 0], xy[..., 1] - pose[..., 1]
    cos, sin = np.cos(pose[..., 2]), np.sin(pose[..., 2])
    return dx * cos + dy * sin, dy * cos - dx * sin
