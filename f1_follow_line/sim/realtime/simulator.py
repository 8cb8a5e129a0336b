"""Our own car over ROS topics: it runs in the simulator node, and can be put anywhere."""

from collections.abc import Sequence
from typing import Any

from rcl_interfaces.msg import Parameter, ParameterType
from rcl_interfaces.srv import SetParameters
from std_srvs.srv import Trigger

from f1_follow_line.ros.messages import stamp_ns
from f1_follow_line.ros.robot import Sight
from f1_follow_line.sim.ros.simulator import RosSimulator
from f1_follow_line.task.starts import Starts
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.library import save_track


class RealtimeSimulator(RosSimulator):
    timeout_s = 150.0  # it may be starting or restarting Gazebo, and it says so when that fails

    def _start_world(self, parameters: dict[str, Any], tracks: Sequence[Track]) -> None:
        files = [self._nodes.folder / f"{i}.csv" for i in range(len(tracks))]
        for track, file in zip(tracks, files, strict=True):
            save_track(track, file)
        self._nodes.start("simulator", {**parameters, "track": files}, "warn")
        self._set_start: Any = self._node.create_client(SetParameters, "simulator/set_parameters")
        self._reset: Any = self._node.create_client(Trigger, "reset")

    def _odometry(self, sight: Sight) -> Any:
        """A frame and its odometry are stamped alike."""
        odometry = self._robot.odometry(sight)
        return odometry and stamp_ns(odometry) == stamp_ns(sight.message) and odometry

    def _call(self, client: Any, request: Any) -> Any:
        what = f"the service {client.srv_name} in {self.namespace}"
        self._wait(lambda: what, client.service_is_ready)
        future = client.call_async(request)
        return self._wait(lambda: what, lambda: future.done() and future.result())

    def _place(self, starts: Starts) -> None:
        if self._sight is None:  # services may lose a request while discovery is under way
            self._read()
        start = Parameter(name="start")
        start.value.type = ParameterType.PARAMETER_DOUBLE_ARRAY
        start.value.double_array_value = [*starts.pose[0].tolist(), float(starts.track[0])]
        self._call(self._set_start, SetParameters.Request(parameters=[start]))
        first_ns = int(self._call(self._reset, Trigger.Request()).message)
        self._read(lambda sight: stamp_ns(sight.message) >= first_ns)
