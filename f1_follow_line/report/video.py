"""The onboard video: an animated WebP, which browsers play as they would show a picture."""

import io

import cv2
import numpy as np
from PIL import Image

from f1_follow_line.evaluation.laps import Trace
from f1_follow_line.geometry import Array
from f1_follow_line.perception.camera import Camera
from f1_follow_line.perception.drawing import draw_points
from f1_follow_line.policies.base import Policy

MAX_WIDTH_PX = 320


def marked_frames(trace: Trace, policy: Policy) -> list[Array]:
    """Return the trace's frames, each with the points that the policy was given."""
    height, width = trace.frames[0].shape[:2]
    shrink = min(1, MAX_WIDTH_PX / width)
    height, width = max(round(height * shrink), 1), round(width * shrink)
    frames = [cv2.resize(f, (width, height), interpolation=cv2.INTER_AREA) for f in trace.frames]
    if not policy.observation.reads_line:
        return frames
    settings = policy.settings
    camera, ahead_m = (
        Camera.from_settings(settings, (height, width)),
        np.array(settings.distances_m),
    )
    columns, rows = camera.project(ahead_m, -trace.offsets * ahead_m)
    return [draw_points(frame, rows, x) for frame, x in zip(frames, columns, strict=False)]


def onboard_video(trace: Trace, policy: Policy) -> bytes:
    first, *rest = map(Image.fromarray, marked_frames(trace, policy))
    content = io.BytesIO()
    timing = {"duration": round(1000 * policy.settings.period_s), "loop": 0}
    first.save(content, "webp", save_all=True, append_images=rest, quality=70, method=0, **timing)
    return content.getvalue()
