"""What every policy offers, and what every checkpoint says about itself."""

import array
import copy
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, singledispatch
from itertools import chain
from typing import Any, Self

import numpy as np

from f1_follow_line.errors import CheckpointError
from f1_follow_line.geometry import Array
from f1_follow_line.settings import CameraSettings, Settings, TaskSettings
from f1_follow_line.task.actions import Actions
from f1_follow_line.task.observations import Observation, Senses, observation_for

FORMAT, VERSION = "f1_follow_line", 1
# A policy cannot be run with other values of FIXED, and the rest of KEPT are its defaults.
FIXED = tuple(TaskSettings.model_fields)
KEPT = (*FIXED, *CameraSettings.model_fields, "line_colour", "detect_colour", "line_width_m")


def header(kind: str, settings: Settings) -> dict[str, Any]:
    kept = settings.model_dump(mode="json")
    return {
        "format": FORMAT,
        "version": VERSION,
        "kind": kind,
        "settings": {name: kept[name] for name in KEPT},
    }


def plain_pickle(kind: str, settings: Settings, **content: Any) -> bytes:
    """Return a checkpoint made of dicts, lists, text and numbers only."""
    return pickle.dumps({**header(kind, settings), **content}, protocol=4)


def numbers(rows: list[list[float]], shape: tuple[int, int]) -> Array:
    """Check the shape first: a small pickle can repeat one list into a vast array."""
    if len(rows) != shape[0] or any(len(row) != shape[1] for row in rows):
        raise CheckpointError("its numbers do not fit its settings")
    values = np.array(array.array("d", chain.from_iterable(rows))).reshape(shape)
    if not np.isfinite(values).all():
        raise CheckpointError("it holds NaN or infinity")
    return values


@singledispatch
def look_up(index: Any, table: Array) -> Any:
    """Return `table[index]`, in a way that the export to ONNX can follow."""
    return table[index]


class Policy(ABC):
    """Says what it observes, and how it acts."""

    kind: str  # as its checkpoints state it
    agent = "none"  # whose section of a settings file holds for it
    suffix = ".pkl"

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @cached_property
    def observation(self) -> Observation:
        return observation_for(self.settings)

    @cached_property
    def actions(self) -> Actions:
        return Actions(self.settings)

    def with_settings(self, settings: Settings) -> Self:
        changed = copy.copy(self)
        changed.settings, changed.observation = settings, observation_for(settings)
        return changed

    @abstractmethod
    def act(self, observations: Array) -> Array:
        """Return an action for each row of observations."""

    def drive(self, senses: Senses) -> Array:
        """Return each car's command, in m/s and rad/s. One that sees no line stands still."""
        commands = self.actions(self.act(self.observation(senses)))
        return self.observation.stop_if_blind(senses, commands)

    def reset(self) -> None:  # noqa: B027
        """Forget earlier observations. Most policies keep none."""

    def checkpoint(self) -> bytes:
        """Return the content of this policy's file."""
        raise CheckpointError(f"a {type(self).__name__} cannot be saved")

    @classmethod
    def from_checkpoint(cls, settings: Settings, saved: dict[str, Any]) -> Self:
        raise CheckpointError(f"a {cls.__name__} cannot be loaded")


class FunctionPolicy(Policy):
    """Any callable from a batch of observations to a batch of actions."""

    kind = "function"

    def __init__(self, settings: Settings, function: Callable[[Array], Any]) -> None:
        super().__init__(settings)
        self._function = function

    def act(self, observations: Array) -> Array:
        return self.actions.checked(self._function(observations), len(observations))
