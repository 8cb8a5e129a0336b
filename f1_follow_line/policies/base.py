"""What every policy offers, and what every checkpoint says about itself."""

import pickle
from abc import ABC, abstractmethod
from typing import Any

from f1_follow_line.geometry import Array
from f1_follow_line.settings import CameraSettings, Settings, TaskSettings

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


class Policy(ABC):
    kind: str
    suffix = ".pkl"

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def act(self, observations: Array) -> Array:
        """Return an action for each row of observations."""

    @abstractmethod
    def checkpoint(self) -> bytes:
        """Return the content of this policy's file."""

    def reset(self) -> None:  # noqa: B027
        """Forget earlier observations. Most policies keep none."""
