"""One car over ROS topics: in our own simulator node (`realtime`), or anyone's (`ros`)."""

import logging
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PolygonStamped
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.context import Context
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from f1_follow_line.errors import SettingsError, SimulatorError
from f1_follow_line.geometry import Array
from f1_follow_line.ros import messages
from f1_follow_line.ros.graph import Feed, remap_arguments, spinning
from f1_follow_line.ros.images import CameraFeed, to_rgb
from f1_follow_line.ros.messages import MAX_ODOMETRY_AGE_S, stamp_ns
from f1_follow_line.ros.node_group import NodeGroup, choose_namespace
from f1_follow_line.ros.wheels import Wheels
from f1_follow_line.settings import Settings
from f1_follow_line.sim import simulator_kind
from f1_follow_line.sim.base import Reading
from f1_follow_line.task.starts import Starts
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.library import save_track

# Our own simulator may be starting or restarting Gazebo, and it says so when that fails.
OWN_TIMEOUT_S, TIMEOUT_S = 150.0, 30.0
FRAME_LAG_S = 0.1  # how long after its line a frame may come

log = logging.getLogger(__name__)


class RosSimulator:
    """The car never waits: `step` sends a command and returns with the next line that is seen."""

    def __init__(self, settings: Settings, tracks: Sequence[Track], cars: int = 1) -> None:
        self._settings, self._own_car = settings, simulator_kind(settings).can_be_placed
        if not self._own_car and settings.max_speed is None:
            raise SettingsError("sim=ros moves a robot, so it needs max_speed, in m/s.")
        self.namespace = choose_namespace(settings, self._own_car)
        self.reading = Reading.empty(1, len(settings.look_ahead_m))
        self._news = threading.Condition()
        self._lines: deque[Any] = deque(maxlen=1)
        self._odometry: deque[Any] = deque(maxlen=20)
        self._images: deque[Any] = deque(maxlen=4)
        self._camera: Feed | None = None
        self._line: Any = None  # behind the reading
        with ExitStack() as stack:
            self._start_nodes(stack, tracks)
            self._connect(stack)
            self._close = weakref.finalize(self, stack.pop_all().close)  # at exit, if not before

    def _start_nodes(self, stack: ExitStack, tracks: Sequence[Track]) -> None:
        self._nodes = NodeGroup()
        stack.callback(self._nodes.close)
        parameters = self._settings.model_dump(mode="json", exclude_defaults=True)
        parameters.update(namespace=self.namespace, generated_tracks=0)
        if self._own_car:
            files = [self._nodes.folder / f"{i}.csv" for i in range(len(tracks))]
            for track, file in zip(tracks, files, strict=True):
                save_track(track, file)
            self._nodes.start("simulator", {**parameters, "track": files}, "warn")
        self._nodes.start("perception", parameters, "warn" if self._own_car else "info")

    def _connect(self, stack: ExitStack) -> None:
        # A context of its own takes neither the program's ROS arguments nor its signals.
        context = Context()
        context.init([], initialize_logging=False)
        stack.callback(context.try_shutdown)
        self._node = node = Node(
            "environment",
            context=context,
            namespace=self.namespace,
            cli_args=remap_arguments(self._settings.remap),
            enable_rosout=False,
            start_parameter_services=False,
        )
        stack.callback(node.destroy_node)
        self._wheels = Wheels(node, self._settings)
        keep_line, keep_odometry = self._keeper(self._lines), self._keeper(self._odometry)
        self._line_feed = Feed(node, [(messages.LINE, PolygonStamped)], keep_line)
        self._odometry_feed = Feed(node, [(messages.ODOM, Odometry)], keep_odometry)
        if self._own_car:
            self._set_start: Any = node.create_client(SetParameters, "simulator/set_parameters")
            self._reset: Any = node.create_client(Trigger, "reset")
        # In a thread, so that the car is stopped even while the caller is busy elsewhere.
        stack.enter_context(spinning(node))
        stack.callback(self._wheels.close)

    def _keeper(self, kept: deque[Any]) -> Callable[[Any], None]:
        return partial(_keep, self._news, kept)

    def _wait(self, what: Callable[[], str], ready: Callable[[], Any]) -> Any:
        """Return the first true result of `ready`. Whatever goes wrong, the car is stopped."""
        timeout_s = OWN_TIMEOUT_S if self._own_car else TIMEOUT_S
        deadline = time.monotonic() + timeout_s
        try:
            with self._news:
                while not (result := self._news.wait_for(ready, 0.05)):
                    self._nodes.check()
                    if time.monotonic() > deadline:
                        raise SimulatorError(f"waited {timeout_s:g} s for {what()}.")
            return result
        except BaseException:
            self._wheels.stop()
            raise

    def _call(self, client: Any, request: Any) -> Any:
        what = partial(str, f"the service {client.srv_name} in {self.namespace}")
        self._wait(what, client.service_is_ready)
        future = client.call_async(request)
        future.add_done_callback(self._keeper(deque()))
        return self._wait(what, lambda: future.done() and future.result())

    def _teleport(self, pose: Array, track: int) -> int:
        """Return the stamp of the first frame from the new place."""
        start = Parameter("start", value=[*pose.tolist(), float(track)]).to_parameter_msg()
        self._call(self._set_start, SetParameters.Request(parameters=[start]))
        return int(self._call(self._reset, Trigger.Request()).message)

    def _odometry_for(self, line: PolygonStamped) -> Odometry | None:
        """Our simulator stamps both alike. Another robot's odometry keeps its own beat."""
        nearest = _nearest(self._odometry, line)
        if self._own_car:
            return nearest if nearest and stamp_ns(nearest) == stamp_ns(line) else None
        if time.monotonic() - self._odometry_feed.received_s > MAX_ODOMETRY_AGE_S or not nearest:
            return None
        same_clock = abs(stamp_ns(nearest) - stamp_ns(line)) < MAX_ODOMETRY_AGE_S * 1e9
        return nearest if same_clock else self._odometry[-1]

    def _read(self, wanted: Callable[[PolygonStamped], bool] = lambda _: True) -> None:
        """Fill the reading from the next wanted line."""

        def ready() -> tuple[Any, Any] | None:
            line = self._lines[0] if self._lines else None
            odometry = line and wanted(line) and self._odometry_for(line)
            return (line, odometry) if odometry else None

        def missing() -> str:
            if not self._lines:
                return f"{self._line_feed.topic}, which needs frames from the camera"
            if not wanted(self._lines[0]):
                return "the line to be seen. Check line_colour and the camera's settings"
            return self._odometry_feed.topic

        self._line, odometry = self._wait(missing, ready)
        self.reading.offsets[0] = self._offsets(self._line)
        self.reading.pose[0] = messages.odometry_pose(odometry)
        self.reading.speed_mps[0], self.reading.turn_radps[0] = messages.odometry_motion(odometry)

    def _offsets(self, line: PolygonStamped) -> Array:
        return messages.line_offsets(line, self._settings.distances_m)

    def _forget_lines(self) -> None:
        with self._news:
            self._lines.clear()

    def reset(self, starts: Starts) -> None:
        """Another robot cannot be moved: it stands until someone has put it on the line."""
        if self._line is None:
            log.info("The car's ROS topics are under %s.", self.namespace)
        self._wheels.stop()
        self._forget_lines()
        if self._own_car:
            if self._line is None:  # services may lose a request while discovery is under way
                self._read()
            first_ns = self._teleport(starts.pose[0], int(starts.track[0]))
            self._read(lambda line: stamp_ns(line) >= first_ns)
        else:
            self._read()
            if np.isnan(self.reading.offsets[0, 0]):
                log.warning("Waiting for the line to be seen: put the car on it.")
                self._read(lambda line: bool(np.isfinite(self._offsets(line)[0])))
        self.reading.time_s[0] = 0

    def step(self, commands: Array, moving: Array) -> None:
        if not moving[0]:
            self._wheels.stop()
            return
        before_ns = stamp_ns(self._line)
        self._forget_lines()  # any that came meanwhile cannot show what this command does
        linear, angular = commands[0].tolist()
        self._wheels.send(linear, angular, before_ns)
        self._read()
        elapsed_s = (stamp_ns(self._line) - before_ns) / 1e9
        self.reading.time_s[0] += elapsed_s if elapsed_s > 0 else self._settings.period_s

    def frame(self, car: int) -> Array:
        """Frames are fetched only once one is asked for, so the first is a little late."""
        camera = self._camera = self._camera or CameraFeed(self._node, self._keeper(self._images))
        self._wait(lambda: camera.topic, lambda: self._images)
        wanted_ns = stamp_ns(self._line or self._images[-1])
        with self._news:
            self._news.wait_for(lambda: stamp_ns(self._images[-1]) >= wanted_ns, FRAME_LAG_S)
            image = _nearest(self._images, self._line or self._images[-1])
        return np.array(to_rgb(image), order="C")

    def close(self) -> None:
        self._close()


def _keep(news: threading.Condition, kept: deque[Any], message: Any) -> None:
    with news:
        kept.append(message)
        news.notify_all()


def _nearest(kept: deque[Any], to: Any) -> Any:
    """Return the message nearest in time to another, and of equals the newest."""
    return min(reversed(kept), key=lambda each: abs(stamp_ns(each) - stamp_ns(to)), default=None)
