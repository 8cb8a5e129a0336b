"""Keras's Adam on one flat vector of parameters."""

from collections.abc import Callable
from typing import Any

from f1_follow_line.agents.keras_tools import keras, tf
from f1_follow_line.geometry import Array
from f1_follow_line.settings import Settings


class Optimiser:
    def __init__(self, start: Array, **options: Any) -> None:
        self.parameters = tf.Variable(start)
        self.adam = keras.optimizers.Adam(**options)
        self.adam.build([self.parameters])

    def minimise(self, loss_of: Callable[[Any], tuple[Any, ...]]) -> tuple[Any, ...]:
        """Take one step down the first of the values that `loss_of` returns, and return them."""
        with tf.GradientTape() as tape:
            values = loss_of(self.parameters)
        self.adam.apply([tape.gradient(values[0], self.parameters)])
        return values

    def moments(self) -> list[Array]:
        return [each.numpy() for each in self.adam.variables[-2:]]

    def restore(self, parameters: Array, moments: Any, updates: int) -> None:
        self.parameters.assign(parameters)
        self.adam.set_weights([tf.constant(updates, tf.int64), self.adam.learning_rate, *moments])


def settled_rate(settings: Settings, steps: int) -> float:
    """A network's steps shrink once exploration is over, which stops it forgetting."""
    progress = steps / settings.exploration_steps if settings.settle else 0
    return settings.learning_rate / max(progress, 1) ** 3
