"""The networks: stock Keras layers, whose weights come from one flat vector.

One vector makes the optimiser and the copy to the target network one operation each.
"""

from itertools import pairwise
from typing import Any, TypeVar

import keras
import numpy as np

from f1_follow_line.agents.keras_tools import h5_bytes
from f1_follow_line.geometry import Array
from f1_follow_line.policies.base import header
from f1_follow_line.policies.network import Layer, NetworkPolicy
from f1_follow_line.settings import Settings

P = TypeVar("P", bound=NetworkPolicy)


class Network:
    """`kind` is relu, sigmoid or rbf, whose first layer is Gaussian and whose others are ReLU."""

    def __init__(
        self, kind: str, inputs: int, hidden: tuple[int, ...], outputs: int, dueling: bool = False
    ) -> None:
        self._radial, self._dueling = kind == "rbf", dueling
        self._sizes = list(pairwise((inputs, *hidden, outputs + dueling)))
        self._activations = ["sigmoid" if kind == "sigmoid" else "relu"] * len(hidden) + ["linear"]
        x = observation = keras.Input((inputs,), name="observation")
        if self._radial:
            self._activations[0] = "exponential"
            square = keras.layers.Multiply(name="square")([x, x])
            x = keras.layers.Concatenate(name="with_square")([x, square])
        for i, units in enumerate((*hidden, outputs)):
            x = keras.layers.Dense(units, self._activations[i], name=f"dense_{i}")(x)
        self.model = keras.Model(observation, x, name="values")

    def initial_parameters(self, rng: np.random.Generator) -> Array:
        """Return a start that suits inputs in [-1, 1]."""
        parts = []
        for (inputs, units), activation in zip(self._sizes, self._activations, strict=True):
            # A sigmoid's slope is a quarter of a ReLU's.
            limit = np.sqrt(6 / (inputs + units)) * (4 if activation == "sigmoid" else 1)
            parts += [rng.uniform(-limit, limit, inputs * units), np.zeros(units)]
        if self._radial:
            inputs, units = self._sizes[0]
            parts[0] = rng.permuted(np.tile(np.linspace(-1, 1, units), (inputs, 1)), axis=1).ravel()
            parts[1][:] = np.log(2 * np.sqrt(inputs) / units ** (1 / inputs))
        return np.concatenate(parts).astype(np.float32)

    def weights(self, parameters: Any, ops: Any = np) -> list[Any]:
        """Return each layer's kernel and bias in turn. `ops` is NumPy or `keras.ops`."""
        weights, at = [], 0
        for inputs, units in self._sizes:
            end = at + inputs * units
            weights += [
                ops.reshape(parameters[at:end], (inputs, units)),
                parameters[end : end + units],
            ]
            at = end + units
        if self._radial:
            # What is learned is centres and log widths: -|x - c|^2 / w^2, multiplied out.
            centres, sharpness = weights[0], ops.exp(-2 * weights[1])
            weights[0] = ops.concatenate([2 * centres, -ops.ones_like(centres)]) * sharpness
            weights[1] = -ops.sum(centres * centres, axis=0) * sharpness
        if self._dueling:
            # The last column is the shared part. It is linear, so it folds into a plain layer.
            for i in (-2, -1):
                own, shared = weights[i][..., :-1], weights[i][..., -1:]
                weights[i] = shared + own - ops.mean(own, axis=-1, keepdims=True)
        return weights

    def __call__(self, parameters: Any, x: Any) -> Any:
        """Run the Keras model with these parameters, differentiably."""
        return self.model.stateless_call(self.weights(parameters, keras.ops), [], x)[0]

    def layers(self, parameters: Array) -> list[Layer]:
        weights = self.weights(parameters)
        return list(map(Layer, weights[::2], weights[1::2], self._activations))

    def policy(self, kind: type[P], settings: Settings, parameters: Array) -> P:
        self.model.set_weights(self.weights(parameters))
        h5 = h5_bytes(self.model, header(kind.kind, settings))
        return kind(settings, self.layers(parameters), h5)
