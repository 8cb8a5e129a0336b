"""Libraries that only one feature needs."""

from importlib import import_module
from typing import Any

from f1_follow_line.errors import F1Error


def extra(module: str, purpose: str) -> Any:
    """Import a module, or say in one line what to install."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        name = module.partition(".")[0]
        raise F1Error(f"{purpose} needs {name}. Install it with `pip install {name}`.") from None
