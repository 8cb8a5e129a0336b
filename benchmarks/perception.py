"""Perception on Gazebo's frames, beside thresholding the whole frame with OpenCV."""

from collections.abc import Iterator
from contextlib import closing

import cv2

from benchmarks.tools import Row, follower, seconds_each
from f1_follow_line.env import FollowLineVectorEnv
from f1_follow_line.geometry import Array
from f1_follow_line.perception.tracker import LineTracker


def threshold(frame: Array) -> Array:
    hsv = cv2.cvtColor(frame, cv2.COLOR_RGB2HSV)
    return cv2.inRange(hsv, (0, 60, 40), (10, 255, 255)) | cv2.inRange(
        hsv, (165, 60, 40), (180, 255, 255)
    )


def _row(width: int, height: int) -> Row:
    with closing(FollowLineVectorEnv(sim="gazebo", image_width=width, image_height=height)) as env:
        step, frames = follower(env), []
        for _ in range(20):
            step()
            frames += env.frames()
    tracker = LineTracker(env.settings)
    calls = (lambda: list(map(tracker, frames)), lambda: [threshold(f).shape for f in frames])
    ours, theirs = (1e6 * taken / len(frames) for taken in seconds_each(*calls, repeats=3))
    return Row(
        f"perception at {width}x{height}", f"{ours:.0f} and {theirs:.0f} µs", theirs / ours, 10
    )


def rows() -> Iterator[Row]:
    yield _row(640, 480)
    yield _row(1920, 1080)
