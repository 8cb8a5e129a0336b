"""The DQN's losses, as functions of the error: the estimate less its target."""

from typing import Any

from f1_follow_line.agents.keras_tools import tf


def mean_loss(name: str, error: Any, slope: float = 1.0) -> Any:
    """Each pulls the estimate to another summary of its targets."""
    size = tf.abs(error)
    match name:
        case "mse":  # their mean
            each = tf.square(error)
        case "absolute":  # their median
            each = size
        case "huber":  # squared near zero, so it does not chatter, and absolute beyond
            each = tf.where(size < 1, tf.square(error) / 2, size - 0.5)
        case "unbalanced":  # their 1 / (1 + slope^2) quantile: cautious, for a slope over 1
            each = tf.maximum(slope * error, -error / slope)
    return tf.reduce_mean(each)
