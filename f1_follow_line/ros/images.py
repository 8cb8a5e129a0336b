"""Camera frames to and from ROS, in whatever form the camera sends them."""

import copy
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from cv_bridge import CvBridge, CvBridgeError
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from f1_follow_line.errors import SimulatorError
from f1_follow_line.geometry import Array
from f1_follow_line.ros.graph import Feed, Reminder
from f1_follow_line.ros.messages import IMAGE

BYTES_PER_PIXEL = {"rgb8": 3, "bgr8": 3, "rgba8": 4, "bgra8": 4, "mono8": 1}
YUV = {
    "yuv422_yuy2": cv2.COLOR_YUV2RGB_YUY2,
    "yuyv": cv2.COLOR_YUV2RGB_YUY2,
    "yuv422": cv2.COLOR_YUV2RGB_UYVY,
    "uyvy": cv2.COLOR_YUV2RGB_UYVY,
}
LOSS_WINDOW, MAX_LOSS = 40, 0.2  # in frames sent, and as a share of them

_bridge = CvBridge()


def to_rgb(message: Image | CompressedImage) -> Array:
    """Return a frame as RGB: where the encoding allows, a view of the message's own bytes."""
    compressed = isinstance(message, CompressedImage)
    try:
        frame = _decompressed(message) if compressed else _unpacked(message)
    except (CvBridgeError, cv2.error, KeyError, TypeError, ValueError):
        frame = None
    if frame is None or frame.size == 0 or frame.dtype != np.uint8:
        raise SimulatorError(
            f"a {message.format if compressed else message.encoding!r} frame is damaged, or in an "
            f"encoding other than {', '.join([*BYTES_PER_PIXEL, *YUV])}, Bayer, JPEG and PNG."
        )
    return frame if frame.shape[2] == 3 else np.broadcast_to(frame, (*frame.shape[:2], 3))


def _decompressed(message: Any) -> Array | None:
    pixels = _bridge.compressed_imgmsg_to_cv2(message)
    return None if pixels is None else np.atleast_3d(pixels)[..., 2::-1]


def _unpacked(message: Any) -> Array:
    encoding = message.encoding.lower()
    size = 2 if encoding in YUV else BYTES_PER_PIXEL.get(encoding)
    if size is None:
        return _bridge.imgmsg_to_cv2(message, "rgb8")
    # Some cv_bridges ignore row padding and lack YUY2, but all can give the rows as plain bytes.
    rows = copy.copy(message)
    rows.encoding, rows.is_bigendian = "mono8", 0
    rows.width = rows.step = message.step or message.width * size
    pixels = _bridge.imgmsg_to_cv2(rows)[:, : message.width * size]
    pixels = pixels.reshape(message.height, message.width, size)
    if encoding in YUV:
        return cv2.cvtColor(pixels, YUV[encoding])
    return pixels[..., 2::-1] if encoding.startswith("bgr") else pixels[..., :3]


def image_message(frame: Array, header: Header) -> Image:
    """The cv_bridge on PyPI checks each byte in Python here, and fails on newer NumPys."""
    height, width = frame.shape[:2]
    image = Image(header=header, height=height, width=width, encoding="rgb8", step=3 * width)
    image.data.frombytes(np.ascontiguousarray(frame).data.cast("B"))
    return image


class CameraFeed(Feed):
    """The camera's newest Image or CompressedImage. It warns when frames are being lost."""

    def __init__(self, node: Node, receive: Callable[[Any], None]) -> None:
        self._first_number = self._taken = 0
        self._remind = Reminder()
        beside = f"{node.resolve_topic_name(IMAGE)}/compressed"
        sources = [(IMAGE, Image), (IMAGE, CompressedImage), (beside, CompressedImage)]
        super().__init__(node, sources, receive)

    def _take(self, message: Any, info: Any) -> None:
        super()._take(message, info)
        # A publisher numbers its messages, so the gaps show how many never got here.
        number = info.get("publication_sequence_number") or 0
        sent, self._taken = number - self._first_number, self._taken + 1
        counting = self._first_number > 0 and sent > 0 and self._publishers == 1
        if counting and sent < LOSS_WINDOW:
            return
        if counting and self._taken < (1 - MAX_LOSS) * sent:
            text = "Frames are being lost on %s: %d of the last %d were read.%s"
            self._remind(text, self.topic, self._taken, sent, self._hint())
        self._first_number, self._taken = number, 0
