import csv
import ipaddress
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from f1_follow_line.cli.sweep import plan_candidates, sweep
from f1_follow_line.errors import F1Error
from f1_follow_line.policies.loading import load_policy
from f1_follow_line.settings.reading import load_settings
from f1_follow_line.sweeps import ranking as sweep_ranking
from f1_follow_line.sweeps import runner as sweep_runner
from f1_follow_line.sweeps.file import read_sweep
from f1_follow_line.sweeps.trial import first_lap_steps, forgot, run_trial
from f1_follow_line.system.processes import ProcessGroup, python_command

TWIN = "settings: {sim: twin}\n"
TINY = "settings: {sim: twin, steps: 200, check_interval: 100, track: ring.csv}\n"
REWARDS = """
import os, time

def plain(step):
    return 1 - abs(step.offsets[:, 0])

def broken(step):
    raise RuntimeError("no reward today")

def fatal(step):
    os._exit(1)

def held(step):
    while os.path.exists(os.environ["HOLD"]):
        time.sleep(0.1)
    return plain(step)
"""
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


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    angles = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    np.savetxt("ring.csv", 6 * np.column_stack([np.cos(angles), np.sin(angles)]), delimiter=",")
    Path("mine.py").write_text(REWARDS)


def sweep_file(text):
    Path("sweep.yaml").write_text(text)
    return Path("sweep.yaml")


def planned(text):
    return plan_candidates(read_sweep(sweep_file(text)))


def names(candidates):
    return {trial.name for candidate in candidates for trial in candidate.trials}


def rows(path):
    with Path(path).open() as file:
        return list(csv.DictReader(file))


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_the_shipped_sweep_crosses_networks_and_losses_over_ten_seeds():
    candidates = plan_candidates(read_sweep(Path("networks")))
    assert len({(each.settings.network, each.settings.loss) for each in candidates}) == 12
    assert len(names(candidates)) == 120


def test_every_sample_meets_every_grid_point_and_seed_and_comes_again():
    text = TWIN + "grid: {bins: [9, 17]}\nranges: {alpha: {uniform: [0.1, 0.5]}}\nseeds: [4, 5]\n"
    candidates = planned(text + "samples: 3")
    assert len(names(candidates)) == 12
    assert len({each.settings.alpha for each in candidates}) == 3
    assert all([t.settings.seed for t in each.trials] == [4, 5] for each in candidates)
    assert names(candidates) < names(planned(text + "samples: 4"))
    assert not names(candidates) & names(planned(text + "samples: 3\nsample_seed: 1"))


def test_a_log_range_is_even_in_decades_and_a_whole_setting_stays_whole():
    text = "ranges: {learning_rate: {log: [1e-5, 1e-1]}, bins: {uniform: [3, 9]}}\nsamples: 1000"
    drawn = read_sweep(sweep_file(text)).combinations()
    decades, _ = np.histogram([each["learning_rate"] for each in drawn], 10.0 ** np.arange(-5, 0))
    assert decades == pytest.approx([250] * 4, abs=50)
    assert {each["bins"] for each in drawn} == set(range(3, 10))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gird: {}", "Did you mean grid"),
        ("gamma: 0.5", "Put it under settings"),
        ("grid: {gama: [0.5]}", "Did you mean gamma"),
        ("grid: {gamma: 0.5}", "grid: gamma is '0.5'"),
        ("grid: {gamma: []}", "at least 1"),
        ("grid: {gamma: [0.5, 2]}", "gamma is '2'"),
        ("grid: {seed: [1]}", "under `seeds`"),
        ("grid: {sim: [twin]}", "more than one"),
        ("grid: {steps: [1]}", "steps must be at least"),
        ("grid: {look_ahead_m: [1, 29]}", "horizon"),
        ("grid: {reward: [mine.py:missing]}", "no function or class called missing"),
        ("ranges: {gamma: [0.1, 0.2]}", "uniform"),
        ("ranges: {gamma: {log: [0, 0.5]}}", "above 0"),
        ("ranges: {gamma: {uniform: [0.5, 1]}}", "less than 1"),
        ("ranges: {gamma: {uniform: [0, 0.5]}}\nsamples: 5000", "15,000 trials"),
        ("samples: 3", "there are none"),
        ("seeds: [1, 1]", "twice"),
        ("tracks: [nowhere]", "no such track"),
        ("config: nothing", "no such settings file"),
    ],
)
def test_a_wrong_file_is_refused_before_anything_is_made(text, message):
    with pytest.raises(F1Error, match=f"^sweep.yaml: .*{message}"):
        sweep(sweep_file(TWIN + text), Path("out"), None)
    assert not Path("out").exists()


def test_missing_ray_is_one_message(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(F1Error, match=r'pip install "\.\[sweep\]"'):
        sweep(sweep_file(TWIN), Path("out"), None)


def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(F1Error, match="no Ray cluster answers"):
            sweep_runner.check_ray(f"127.0.0.1:{silent.getsockname()[1]}")


def test_a_folder_with_other_content_is_left_alone():
    with pytest.raises(F1Error, match="already in use"):
        sweep(sweep_file(TWIN), Path(), None)


def test_a_trial_carries_the_users_files_and_changes_with_them():
    text = TINY + "grid: {reward: [mine.py:plain]}\nseeds: [0]"
    (trial,) = planned(text)[0].trials
    Path("mine.py").write_text(REWARDS + "# edited")
    assert trial.name not in names(planned(text))
    Path("mine.py").unlink()
    Path("ring.csv").unlink()
    assert [lap["track"] for lap in run_trial(trial)["tracks"]] == ["ring"]


def lap(time_s=100, deviation_m=0.05, percent=100):
    return {
        "ending": "finished" if percent == 100 else "lost the line",
        "completed_percent": percent,
        "lap_time_s": time_s if percent == 100 else None,
        "reference_lap_time_s": 100,
        "mean_deviation_m": deviation_m,
    }


@pytest.mark.parametrize(
    ("history", "first", "forgets"),
    [
        ([lap(percent=10), lap(), lap()], 1, False),
        ([lap(), lap(percent=10), lap()], 0, False),
        ([lap(), lap(), lap(percent=10)], 0, True),
        ([lap(104), lap(106)], 0, True),
        ([lap(), lap(deviation_m=0.09)], 0, True),
        ([lap(106), lap(percent=10)], 0, False),
        ([lap(percent=10)], None, False),
    ],
)
def test_first_lap_and_forgetting(history, first, forgets):
    steps = range(len(history))
    assert first_lap_steps(steps, history.__getitem__) == first
    assert forgot(steps, history.__getitem__) == forgets


def test_finishing_ranks_before_speed_and_the_best_seed_is_chosen():
    crashes, fails, slow, fast = candidates = planned(TWIN + "grid: {bins: [3, 5, 7, 9]}")
    crashes.records = [{"tracks": [each]} for each in (lap(50), lap(50), lap(percent=90))]
    fails.records = [{"tracks": [lap(40)]}, {"tracks": [lap(40)]}, {"error": "died"}]
    slow.records = [{"tracks": [lap(99, 0.01)]}] * 3
    fast.records = [{"tracks": [lap(time_s)]} for time_s in (92, 90, 94)]
    ranking = sweep_ranking.ranked(candidates, "lap_time_s")
    assert ranking == [fast, slow, crashes, fails]
    assert "92.00 ± 2.00" in sweep_ranking.as_text(ranking).splitlines()[1]
    assert sweep_ranking.best_trial(ranking, "lap_time_s")[1].settings.seed == 1
    assert sweep_ranking.ranked(candidates, "mean_deviation_m")[0] is slow


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def test_a_killed_sweep_leaves_nothing_running_and_resumes_past_failures(tmp_path, monkeypatch):
    rewards = ", ".join(f"mine.py:{name}" for name in ("plain", "held", "broken", "fatal"))
    file = sweep_file(TINY + f"grid: {{reward: [{rewards}]}}\nseeds: [0]")
    first = Path("out/trials", plan_candidates(read_sweep(file))[0].trials[0].name + ".json")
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
