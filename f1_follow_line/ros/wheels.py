"""The one way out to a car's wheels, with the limits that keep it safe."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.node import Node

from f1_follow_line.ros.graph import Reminder, steady_timer
from f1_follow_line.ros.guard import Guard, limited
from f1_follow_line.ros.messages import CAR_FRAME, CMD_VEL, header
from f1_follow_line.settings import Settings

STOP_REPEATS = 3  # a best-effort subscriber may miss one; after these the topic is free for others
LOOK_INTERVAL_S = 2.0


def command_lifetime_s(settings: Settings) -> float:
    """Return how long a command holds unless it is renewed."""
    return max(0.2, 1.5 * settings.period_s)


def command_type(settings: Settings) -> type[Twist] | type[TwistStamped]:
    return TwistStamped if settings.stamped else Twist


class Wheels:
    """Publishes `cmd_vel`, and stops the car when no new command comes in time."""

    def __init__(
        self, node: Node, settings: Settings, now_ns: Callable[[], int], guard: Guard
    ) -> None:
        self._now_ns, self._guard = now_ns, guard
        self.max_speed, self.moving = settings.max_speed, False
        self._node, self._scale, self._type = node, settings.scale, command_type(settings)
        self._publisher = node.create_publisher(self._type, CMD_VEL, 1)
        self._lock = threading.RLock()  # the watchdog may run in another thread
        self._stops_left, self._remind = 0, Reminder()
        self._watchdog = steady_timer(node, command_lifetime_s(settings), self._lapse)
        steady_timer(node, LOOK_INTERVAL_S, self._check_subscribers)

    def send(self, linear: float, angular: float, late_s: float | None, held_s: float) -> None:
        """Send a policy's answer to a frame, whose age is as `Guard.allow` takes it."""
        if not (math.isfinite(linear) and math.isfinite(angular)):
            self._remind("Stopped: the policy gave NaN or infinity.")
            return self.stop()
        with self._lock:
            # With nobody to move the car, the guard would take its picture for frozen.
            if self._publisher.get_subscription_count():
                command = limited(linear * self._scale, angular, self.max_speed)
                top_mps, now_s = self.max_speed or math.inf, time.monotonic()
                self._publish(*self._guard.allow(command, top_mps, late_s, held_s, now_s))
            self.moving, self._stops_left = True, STOP_REPEATS
            self._watchdog.reset()

    def stop(self) -> None:
        with self._lock:
            self._publish(0.0, 0.0)
            self.moving, self._guard.command = False, (0.0, 0.0)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Stop the car, and let no other thread move it."""
        with self._lock:
            self.close()
            yield

    def close(self) -> None:
        """Stop the car, and give the message time to arrive."""
        self.stop()
        self._publisher.wait_for_all_acked(Duration(seconds=0.3))

    def _publish(self, linear: float, angular: float) -> None:
        message = twist = Twist()
        twist.linear.x, twist.angular.z = linear, angular
        if self._type is TwistStamped:
            message = TwistStamped(header=header(self._now_ns(), CAR_FRAME), twist=twist)
        self._publisher.publish(message)

    def _lapse(self) -> None:
        with self._lock:
            if self._stops_left:
                self._stops_left -= 1
                self.stop()

    def _check_subscribers(self) -> None:
        topic, ours = self._publisher.topic_name, self._type.__name__
        subscribers = self._node.get_subscriptions_info_by_topic(topic)
        deaf = [
            f"{each.node_namespace.rstrip('/')}/{each.node_name} expects {each.topic_type}"
            for each in subscribers
            if not each.topic_type.endswith(f"/{ours}")
        ]
        if deaf:
            text = "%s on %s, and ignores the %s sent there. Set stamped to %s."
            self._remind(text, " and ".join(deaf), topic, ours, str(ours == "Twist").lower())
        elif self.moving and not subscribers:
            self._remind("Waiting for a subscriber to %s: no car gets these commands.", topic)
