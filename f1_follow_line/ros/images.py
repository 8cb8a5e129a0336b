"""A camera's frames over ROS, in whatever form it sends them."""

import zlib
from collections import deque
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from f1_follow_line.errors import F1Error
from f1_follow_line.geometry import Array
from f1_follow_line.perception.encodings import to_rgb
from f1_follow_line.perception.lens import Lens
from f1_follow_line.ros.graph import Feed, Reminder, is_remapped
from f1_follow_line.ros.guard import Picture
from f1_follow_line.ros.messages import CAMERA_INFO, IMAGE
from f1_follow_line.settings import Settings

LOSS_WINDOW, MAX_LOSS = 40, 0.2  # in frames sent, and as a share of them
BUFFERS = 8  # a stalled driver may go round its ring of old frames
THUMBNAIL, MOVED_VALUES = (32, 24), 6


class CameraFeed(Feed):
    """Passes on each Image or CompressedImage with its corrected frame, and says what is wrong."""

    lens: Lens  # of the last frame

    def __init__(
        self, node: Node, settings: Settings, receive: Callable[[Any, Array], None]
    ) -> None:
        self._settings, self._use, self._remind = settings, receive, Reminder()
        self._first_number = self._taken = 0
        self._info: CameraInfo | None = None
        self._lens_for: tuple[int, ...] = ()
        topic = node.resolve_topic_name(IMAGE)
        folder, _, name = topic.removesuffix("/compressed").rpartition("/")
        self._rectified = name.startswith("image_rect")
        beside = CAMERA_INFO if is_remapped(node, CAMERA_INFO) else f"{folder}/camera_info"
        Feed(node, [(beside, CameraInfo)], self._on_info, optional=True)
        sources = [(IMAGE, Image), (IMAGE, CompressedImage)]
        super().__init__(node, [*sources, (f"{topic}/compressed", CompressedImage)], self._on_image)

    def _on_info(self, info: CameraInfo) -> None:
        info.header = Header()
        if repr(info) != repr(self._info):  # as text, in which NaN equals NaN
            self._info, self._lens_for = info, ()

    def _on_image(self, image: Any) -> None:
        try:
            frame = to_rgb(image)
            if frame.shape != self._lens_for:
                self.lens = Lens(self._settings, frame.shape, self._info, self._rectified)
                self._lens_for = frame.shape
            self._use(image, self.lens(frame))
        except F1Error as error:  # the next frame, or a camera_info, may put it right
            self._remind("Cannot use %s: %s", self.topic, error)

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


class Changes:
    """Tells how each frame differs from those before."""

    def __init__(self) -> None:
        self._checksums: deque[int] = deque(maxlen=BUFFERS)
        self._before: Array | None = None  # when the picture last moved, so slow change adds up

    def __call__(self, image: Any, frame: Array) -> Picture:
        step = max(len(frame) // 120, 1)
        sample = np.ascontiguousarray(frame[::step, ::step])
        # A compressed file may hold the time as well as the pixels.
        checksum = zlib.crc32(image.data if isinstance(image, Image) else sample.data)
        repeated = checksum in self._checksums
        self._checksums.append(checksum)
        if repeated:
            return Picture.REPEATED
        small = cv2.resize(sample, THUMBNAIL, interpolation=cv2.INTER_AREA)
        self._before = small if self._before is None else self._before
        change: Array = cv2.absdiff(small, self._before)
        noise = np.clip(6 * (np.median(change) + 0.5), 5, 25)  # over four standard deviations
        if np.count_nonzero(change > noise) < MOVED_VALUES:
            return Picture.STILL
        self._before = small
        return Picture.MOVED
