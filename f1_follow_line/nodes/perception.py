"""The perception node: camera frames in, the line's points on the ground out."""

from typing import Any

from geometry_msgs.msg import PolygonStamped
from rclpy.context import Context
from sensor_msgs.msg import CameraInfo, Image

from f1_follow_line.errors import F1Error
from f1_follow_line.nodes.base import F1Node, Given, run_node, settings_from
from f1_follow_line.perception.camera import Camera
from f1_follow_line.perception.drawing import draw_points
from f1_follow_line.perception.tracker import LineTracker
from f1_follow_line.ros import messages
from f1_follow_line.ros.graph import Feed, Reminder
from f1_follow_line.ros.images import CameraFeed, image_message, to_rgb


class Perception(F1Node):
    NAME = "perception"
    LIVE = ("line_colour", "detect_colour")

    def __init__(self, context: Context, given: Given) -> None:
        super().__init__(context, settings_from({"sim": "ros", **given}))
        self._info: CameraInfo | None = None
        self._tracker: LineTracker | None = None
        self._remind = Reminder()
        self._line = self.create_publisher(PolygonStamped, messages.LINE, 1)
        self._debug = self.create_publisher(Image, messages.DEBUG_IMAGE, 1)
        Feed(self, [(self._info_topic(), CameraInfo)], self._on_info, optional=True)
        self._camera = CameraFeed(self, self._on_frame)

    def _info_topic(self) -> str:
        """Unless it is remapped itself, `camera_info` lies beside the image, wherever that is."""
        if self.is_remapped(messages.CAMERA_INFO):
            return messages.CAMERA_INFO
        image = self.resolve_topic_name(messages.IMAGE).removesuffix("/compressed")
        return f"{image.rpartition('/')[0]}/camera_info"

    def change(self, name: str, value: Any) -> None:
        super().change(name, value)
        if name == "line_colour":  # or a policy's detect_colour would hide the change
            self.settings = self.settings.replace(detect_colour=None)
        self._tracker = None

    def _on_info(self, info: CameraInfo) -> None:
        self._info = info

    def _tracker_for(self, size: tuple[int, int]) -> LineTracker:
        camera = messages.calibrated(Camera.from_settings(self.settings, size), self._info)
        if self._tracker is None or self._tracker.camera != camera or self._camera.jumped:
            self._tracker = LineTracker(self.settings, camera)
        return self._tracker

    def _on_frame(self, image: Any) -> None:
        try:
            frame = to_rgb(image)
            tracker = self._tracker_for((frame.shape[0], frame.shape[1]))
        except F1Error as error:  # the next frame, or a camera_info, may put it right
            self._remind("Cannot use %s: %s", self._camera.topic, error)
            return
        line = messages.line_message(image.header.stamp, tracker.distances_m, tracker(frame))
        self._line.publish(line)
        if self._debug.get_subscription_count():
            picture = draw_points(frame, tracker.rows, tracker.columns)
            self._debug.publish(image_message(picture, image.header))


def main() -> None:
    run_node(Perception)
