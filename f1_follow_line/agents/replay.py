"""The replay memory: a ring of rows."""

import numpy as np
from numpy.typing import DTypeLike

from f1_follow_line.errors import SettingsError
from f1_follow_line.geometry import Array

MOST_GB = 5


class Replay:
    def __init__(self, capacity: int, width: int, dtype: DTypeLike = np.float32) -> None:
        if (size_gb := capacity * width * np.dtype(dtype).itemsize / 1e9) > MOST_GB:
            raise SettingsError(
                f"the replay memory would take {size_gb:.1f} GB, and the limit is {MOST_GB} GB. "
                "Use a smaller buffer_size or retina_size."
            )
        self.rows = np.zeros((capacity, width), dtype)
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, len(self.rows))

    def add(self, rows: Array) -> None:
        """Overwrite the oldest rows once it is full."""
        self.rows[(self.added + np.arange(len(rows))) % len(self.rows)] = rows
        self.added += len(rows)

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.rows.take(rng.integers(len(self), size=shape), axis=0)

    def state(self) -> dict[str, Array]:
        return {"replay_rows": self.rows[: len(self)], "replay_added": np.array(self.added)}

    def restore(self, state: dict[str, Array]) -> None:
        """Take this memory's entries out of `state`."""
        self.added = int(state.pop("replay_added"))
        self.rows[: len(self)] = state.pop("replay_rows")
