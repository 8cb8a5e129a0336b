import ipaddress
import json
import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
from sweep_files import TINY, rows, sweep_file

from f1_follow_line.policies.loading import load_policy
from f1_follow_line.settings.reading import load_settings
from f1_follow_line.sweeps import runner as sweep_runner
from f1_follow_line.sweeps.api import sweep
from f1_follow_line.sweeps.file import read_sweep
from f1_follow_line.sweeps.planning import plan_trials
from f1_follow_line.system.processes import ProcessGroup, python_command

# The head has no cores to offer, so every trial must run on the other node.
CLUSTER = """
import signal
from ray.cluster_utils import Cluster
from f1_follow_line.sweeps.tune import without_api_server

with without_api_server():
    cluster = Cluster()
    cluster.add_node(num_cpus=0, include_dashboard=False)
    other = cluster.add_node(num_cpus=1)
print(cluster.address, other.node_id, flush=True)
signal.pause()
"""


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def test_a_killed_sweep_leaves_nothing_running_and_resumes_past_failures(tmp_path, monkeypatch):
    rewards = ", ".join(f"mine.py:{name}" for name in ("plain", "held", "broken", "fatal"))
    file = sweep_file(TINY + f"grid: {{reward: [{rewards}]}}\nseeds: [0]")
    first = Path("out/trials", next(iter(plan_trials(read_sweep(file)))) + ".json")
    hold = tmp_path / "hold"
    hold.touch()
    monkeypatch.setenv("HOLD", str(hold))
    with closing(ProcessGroup()) as group:
        command = group.start(python_command("cli.main", "sweep", str(file), "--out", "out"))
        wait_until(lambda: first.exists() or command.poll() is not None)
        family, hosts = psutil.Process(command.pid).children(recursive=True), set()
        for process in family:
            with suppress(psutil.NoSuchProcess):
                assert "dashboard.py" not in " ".join(process.cmdline())
                hosts |= {c.laddr.ip.removeprefix("::ffff:") for c in process.net_connections()}
        assert hosts and all(ipaddress.ip_address(host).is_loopback for host in hosts)
        command.send_signal(signal.SIGKILL)
        wait_until(lambda: not any(map(running, family)))

    hold.unlink()
    before = first.stat().st_ino, first.read_bytes()
    sweep(file, Path("out"), None)
    assert (first.stat().st_ino, first.read_bytes()) == before
    errors = {row["reward"].split(":")[1]: row["error"] for row in rows("out/trials.csv")}
    assert errors["plain"] == errors["held"] == ""
    assert "no reward today" in errors["broken"] and "died" in errors["fatal"]
    assert [row["failed"] for row in rows("out/ranking.csv")] == ["0", "0", "1", "1"]
    assert load_policy("out").kind == "table"
    assert load_settings("out/best_settings.yaml").steps == 200
    assert Path("out/ranking.png").read_bytes().startswith(b"\x89PNG")


def test_a_two_node_cluster_reuses_its_worker_and_sends_the_policy_back(monkeypatch):
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    with closing(ProcessGroup(under="/tmp")) as group:
        paths = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(group.folder)}
        environment = sweep_runner.QUIET | sweep_runner.LOOPBACK | paths
        command = [sys.executable, "-c", CLUSTER]
        with group.start(command, environment, stdout=subprocess.PIPE).stdout as output:
            address, node = output.readline().decode().split()
            sweep(sweep_file(TINY + "seeds: [0, 1]"), Path("out"), address)
    one, two = (
        json.loads(path.read_text())["worker"] for path in Path("out/trials").glob("*.json")
    )
    assert one == two and one["node"] == node
    assert load_policy("out").kind == "table"
