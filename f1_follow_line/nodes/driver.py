"""The driver node: the line in, a policy's commands out, and a stop whenever in doubt."""

import logging
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PolygonStamped
from nav_msgs.msg import Odometry
from rclpy.context import Context
from std_srvs.srv import SetBool

from f1_follow_line.errors import F1Error
from f1_follow_line.geometry import Array
from f1_follow_line.nodes.base import F1Node, Given, policy_from, run_node
from f1_follow_line.nodes.plan import DEFAULT_POLICY, require_driving_sim
from f1_follow_line.ros import messages
from f1_follow_line.ros.graph import REMINDER_S, Feed, Reminder, steady_timer
from f1_follow_line.ros.wheels import Wheels
from f1_follow_line.sim import simulator_kind
from f1_follow_line.task.line_watch import LineWatch
from f1_follow_line.task.observations import Senses

log = logging.getLogger(__name__)


class Driver(F1Node):
    NAME = "driver"
    LIVE = ("max_speed",)

    def __init__(self, context: Context, given: Given) -> None:
        given = {"sim": "ros", **given}  # unless told otherwise, this may be a real robot
        name, config = given.pop("policy", DEFAULT_POLICY), given.pop("config", None)
        self._policy = policy_from(name, config, given)
        settings = self._policy.settings
        require_driving_sim(settings)
        super().__init__(context, settings)
        self._watch, observation = LineWatch(settings), self._policy.observation
        self._wheels, self._remind = Wheels(self, settings), Reminder()
        self._enabled, self._line_s = True, time.monotonic()
        self._motion = math.nan, math.nan  # m/s and rad/s
        self._needs_odometry = observation.reads_motion
        if self._needs_odometry:
            self._odometry = Feed(self, [(messages.ODOM, Odometry)], self._on_odometry)
        if observation.reads_picture:
            from f1_follow_line.ros.images import CameraFeed  # OpenCV is large

            self._input: Feed = CameraFeed(self, self._on_frame)
        else:
            self._input = Feed(self, [(messages.LINE, PolygonStamped)], self._on_line)
        self.create_service(SetBool, "enable", self._on_enable)
        log.info("Driving with %s on %s.", name, self.resolve_topic_name(messages.CMD_VEL))
        self._ask_for_max_speed()
        steady_timer(self, REMINDER_S, self._ask_for_max_speed)

    def _needs_max_speed(self) -> bool:
        return not simulator_kind(self.settings).can_be_placed and self.settings.max_speed is None

    def _ask_for_max_speed(self) -> None:
        if self._needs_max_speed():
            text = "Nothing moves until max_speed is given, in m/s: ros2 param set %s max_speed 0.2"
            log.warning(text, self.get_fully_qualified_name())

    def change(self, name: str, value: Any) -> None:
        super().change(name, value)
        self._wheels.max_speed = self.settings.max_speed

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._enabled = request.data
        if not self._enabled:
            self._wheels.stop()
        response.success, response.message = True, "enabled" if self._enabled else "disabled"
        log.info("The driver is %s.", response.message)
        return response

    def _on_odometry(self, odometry: Odometry) -> None:
        self._motion = messages.odometry_motion(odometry)

    def _on_line(self, line: PolygonStamped) -> None:
        elapsed_s, self._line_s = self._input.received_s - self._line_s, self._input.received_s
        if self._input.jumped:
            self._watch.reset()
        try:
            offsets = messages.line_offsets(line, self.settings.distances_m)
        except F1Error as error:
            return self._halt(str(error))
        if self._needs_odometry:
            age_s = time.monotonic() - self._odometry.received_s
            if age_s > messages.MAX_ODOMETRY_AGE_S or not math.isfinite(sum(self._motion)):
                return self._halt(f"this policy needs the speed from {self._odometry.topic}.")
        held, lost = self._watch(offsets[None], elapsed_s)
        if lost[0]:
            return self._halt("the line is lost.")
        self._drive(held, lambda _: np.empty(0), line)

    def _on_frame(self, image: Any) -> None:
        from f1_follow_line.ros.images import to_rgb

        try:
            frame = to_rgb(image)
        except F1Error as error:
            return self._halt(str(error))
        self._drive(np.empty((1, 0)), lambda _: frame, image)

    def _may_drive(self) -> bool:
        """While it may not, the driver leaves `cmd_vel` to others, such as a joystick."""
        return self._enabled and not self._needs_max_speed()

    def _drive(self, offsets: Array, frame: Callable[[int], Array], source: Any) -> None:
        if self._may_drive():
            if self._input.jumped or not self._wheels.moving:
                self._policy.reset()
            speed, turn, time_s = np.array([*self._motion, time.monotonic()])[:, None]
            linear, angular = self._policy.drive(Senses(offsets, speed, turn, time_s, frame))[
                0
            ].tolist()
            self._wheels.send(linear, angular, messages.stamp_ns(source))

    def _halt(self, reason: str) -> None:
        if self._may_drive():
            self._wheels.stop()
        self._remind(f"Standing still: {reason}")

    def close(self) -> None:
        self._wheels.close()


def main() -> None:
    run_node(Driver)
