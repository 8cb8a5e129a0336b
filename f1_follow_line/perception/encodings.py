"""The pixels of a ROS image message, live or from a bag. It needs no ROS library."""

import re
from typing import Any

import cv2
import numpy as np

from f1_follow_line.errors import F1Error
from f1_follow_line.geometry import Array

RGB, BGR = slice(3), slice(2, None, -1)
# Bytes for each pixel, and either the bytes that hold its colour or OpenCV's conversion.
ENCODINGS: dict[str, tuple[int, slice | int]] = {
    "rgb8": (3, RGB),
    "bgr8": (3, BGR),
    "rgba8": (4, RGB),
    "bgra8": (4, BGR),
    "8uc3": (3, BGR),
    "8uc4": (4, BGR),
    "8uc1": (1, slice(1)),
    "mono8": (1, slice(1)),
    "mono16": (2, slice(1, 2)),
    "rgb16": (6, slice(1, 6, 2)),
    "bgr16": (6, slice(5, None, -2)),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "nv21": (1, cv2.COLOR_YUV2RGB_NV21),
    "nv12": (1, cv2.COLOR_YUV2RGB_NV12),
    "bayer_rggb8": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGRBG2RGB),
}


def to_rgb(message: Any) -> Array:
    """Return an Image or a CompressedImage as RGB: where it can be, a view of the message."""
    compressed = hasattr(message, "format")
    kind = message.format if compressed else message.encoding
    data = np.frombuffer(message.data, np.uint8)
    try:
        frame = _decompressed(data, kind.lower()) if compressed else _unpacked(data, message)
    except (cv2.error, KeyError, ValueError):
        frame = None
    if frame is None or frame.size == 0:
        raise F1Error(
            f"a {kind!r} frame is damaged, or in an encoding other than JPEG, PNG, "
            f"{', '.join(ENCODINGS)}."
        )
    return frame if frame.shape[2] == 3 else np.broadcast_to(frame, (*frame.shape[:2], 3))


def _decompressed(data: Array, kind: str) -> Array | None:
    """image_transport writes "SOURCE; CODEC compressed GIVEN", with what it gave to OpenCV.

    OpenCV expects BGR, so a file made from RGB has red and blue swapped. With no GIVEN it was
    given the source as it came. Any other format, such as "jpeg" or "rgb8", is an ordinary file.
    """
    pixels = cv2.imdecode(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    stated = re.fullmatch(r"(\w+);\s*\w+ compressed\s*(\w*)", kind.strip())
    given = (stated[2] or stated[1]) if stated else "bgr8"
    if pixels is None or given.startswith("rgb"):
        return pixels
    if given.startswith("bayer"):
        return _converted(pixels[..., :1], ENCODINGS[given][1])
    return pixels[..., BGR]


def _unpacked(data: Array, message: Any) -> Array:
    encoding = message.encoding.lower()
    size, colour = ENCODINGS[encoding]
    height, width = message.height, message.width
    step = message.step or width * size
    if encoding.startswith("nv") and height:
        height += height // 2  # the colour's rows follow those of the brightness
        step = min(step, len(data) // height)  # some drivers count both in `step`
    pixels = data[: height * step].reshape(height, step)[:, : width * size]
    pixels = pixels.reshape(height, width, size)
    if encoding.endswith("16") and message.is_bigendian:
        pixels = np.roll(pixels, 1, axis=2)  # puts the high bytes where they are expected
    return _converted(pixels, colour)


def _converted(pixels: Array, colour: slice | int) -> Array:
    return pixels[..., colour] if isinstance(colour, slice) else cv2.cvtColor(pixels, colour)
