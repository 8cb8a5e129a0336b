"""Finding and reading checkpoints. Nothing in one is ever run."""

import array
import io
import math
import pickle
import pickletools
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from f1_follow_line.errors import CheckpointError, F1Error, SettingsError
from f1_follow_line.geometry import Array
from f1_follow_line.policies.alvinn import UNITS, AlvinnPolicy
from f1_follow_line.policies.base import FIXED, FORMAT, KEPT, VERSION, Policy
from f1_follow_line.policies.network import NetworkPolicy, forward
from f1_follow_line.policies.pid import Gains, PidPolicy
from f1_follow_line.policies.table import TablePolicy, table_shape
from f1_follow_line.settings import Settings
from f1_follow_line.settings.reading import load_settings
from f1_follow_line.system.files import data_path
from f1_follow_line.task.observations import RETINA_SHAPE, observation_size

MAX_BYTES = 256_000_000
SUFFIXES = (".pkl", ".h5")
AGENT_OF = {"table": "qlearning", "network": "dqn", "alvinn": "alvinn"}  # for a config's sections
H5_SIGNATURE = b"\x89HDF"


def shipped_policies() -> dict[str, Path]:
    files = sorted(data_path("models/policies").iterdir())
    return {file.stem: file for file in files if file.suffix in SUFFIXES}


def find_checkpoint(name: str | Path) -> Path:
    """Return the file meant by a path, a run folder or a shipped policy's name."""
    path, shipped = Path(name), shipped_policies()
    for candidate in (path, *(path / f"best{suffix}" for suffix in SUFFIXES)):
        if candidate.is_file():
            return candidate
    if name in shipped:
        return shipped[str(name)]
    if path.is_dir():
        raise CheckpointError(f"{name}: this folder holds no best.pkl or best.h5.")
    raise CheckpointError(
        f"{name}: no such checkpoint, run folder or shipped policy ({', '.join(shipped)})."
    )


def load_policy(name: str | Path, config: str | None = None, /, **given: Any) -> Policy:
    """Return a policy whose `settings` are its own, overridden by `config` and then `given`."""
    if name == "pid" and config and Path(config).stem == "race":
        name = "race_pid"  # the same controller, tuned for that preset
    path = find_checkpoint(name)
    if path.stat().st_size > MAX_BYTES:
        raise CheckpointError(f"{path}: a checkpoint is at most {MAX_BYTES:,} bytes.")
    try:
        policy = read_policy(path.read_bytes())
    except F1Error as error:
        raise CheckpointError(f"{path}: {str(error).rstrip('.')}.") from None
    except OSError as error:
        if error.filename:
            raise
        raise CheckpointError(f"{path}: damaged or cut short ({error}).") from None
    except Exception as error:  # the parsers fail in many ways on damaged bytes
        raise CheckpointError(f"{path}: damaged, cut short or no checkpoint ({error}).") from None

    own = policy.settings
    kept = {key: getattr(own, key) for key in KEPT}
    settings = load_settings(config, {**kept, "agent": AGENT_OF.get(policy.kind, "pid")}, **given)
    for key in FIXED:
        if getattr(settings, key) != getattr(own, key):
            raise SettingsError(
                f"{name} was trained with {key} = {getattr(own, key)}, and cannot run with another."
            )
    policy.settings = settings.replace(bins=own.bins)
    return policy


def read_policy(content: bytes) -> Policy:
    if content.startswith(H5_SIGNATURE):
        return _read_network(content)
    _refuse_vast_memo(content)
    saved = _PlainUnpickler(io.BytesIO(content)).load()
    settings = _settings(saved)
    if saved["kind"] == TablePolicy.kind:
        settings = load_settings(None, dict(settings), bins=saved["bins"])
        return TablePolicy(settings, _numbers(saved["table"], table_shape(settings)))
    if saved["kind"] == PidPolicy.kind:
        gains = [saved["gains"][name] for name in Gains._fields]
        return PidPolicy(
            settings, Gains(*_numbers(gains, (len(gains), len(settings.look_ahead_m))))
        )
    raise CheckpointError("it holds an unknown kind of policy")


def _read_network(content: bytes) -> Policy:
    from f1_follow_line.policies.h5 import read_h5

    kind: type[NetworkPolicy]
    saved, layers = read_h5(content)
    settings = _settings(saved)
    if saved["kind"] == AlvinnPolicy.kind:
        kind, inputs, outputs = AlvinnPolicy, math.prod(RETINA_SHAPE), len(UNITS)
    else:
        kind, inputs, outputs = NetworkPolicy, observation_size(settings), len(settings.actions)
    policy = kind(settings, layers, content)
    if forward(layers, np.zeros((1, inputs), np.float32)).shape != (1, outputs):
        raise CheckpointError("its network does not fit its actions")
    return policy


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise CheckpointError(f"it names {module}.{name}, and only plain data is loaded")


def _refuse_vast_memo(content: bytes) -> None:
    """Five damaged bytes can make the unpickler reserve gigabytes for its memo."""
    for opcode, index, _ in pickletools.genops(content):
        if opcode.name.endswith("PUT") and index and index > len(content):
            raise CheckpointError("it claims an absurd size")


def _settings(saved: Any) -> Settings:
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise CheckpointError(f"not a checkpoint of {FORMAT}")
    if saved["version"] > VERSION:
        raise CheckpointError(
            f"it has format {saved['version']}, and this release reads up to {VERSION}. "
            f"Upgrade {FORMAT}"
        )
    return load_settings(**{key: saved["settings"][key] for key in KEPT})


def _numbers(rows: list[list[float]], shape: tuple[int, int]) -> Array:
    """Check the shape first: a small pickle can repeat one list into a vast array."""
    if len(rows) != shape[0] or any(len(row) != shape[1] for row in rows):
        raise CheckpointError("its numbers do not fit its settings")
    values = np.array(array.array("d", chain.from_iterable(rows))).reshape(shape)
    if not np.isfinite(values).all():
        raise CheckpointError("it holds NaN or infinity")
    return values
