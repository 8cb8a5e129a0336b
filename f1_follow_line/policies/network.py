"""A Keras network's forward pass in NumPy: quicker for one frame, and it needs no TensorFlow."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from f1_follow_line.errors import DivergedError
from f1_follow_line.geometry import Array
from f1_follow_line.policies.base import Policy
from f1_follow_line.settings import Settings

_ZERO = np.zeros((), np.float32)
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, _ZERO),
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),  # cannot overflow
    "exponential": np.exp,
}


class Layer(NamedTuple):
    kernel: Array
    bias: Array
    activation: str


def forward(layers: Sequence[Layer], x: Array) -> Array:
    """A first layer with twice the inputs is radial: it takes x and then its square."""
    if len(layers[0].kernel) == 2 * x.shape[1]:
        x = np.concatenate([x, x * x], axis=1)
    for kernel, bias, activation in layers:
        x = x.dot(kernel)
        x += bias
        x = ACTIVATIONS[activation](x)
    return x


class NetworkPolicy(Policy):
    """Takes the action to which the network gives the highest value."""

    kind = "network"
    suffix = ".h5"

    def __init__(self, settings: Settings, layers: Sequence[Layer], h5: bytes) -> None:
        if not all(np.isfinite(part).all() for layer in layers for part in layer[:2]):
            raise DivergedError("the network holds NaN or infinity")
        super().__init__(settings)
        # A bias of the same shape as one observation's result adds in half the time.
        self.layers = [layer._replace(bias=layer.bias[None]) for layer in layers]
        self._h5 = h5

    def act(self, observations: Array) -> Array:
        return forward(self.layers, observations).argmax(axis=1)

    def checkpoint(self) -> bytes:
        return self._h5
