"""Python processes that exchange objects with their parent, on any platform.

Unlike multiprocessing's, they never import the user's script, and may have children of their own.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing, suppress
from queue import SimpleQueue
from typing import Any

from f1_follow_line.errors import F1Error
from f1_follow_line.system.processes import GRACE_S, python_command, usable_cores


class Channel:
    """A thread does the reading, as Windows cannot wait for a pipe with a time limit."""

    def __init__(self, reader: Any, writer: Any, inbox: Any = None) -> None:
        self._writer, self._inbox = writer, inbox or SimpleQueue()
        threading.Thread(target=self._read, args=[reader], daemon=True).start()

    def _read(self, reader: Any) -> None:
        with reader, suppress(Exception):  # a process may die in the middle of a message
            while True:
                self._inbox.put(pickle.load(reader))
        self._ended()

    def _ended(self) -> None:
        os._exit(1)  # the parent is gone

    def send(self, message: Any) -> None:
        with suppress(OSError):  # the reader will notice
            pickle.dump(message, self._writer)
            self._writer.flush()

    def receive(self, timeout_s: float | None = None) -> Any:
        """Return the next message, or raise it if it is an error. `queue.Empty` is a timeout."""
        if isinstance(message := self._inbox.get(timeout=timeout_s), Exception):
            raise message
        return message


def parent_channel() -> Channel:
    """Call this first in the child. From then on it has no input, and prints to stderr."""
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return channel


class ChildEndedError(F1Error):
    """A child process has exited or crashed."""


class Child(Channel):
    """Runs `main` of one of this package's modules. Ctrl-C reaches only its owner."""

    def __init__(self, module: str, inbox: Any = None) -> None:
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(python_command(module), start_new_session=True, **pipes)
        super().__init__(self.process.stdout, self.process.stdin, inbox)

    def _ended(self) -> None:
        code = self.process.wait()
        how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        self._inbox.put(ChildEndedError(f"a child process ended ({how})"))

    def close(self) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(GRACE_S)
        self.process.kill()
        with suppress(AttributeError, OSError):  # with what it started, where there are groups
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        with suppress(OSError):
            self._writer.close()


def in_workers(module: str, jobs: Sequence[Any], count: int) -> Generator[Any, None, None]:
    """Yield each job's index and answer as it is done. The module's `main` calls `work`."""
    inbox: SimpleQueue[Any] = SimpleQueue()
    cores, waiting = usable_cores(), list(enumerate(jobs))[::-1]
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(Child(module, inbox))) for _ in range(count)]
        for number, worker in enumerate(workers):
            if count == len(cores):  # then each runs faster if it keeps to its own
                with suppress(AttributeError):  # only Linux can
                    os.sched_setaffinity(worker.process.pid, [cores[number]])
            worker.send((number, *waiting.pop()))
        for _ in jobs:
            number, index, answer = workers[0].receive()  # from any, as they share the inbox
            if waiting:
                workers[number].send((number, *waiting.pop()))
            yield index, answer


def work(do: Callable[[Any], Any]) -> None:
    parent = parent_channel()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that it ends its own children
    while True:
        *label, job = parent.receive()
        try:
            parent.send((*label, do(job)))
        except (F1Error, OSError) as error:
            parent.send(error)
