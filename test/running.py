"""Real `f1` processes, and what they leave behind."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

SOURCE = Path(__file__).resolve().parents[1]
PATIENCE_S = 180  # only a failing test waits this long
F1 = [sys.executable, "-m", "f1_follow_line"]
CAPTURED = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def environment(folder, **more):
    """Scratch folders go under `folder`, and the source is found from there."""
    paths = os.pathsep.join(filter(None, [str(SOURCE), os.environ.get("PYTHONPATH")]))
    # Output is buffered, as in a user's shell, whatever this one has set.
    ours = {"PYTHONPATH": paths, "TMPDIR": str(folder), "PYTHONUNBUFFERED": ""}
    return {**os.environ, **ours, **more}


@contextmanager
def started(folder, *command, **variables):
    words, env = list(map(str, command)), environment(folder, **variables)
    with subprocess.Popen(words, cwd=folder, env=env, **CAPTURED) as process:
        try:
            yield process
        finally:
            process.kill()


def finished(folder, *command, **variables):
    with started(folder, *command, **variables) as process:
        out, error = process.communicate(timeout=PATIENCE_S)
        return subprocess.CompletedProcess(command, process.returncode, out, error)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def descendants(pid=None):
    return set(psutil.Process(pid).children(recursive=True))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def learned(run):
    """Return all of a run folder that a seed decides."""
    files = [*run.glob("best.*"), *run.glob("last.*"), *run.glob("*.csv")]
    assert len(files) == 4
    return {file.name: file.read_bytes() for file in files}


def with_peers():
    """Return the variables that let a process import Stable-Baselines3, which ./run keeps apart."""
    peers = SOURCE.glob(".env/peers/lib/python3.??/site-packages")
    return {"PYTHONPATH": os.pathsep.join(map(str, [SOURCE, *sys.path, *peers]))}
