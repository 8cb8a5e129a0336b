"""Loading a reward or an agent from the user's own file. Only the user ever names one."""

import importlib.util
import sys
from pathlib import Path
from typing import Any

from f1_follow_line.errors import SettingsError


def load_plugin(kind: str, name: str, built_in: list[str]) -> Any:
    """Return the object that `FILE.py:NAME` names."""
    file, _, attribute = name.rpartition(":")
    if not file.endswith(".py"):
        raise SettingsError(f"unknown {kind} {name}. Use {', '.join(built_in)} or FILE.py:NAME.")
    if not Path(file).is_file():
        raise SettingsError(f"{kind} {name}: no such file.")
    spec = importlib.util.spec_from_file_location(f"f1_{kind}_{Path(file).stem}", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not callable(getattr(module, attribute, None)):
        raise SettingsError(f"{kind} {name}: {file} has no function or class called {attribute}.")
    return getattr(module, attribute)
