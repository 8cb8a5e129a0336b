"""A reward that also charges for steering, so that the car turns only when it must.

f1 train --reward examples/smooth_reward.py:reward
"""

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.rewards import Step


def reward(step: Step) -> Array:
    """Return one number for each car. `Step` lists what else there is to use."""
    speed = step.command[:, 0] / step.settings.top_speed_mps
    centring = 1 - np.abs(step.offsets[:, 0])
    steering = np.abs(step.command[:, 1])
    return np.where(step.lost, -10.0, speed * centring - 0.1 * steering)
