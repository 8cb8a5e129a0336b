"""What training writes down as it goes: two CSV files and TensorBoard's log."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.proto.summary_pb2 import Summary

from f1_follow_line.geometry import Array
from f1_follow_line.system.files import write_atomically, writing
from f1_follow_line.system.run_files import CHECKS, EPISODES, TENSORBOARD

HEADERS = {EPISODES: "step,return,length,lost,epsilon\n", CHECKS: "step,score,speed_mps,lost\n"}
FLUSH_EVERY_S = 1.0


class Records:
    def __init__(
        self, folder: Path, step: int, sizes: list[int], logs: Mapping[str, float]
    ) -> None:
        """`sizes` are those of the CSV files at `step`; rows after that are dropped.

        `logs` are the agent's own values, which it keeps up to date.
        """
        self._logs = logs
        self._paths = {name: folder / name for name in HEADERS}
        for (name, path), size in zip(self._paths.items(), sizes, strict=True):
            if size and path.exists():
                os.truncate(path, min(size, path.stat().st_size))
            else:
                write_atomically(path, HEADERS[name].encode())
        (folder / TENSORBOARD).mkdir(exist_ok=True)
        # Not SummaryWriter: its thread would hang the training on a full disk.
        self._log_folder = folder / TENSORBOARD
        with writing(self._log_folder):
            self._events = EventsWriter(str(self._log_folder / "events"), f".{step}")
        self._log(Event(step=step + 1, session_log=SessionLog(status=SessionLog.START)))
        self._episodes: list[Array] = []
        self._flushed_s = time.monotonic()

    def episodes(
        self, step: int, returns: Array, lengths: Array, lost: Array, epsilon: float
    ) -> None:
        rows = np.empty((5, len(returns)))
        rows[0], rows[1], rows[2], rows[3], rows[4] = step, returns, lengths, lost, epsilon
        self._episodes.append(rows.T)
        if time.monotonic() > self._flushed_s + FLUSH_EVERY_S:
            self.flush()

    def check(self, step: int, score: float, speed_mps: float, lost: int) -> None:
        self.flush()
        self._append(CHECKS, f"{step},{score:.6g},{speed_mps:.4g},{lost}\n")
        self._scalars("greedy", step, score=score, speed_mps=speed_mps, lost=lost)
        self._scalars("train", step, **self._logs)

    def flush(self) -> None:
        self._flushed_s = time.monotonic()
        if self._episodes:
            rows, self._episodes = np.concatenate(self._episodes), []
            self._append(
                EPISODES, "%d,%.6g,%d,%d,%.4g\n" * len(rows) % tuple(rows.ravel().tolist())
            )
            _, mean_return, length, lost, epsilon = rows.mean(axis=0)
            means = {"return": mean_return, "length": length, "lost": lost, "epsilon": epsilon}
            self._scalars("episode", int(rows[-1, 0]), **means)
            self._scalars("train", int(rows[-1, 0]), **self._logs)

    def sizes(self) -> list[int]:
        self.flush()
        return [path.stat().st_size for path in self._paths.values()]

    def close(self) -> None:
        with suppress(OSError):  # every event was flushed, or its error was raised then
            self._events.close()

    def _append(self, name: str, text: str) -> None:
        with writing(self._paths[name]), self._paths[name].open("a") as file:
            file.write(text)

    def _scalars(self, group: str, step: int, **values: float) -> None:
        tagged = [Summary.Value(tag=f"{group}/{tag}", simple_value=v) for tag, v in values.items()]
        self._log(Event(wall_time=time.time(), step=step, summary=Summary(value=tagged)))

    def _log(self, event: Event) -> None:
        with writing(self._log_folder):
            self._events.write_event(event)
            self._events.flush()
