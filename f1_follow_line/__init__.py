"""An F1 car learns to follow a red line from its camera.

`train`, `evaluate` and `load_policy` are the public API. Each is imported when first used.
"""

import pkgutil
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from f1_follow_line.policies.loading import load_policy
    from f1_follow_line.report.api import evaluate
    from f1_follow_line.training.api import train

__all__ = ["evaluate", "load_policy", "train"]
_HOMES = {"evaluate": "report.api", "load_policy": "policies.loading", "train": "training.api"}

gymnasium.register(
    "F1FollowLine-v0",
    entry_point="f1_follow_line.env:FollowLineEnv",
    vector_entry_point="f1_follow_line.env:FollowLineVectorEnv",
)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{__name__}.{_HOMES[name]}:{name}")
