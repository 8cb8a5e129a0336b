"""Running trials. Ray lives in a child process, so it ends with this one however that ends."""

import importlib.util
import json
import pickle
import secrets
import socket
import subprocess
import time
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from f1_follow_line.errors import F1Error, SettingsError
from f1_follow_line.sweeps.trial import Trial
from f1_follow_line.system.processes import GRACE_S, ProcessGroup, python_command

TRIALS, RAY_LOG = "trials", "ray.log"
POLL_S = 0.2
QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1"}
LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # despite its name, it works on Linux too

Record = dict[str, Any]  # what `run_trial` measured, or an "error"


def check_ray(address: str | None) -> None:
    if not all(map(importlib.util.find_spec, ("ray", "pandas", "pyarrow"))):
        raise F1Error('sweeps need Ray Tune. In the source folder, run: pip install ".[sweep]"')
    if address is None or address == "auto":
        return
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16) or "/" in host:
        raise SettingsError(f"address is {address}: give the head node's HOST:PORT, or auto.")
    try:  # Ray itself would keep trying for minutes
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise SettingsError(f"{address}: no Ray cluster answers there ({error}).") from None


def saved_record(out: Path, trial: Trial) -> Record | None:
    """Return nothing for a trial that has not ended, or whose files have been damaged."""
    path = out / TRIALS / f"{trial.name}.json"
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return record if "error" in record or path.with_suffix(record["suffix"]).exists() else None


def _environment(address: str | None, scratch: Path) -> dict[str, str]:
    if address:
        return QUIET | (LOOPBACK if address.startswith(("127.", "localhost:", "[::1]")) else {})
    # Other users of this machine can reach loopback too, so this Ray gets a password of its own.
    private = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    return QUIET | LOOPBACK | private | {"TMPDIR": str(scratch)}


def run_trials(
    trials: Sequence[Trial], out: Path, address: str | None
) -> Generator[tuple[Trial, Record], None, None]:
    """Yield each trial as it ends. Its record and policy are by then saved under `out`."""
    folder, waiting = (out / TRIALS).resolve(), {f"{trial.name}.json": trial for trial in trials}
    for name in waiting:
        (folder / name).unlink(missing_ok=True)
    # Ray keeps sockets in the scratch folder, and a socket's path must be short.
    with closing(ProcessGroup(under="/tmp")) as group, (out / RAY_LOG).open("wb") as log:
        job = group.folder / "job.pickle"
        job.write_bytes(pickle.dumps((list(trials), folder, address)))
        command = python_command("sweeps.tune", str(job))
        environment = _environment(address, group.folder)
        tuner = group.start(command, environment, stdout=log, stderr=subprocess.STDOUT)
        while waiting:
            time.sleep(POLL_S)
            stopped = tuner.poll() is not None
            for name in sorted(waiting.keys() & {path.name for path in folder.iterdir()}):
                trial = waiting.pop(name)
                yield trial, json.loads((folder / name).read_bytes())
            if stopped and waiting:
                raise F1Error(f"Ray stopped with {len(waiting)} trials to go. See {out / RAY_LOG}.")
        with suppress(subprocess.TimeoutExpired):
            tuner.wait(GRACE_S)  # a chance for Ray to stop in good order
