"""A Keras network's forward pass in NumPy: quicker for one frame, and it needs no TensorFlow."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from f1_follow_line.errors import CheckpointError, DivergedError
from f1_follow_line.geometry import Array
from f1_follow_line.policies.base import Policy
from f1_follow_line.settings import Settings

_ZERO = np.zeros((), np.float32)
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, _ZERO),
    "tanh": np.tanh,
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),  # cannot overflow
    "exponential": np.exp,
}


class Layer(NamedTuple):
    kernel: Array
    bias: Array
    activation: str
    radial: bool = False  # it takes x and then its square


def forward(layers: Sequence[Layer], x: Array) -> Array:
    for kernel, bias, activation, radial in layers:
        if radial:
            x = np.concatenate([x, x * x], axis=1)
        x = x.dot(kernel)
        x += bias
        x = ACTIVATIONS[activation](x)
    return x


class NetworkPolicy(Policy):
    """Takes the action with the highest output, or the outputs as continuous actions."""

    kind, agent, suffix = "network", "dqn", ".h5"

    def __init__(self, settings: Settings, layers: Sequence[Layer], h5: bytes) -> None:
        if not all(
            np.isfinite(part).all() for layer in layers for part in (layer.kernel, layer.bias)
        ):
            raise DivergedError("the network holds NaN or infinity")
        super().__init__(settings)
        # A bias of the same shape as one observation's result adds in half the time.
        self.layers = [layer._replace(bias=layer.bias[None]) for layer in layers]
        self._h5 = h5

    def act(self, observations: Array) -> Array:
        outputs = self.outputs(observations)
        return outputs.clip(-1, 1) if self.settings.continuous else outputs.argmax(axis=1)

    def outputs(self, observations: Array) -> Array:
        return forward(self.layers, self.observation.network_inputs(observations))

    @property
    def output_size(self) -> int:
        return 2 if self.settings.continuous else len(self.settings.actions)

    def checkpoint(self) -> bytes:
        return self._h5

    @classmethod
    def from_checkpoint(cls, settings: Settings, saved: dict[str, Any]) -> Self:
        policy = cls(settings, saved["layers"], saved["h5"])
        blank = np.zeros((1, *policy.observation.space.shape), np.float32)
        if policy.outputs(blank).shape != (1, policy.output_size):
            raise CheckpointError("its network does not fit its actions")
        return policy


class ActorPolicy(NetworkPolicy):
    """PPO's actor, without its noise."""

    kind, agent = "actor", "ppo"
