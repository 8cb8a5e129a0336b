"""Someone else's robot on a plain floor, with a camera that has faults. It has no timeout."""

import array
import time
from bisect import bisect_right

import cv2
import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CompressedImage, Image

from f1_follow_line.ros.messages import header, image_message, odometry_message

_DOWN, _RIGHT = (np.mgrid[:120, :160] - np.array([59.5, 79.5])[:, None, None]) / 80
_FALL = np.sin(0.2) + _DOWN * np.cos(0.2)
_DEPTH = 0.35 / np.where(_FALL > 0.02, _FALL, np.nan)
GROUND = _DEPTH * (np.cos(0.2) - _DOWN * np.sin(0.2) - 1j * _RIGHT)  # x ahead, and y to the left


class World:
    """A red line runs along x as far as `end_m`, or round a circle. The default camera sees it."""

    def __init__(self, noise=0, delay_s=0.0, end_m=np.inf, radius_m=None, lag_s=0.0):
        self.noise, self.delay_s, self.end_m, self.radius_m = noise, delay_s, end_m, radius_m
        self.place, self.heading, self.command = 0j, 0.0, (0.0, 0.0)
        self.motion, self._lag_s = np.zeros(2), lag_s
        self.frozen, self.fresh_noise = False, False
        self._history, self._rng = [(-np.inf, 0j, 0.0)], np.random.default_rng(0)

    def move(self, now_s, elapsed_s):
        self.motion += (self.command - self.motion) * elapsed_s / max(self._lag_s, elapsed_s)
        linear, angular = self.motion * elapsed_s
        self.place += linear * np.exp(1j * (self.heading + angular / 2))
        self.heading += angular
        self._history.append((now_s, self.place, self.heading))

    def photo(self, now_s):
        if not self.frozen:
            index = bisect_right(self._history, now_s - self.delay_s, key=lambda each: each[0])
            _, place, heading = self._history[index - 1]
            ground, radius = place + GROUND * np.exp(1j * heading), self.radius_m
            aside = np.abs(ground - 1j * radius) - radius if radius else ground.imag
            on_line = (np.abs(aside) < 0.05) & (ground.real < self.end_m)
            self._scene = np.where(on_line[..., None], (230, 0, 0), 85)
        if not self.frozen or self.fresh_noise:
            noise = self.noise * self._rng.standard_normal(self._scene.shape, np.float32)
            self._photo = (self._scene + noise).round().clip(0, 255).astype(np.uint8)
        return self._photo


def jpeg(frame, stamp):
    data = array.array("B", cv2.imencode(".jpg", frame[..., ::-1])[1].tobytes())
    return CompressedImage(header=stamp, format="jpeg", data=data)


class MockRobot(World):
    """`stamp` gives a frame's stamp from the present, in ns. `clock` gives the odometry's."""

    def __init__(self, node, stamp=int, clock=None, compressed=False, stamped=False, **world):
        super().__init__(**world)
        self._stamp, self._clock, self._pack = stamp, clock, jpeg if compressed else image_message
        topic = "camera/image_raw" + "/compressed" * compressed
        self._camera = node.create_publisher(CompressedImage if compressed else Image, topic, 1)
        self._odometry = clock and node.create_publisher(Odometry, "odom", 10)
        node.create_subscription(TwistStamped if stamped else Twist, "cmd_vel", self._obey, 10)
        self._moved_s, self.commands = time.time(), []
        node.create_timer(0.05, self._tick)

    def _catch_up(self):
        before_s, self._moved_s = self._moved_s, time.time()
        self.move(self._moved_s, self._moved_s - before_s)

    def _obey(self, message):
        self._catch_up()
        self.commands.append(message)
        twist = getattr(message, "twist", message)
        self.command = twist.linear.x, twist.angular.z

    def _tick(self):
        self._catch_up()
        now_ns = time.time_ns()
        if self._clock:
            pose = np.array([self.place.real, self.place.imag, self.heading])
            self._odometry.publish(odometry_message(self._clock(now_ns), pose, *self.command))
        stamp = header(self._stamp(now_ns), "lens")
        self._camera.publish(self._pack(self.photo(self._moved_s), stamp))
