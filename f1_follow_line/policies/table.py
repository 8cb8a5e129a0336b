"""A table of action values over bands of the observation."""

from typing import Any, Self

import numpy as np

from f1_follow_line.errors import DivergedError, SettingsError
from f1_follow_line.geometry import Array
from f1_follow_line.policies.base import Policy, look_up, numbers, plain_pickle
from f1_follow_line.settings import Settings
from f1_follow_line.settings.reading import load_settings
from f1_follow_line.task.observations import Offsets

MAX_VALUES = 10_000_000


def table_shape(settings: Settings) -> tuple[int, int]:
    states, actions = settings.bins ** Offsets(settings).space.shape[0], len(settings.actions)
    if states * actions > MAX_VALUES:
        raise SettingsError(
            f"a table of {states:,} states by {actions} actions is past the limit of "
            f"{MAX_VALUES:,} values in memory. Use fewer bins or look-ahead distances, or the DQN."
        )
    return states, actions


def state_index(observations: Array, bins: int) -> Array:
    """Return each observation's row. The bands' middles are spread evenly from -1 to 1."""
    half = (bins - 1) / 2
    bands = np.rint(observations * half + half).astype(np.intp)
    index = bands[:, 0]
    for column in range(1, bands.shape[1]):
        index = index * bins + bands[:, column]
    return index


class TablePolicy(Policy):
    kind, agent = "table", "qlearning"

    def __init__(self, settings: Settings, table: Array) -> None:
        if not np.isfinite(table).all():
            raise DivergedError("the table holds NaN or infinity")
        super().__init__(settings)
        self.table = table.copy()
        self._best = table.argmax(axis=1)

    def act(self, observations: Array) -> Array:
        return look_up(state_index(observations, self.settings.bins), self._best)

    def checkpoint(self) -> bytes:
        bins = self.settings.bins
        return plain_pickle(self.kind, self.settings, bins=bins, table=self.table.tolist())

    @classmethod
    def from_checkpoint(cls, settings: Settings, saved: dict[str, Any]) -> Self:
        settings = load_settings(None, dict(settings), bins=saved["bins"])
        return cls(settings, numbers(saved["table"], table_shape(settings)))
