"""What the Keras agents share: one CPU thread, Adam as arithmetic, and .h5 checkpoints."""

import json
import logging
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import keras
import tensorflow as tf

from f1_follow_line.policies.base import FORMAT

# Networks this small run fastest, and repeat exactly, on one CPU thread.
with suppress(RuntimeError):  # the user's program has already set TensorFlow up
    tf.config.set_visible_devices([], "GPU")
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
logging.getLogger("absl").addFilter(lambda record: "HDF5" not in record.getMessage())


def adam(gradient: Any, mean: Any, square: Any, count: Any, rate: Any) -> tuple[Any, Any, Any]:
    """Return the step to subtract, and the new moments, for update number `count` from 1.

    Keras's own keeps its state in variables, which costs more than this whole update.
    """
    mean += 0.1 * (gradient - mean)
    square += 0.001 * (gradient * gradient - square)
    rate *= tf.sqrt(1 - 0.999**count) / (1 - 0.9**count)
    return rate * mean / (tf.sqrt(square) + 1e-7), mean, square


def h5_bytes(model: keras.Model, header: dict[str, Any]) -> bytes:
    """Return a file that plain `keras.models.load_model` opens, with our header as an attribute."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.h5"
        model.save(path)
        with h5py.File(path, "r+") as file:
            file.attrs[FORMAT] = json.dumps(header)
        return path.read_bytes()
