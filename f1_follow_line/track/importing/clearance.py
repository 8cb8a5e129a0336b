"""How close separate stretches of a track come to each other."""

import numpy as np
from scipy.spatial import KDTree

from f1_follow_line.geometry import Array
from f1_follow_line.track import curves


def gaps(curve: Array, within: float) -> Array:
    """Return each point's distance to another stretch, or infinity if none is `within` reach.

    The curve is evenly spaced. Another stretch is one that is much farther by road than by air.
    """
    xy = np.column_stack([curve.real, curve.imag])
    first, second = KDTree(xy).query_pairs(within, output_type="ndarray").T
    steps = np.minimum(second - first, len(curve) - (second - first))
    separate = steps * curves.length(curve) / len(curve) > np.pi / 2 * within
    first, second = first[separate], second[separate]
    nearest = np.full(len(curve), np.inf)
    for side in (first, second):
        np.minimum.at(nearest, side, np.abs(curve[first] - curve[second]))
    return nearest


def narrowest_gap(curve: Array, within: float) -> float:
    """Return the least of the `gaps`, leaving out the approaches to a crossing."""
    nearest = gaps(curve, within)
    nearest = np.roll(nearest, -nearest.argmax())  # so that no close run wraps round the end
    runs = np.split(nearest, np.flatnonzero(np.diff(np.isfinite(nearest))) + 1)
    touching = curves.length(curve) / len(curve)
    return float(min((run.min() for run in runs if run.min() > touching), default=np.inf))
