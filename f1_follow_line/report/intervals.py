"""How well a few seeds or starts fix a mean."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from f1_follow_line.geometry import Array


def mean_and_interval(samples: ArrayLike) -> tuple[Array, Array]:
    """Return the mean over the first axis, and half the width of its 95% Student-t interval.

    One sample says nothing about spread, so its interval is NaN.
    """
    values = np.asarray(samples, float)
    count, mean = len(values), values.mean(axis=0)
    if count < 2:
        return mean, mean * np.nan
    return mean, stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(count)


def share_interval(successes: int, count: int) -> tuple[float, float]:
    """Return Wilson's 95% interval, which holds at 0 and 1 too."""
    z = 1.96
    middle = (successes + z**2 / 2) / (count + z**2)
    half = z * (successes * (count - successes) / count + z**2 / 4) ** 0.5 / (count + z**2)
    return max(middle - half, 0), min(middle + half, 1)
