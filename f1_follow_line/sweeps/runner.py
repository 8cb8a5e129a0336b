"""Running trials. Ray lives in a child process, so it ends with this one however that ends."""

import pickle
import secrets
import socket
import subprocess
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path

from f1_follow_line.errors import F1Error, SettingsError
from f1_follow_line.sweeps.trial import Record, Trial
from f1_follow_line.system.processes import GRACE_S, ProcessGroup, python_command

QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1"}
LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # despite its name, it works on Linux too


def check_address(address: str | None) -> None:
    if address is None or address == "auto":
        return
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16) or "/" in host:
        raise SettingsError(f"address is {address}: give the head node's HOST:PORT, or auto.")
    try:  # Ray itself would keep trying for minutes
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise SettingsError(f"{address}: no Ray cluster answers there ({error}).") from None


def _environment(address: str | None, scratch: Path) -> dict[str, str]:
    if address:
        return QUIET | (LOOPBACK if address.startswith(("127.", "localhost:", "[::1]")) else {})
    # Other users of this machine can reach loopback too, so this Ray gets a password of its own.
    private = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    return QUIET | LOOPBACK | private | {"TMPDIR": str(scratch)}


def run_trials(
    trials: dict[str, Trial], log: Path, address: str | None
) -> Generator[tuple[str, Record], None, None]:
    """Yield each trial's name and record as it ends."""
    # Ray keeps sockets in the scratch folder, and a socket's path must be short.
    with closing(ProcessGroup(under="/tmp")) as group, log.open("wb") as output:
        (job := group.folder / "job.pickle").write_bytes(pickle.dumps((trials, address)))
        command, env = python_command("sweeps.tune", str(job)), _environment(address, group.folder)
        tuner = group.start(command, env, stdout=subprocess.PIPE, stderr=output)
        assert tuner.stdout
        for left in range(len(trials), 0, -1):
            try:
                yield pickle.load(tuner.stdout)
            except (EOFError, pickle.UnpicklingError):
                raise F1Error(f"Ray stopped with {left} trials to go. See {log}.") from None
        with suppress(subprocess.TimeoutExpired):
            tuner.communicate(timeout=GRACE_S)  # a chance for Ray to stop in good order
