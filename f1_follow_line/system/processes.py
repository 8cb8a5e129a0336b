"""Child processes that never outlive the program that started them."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

# Leads the group and waits for its input to close, which happens however its owner ends.
WARDEN = 'trap "" TERM HUP; read -r _; kill -TERM 0; sleep 1; rm -rf -- "$0"; kill -KILL 0'
GRACE_S = 5


class ProcessGroup:
    """Processes, and a scratch folder, that end with `close` or with this program, even on SIGKILL.

    Ctrl-C does not reach them, so their owner can save its work first.
    """

    def __init__(self, under: str | None = None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="f1_follow_line_", dir=under))
        self._warden = subprocess.Popen(
            ["sh", "-c", WARDEN, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self.members: list[subprocess.Popen[bytes]] = []
        self.close = weakref.finalize(
            self, _end, os.getpid(), self._warden, self.members, self.folder
        )

    def start(
        self, command: list[str], env: Mapping[str, str] | None = None, **options: Any
    ) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            command,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            process_group=self._warden.pid,
            **options,
        )
        self.members.append(process)
        return process


def usable_cores() -> list[int]:
    """Only Linux can keep a process to some of the cores."""
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def python_command(module: str, *arguments: str) -> list[str]:
    """Return a command that runs `main` of one of this package's modules, from this very copy."""
    home = str(Path(__file__).resolve().parents[2])
    code = f"import sys; sys.path.insert(0, {home!r}); from f1_follow_line.{module} import main"
    return [sys.executable, "-P", "-c", f"{code}; main()", *arguments]


def _end(
    owner: int,
    warden: subprocess.Popen[bytes],
    members: list[subprocess.Popen[bytes]],
    folder: Path,
) -> None:
    if os.getpid() != owner:  # a forked copy does not own them
        return
    # Last started, first stopped: a driver gets to say stop before its simulator goes.
    for process in reversed(members):
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_S)
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(ProcessLookupError):
        os.killpg(warden.pid, signal.SIGKILL)
    warden.communicate()
    for process in members:
        process.wait()
