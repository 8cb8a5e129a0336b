"""ALVINN's driving: from a small picture to a hill of activity over steering directions."""

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.policies.base import look_up
from f1_follow_line.policies.network import NetworkPolicy, forward
from f1_follow_line.task.observations import Senses

UNITS = np.linspace(-1, 1, 30, dtype=np.float32)  # each output's steering, positive to the left
HILL_WIDTH = 0.2
SURE, UNSURE = 0.35, 0.7  # residuals: full speed below the first, and a stop above the second


def hill(steering: Array) -> Array:
    """Return the outputs that stand for each steering."""
    return np.exp(-(((UNITS - steering[:, None]) / np.float32(HILL_WIDTH)) ** 2))


_STEERINGS = np.linspace(-1, 1, 1001, dtype=np.float32)
_HILLS = hill(_STEERINGS)
_ENERGIES = (_HILLS**2).sum(axis=1)


def fit_hill(outputs: Array) -> tuple[Array, Array]:
    """Return the steering whose hill fits best by least squares, and the residual.

    The residual is a share of the hill's own sum of squares: 1 for silent outputs.
    """
    squares = (outputs**2).sum(axis=1, keepdims=True) - 2 * outputs @ _HILLS.T + _ENERGIES
    best = squares.argmin(axis=1)
    return look_up(best, _STEERINGS), squares.min(axis=1) / look_up(best, _ENERGIES)


def network_inputs(retinas: Array) -> Array:
    """Take each row's mean colour away, which leaves what differs from left to right."""
    pixels = retinas.astype(np.float32) / 255
    return (pixels - pixels.mean(axis=2, keepdims=True)).reshape(len(retinas), -1)


def drive(outputs: Array) -> Array:
    """Return continuous actions that slow for corners and for doubt, keeping the curve."""
    steering, residual = fit_hill(outputs)
    confidence = np.clip((UNSURE - residual) / (UNSURE - SURE), 0, 1)
    speed = confidence * (1 - np.abs(steering) / 3)  # as the three default actions do
    return np.column_stack([2 * speed - 1, confidence * steering]).astype(np.float32)


class AlvinnPolicy(NetworkPolicy):
    kind = agent = "alvinn"
    output_size = len(UNITS)

    def act(self, observations: Array) -> Array:
        return drive(self.outputs(observations))

    def outputs(self, observations: Array) -> Array:
        return forward(self.layers, network_inputs(observations))

    def drive(self, senses: Senses) -> Array:
        """It stops by its own confidence, and so needs to know no colour."""
        return self.actions(self.act(self.observation(senses)))
