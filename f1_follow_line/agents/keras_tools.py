"""What the Keras agents share: the libraries, loaded when first used, and .h5 checkpoints."""

import json
import logging
import os
import tempfile
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from f1_follow_line.errors import F1Error
from f1_follow_line.policies.base import FORMAT

# The first releases that crash, or cannot save, on NumPy 1.
NEED_NUMPY_2 = {"tensorflow": (2, 22), "keras": (3, 16)}


def check_versions() -> None:
    for name, first in NEED_NUMPY_2.items():
        with suppress(metadata.PackageNotFoundError):
            version, numpy = metadata.version(name), metadata.version("numpy")
            if numpy.startswith("1.") and tuple(map(int, version.split(".")[:2])) >= first:
                raise F1Error(
                    f"{name} {version} does not work with NumPy {numpy}. "
                    'Run: pip install "tensorflow<2.22" "keras<3.16"'
                )


@cache
def _load(name: str) -> Any:
    check_versions()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    import keras
    import tensorflow

    # Networks this small run fastest, and repeat exactly, on one CPU thread.
    with suppress(RuntimeError):  # the user's program has already set TensorFlow up
        tensorflow.config.set_visible_devices([], "GPU")
        tensorflow.config.threading.set_intra_op_parallelism_threads(1)
        tensorflow.config.threading.set_inter_op_parallelism_threads(1)
    logging.getLogger("absl").addFilter(lambda record: "HDF5" not in record.getMessage())
    return {"tensorflow": tensorflow, "keras": keras}[name]


class _OnFirstUse:
    """TensorFlow takes seconds to import, which a wrong setting's message should not wait for."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(_load(self._name), attribute)


tf, keras = _OnFirstUse("tensorflow"), _OnFirstUse("keras")


def h5_bytes(model: Any, header: dict[str, Any]) -> bytes:
    """Return a file that plain `keras.models.load_model` opens, with our header as an attribute."""
    import h5py

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.h5"
        model.save(path)
        with h5py.File(path, "r+") as file:
            config = json.loads(file.attrs["model_config"])
            for layer in config["config"]["layers"]:
                layer["config"].pop("quantization_config", None)  # Keras before 3.13 refuses it
            file.attrs["model_config"], file.attrs[FORMAT] = json.dumps(config), json.dumps(header)
        return path.read_bytes()
