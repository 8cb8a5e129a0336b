"""Random numbers for thousands of separately seeded cars, where a Generator each is too slow."""

from typing import Any

import numpy as np

from f1_follow_line.geometry import Array

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def mix(key: Any) -> Any:
    """Scramble uint64 keys (SplitMix64). Numba compiles this for single keys too."""
    key = key + GOLDEN
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


def uniform(keys: Array, count: int) -> Array:
    """Return `count` rows of numbers in [0, 1), with one column for each key."""
    streams = np.arange(count, dtype=np.uint64)[:, None] * GOLDEN
    return (mix(keys + streams) >> np.uint64(11)).view(np.int64) * 2.0**-53
