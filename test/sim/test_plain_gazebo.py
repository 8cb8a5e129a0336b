import re
import subprocess
import time
from contextlib import closing

from f1_follow_line.system.files import data_path
from f1_follow_line.system.processes import ProcessGroup


def test_the_ready_world_can_be_driven_in_plain_gz_sim(monkeypatch):
    def topic(*words):
        return subprocess.run(["gz", "topic", *words], capture_output=True, text=True, timeout=60)

    with closing(ProcessGroup()) as group:
        monkeypatch.setenv("GZ_PARTITION", group.folder.name)
        monkeypatch.setenv("GZ_IP", "127.0.0.1")
        server = group.start(["gz", "sim", "-s", "-r", str(data_path("worlds/default/world.sdf"))])
        deadline, x, y = time.monotonic() + 90, 0.0, 0.0
        while x < 1 and server.poll() is None and time.monotonic() < deadline:
            topic(
                "-t", "/cmd_vel", "-m", "gz.msgs.Twist", "-p", "linear: {x: 1}, angular: {z: 0.1}"
            )
            poses = topic("-e", "-n", "1", "-t", "/world/f1/dynamic_pose/info").stdout
            if found := re.search(r'"f1_car".*?x: (\S+)\s+y: (\S+)', poses, re.DOTALL):
                x, y = map(float, found.groups())
    assert x >= 1 and y > 0.02  # forwards, and round to the left
